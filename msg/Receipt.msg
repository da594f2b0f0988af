# The agent node has dealt with a delivery.
Delivery delivery
string refusal   # Why it was not mapped; empty if it was.
