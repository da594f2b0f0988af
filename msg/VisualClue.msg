string view         # The keyframe, such as "kf_12".
int32[4] bbox       # Left, top, right and bottom in its pixels.
string descriptor   # What the models said of it.
