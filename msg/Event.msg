# A change that the camera found. It happened between the two stamps.
string kind                        # appeared, moved, went_missing or returned.
builtin_interfaces/Time after
builtin_interfaces/Time stamp
geometry_msgs/Point place
geometry_msgs/Point former_place   # Of a move; otherwise the same as place.
