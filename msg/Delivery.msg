# Numbers what a perception node sends, so that nothing is lost unnoticed or mapped twice.
string node
uint64 instance   # Drawn anew each time that the node starts.
uint64 sequence   # From 1.
