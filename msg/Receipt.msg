# Tells a perception node that the agent node has processed its message.
Delivery delivery
string refusal   # Why the message was not mapped. Empty if it was mapped.
