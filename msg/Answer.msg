std_msgs/Header header   # When it was answered, and the frame of its coordinates.
string status            # answered or gap.
string text
string value_json
float64 number           # The value, or NaN when that is not a number.
string unit
float64 uncertainty      # In unit; in degrees for a direction; NaN when there is none.
string confidence        # high, medium or low.
Evidence[] evidence
string relation
Observer observer
string[] assumptions
string gap
string mitigation
Step[] steps
