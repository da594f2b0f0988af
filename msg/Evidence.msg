# An object that an answer is based on.
string object_id
string class_name
geometry_msgs/Point center_3d
string source   # "import", or the keyframes that saw the object best.
