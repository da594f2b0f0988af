# Identifies a message from a perception node, so that no message is lost unnoticed or mapped twice.
string node
uint64 instance   # A random number that changes each time the node starts.
uint64 sequence   # Counts the node's messages from 1.
