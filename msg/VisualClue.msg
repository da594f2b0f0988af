# Where one keyframe shows an object.
string view         # The keyframe, such as "kf_12".
int32[4] bbox       # Left, top, right and bottom in the keyframe's pixels.
string descriptor   # The models' labels and scores for this view.
