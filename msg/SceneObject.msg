string object_id
string class_name
geometry_msgs/Point center_3d
geometry_msgs/Vector3 extent        # Full side lengths along the box's own axes, in metres.
geometry_msgs/Quaternion rotation   # Of the box.
geometry_msgs/Vector3 orientation   # The direction that it faces; all zeros when unknown.
string status                       # tracked, partially_seen, occluded, inferred or missing.
string source                       # camera or import.
string depth_source                 # sensor, triangulation or model.
float64 label_agreement             # From 0 to 1.
float64 uncertainty_m
VisualClue[] visual_clues           # The best first.
bool size_is_lower_bound
builtin_interfaces/Time first_seen  # Zero for an object that was imported.
builtin_interfaces/Time last_seen
Event[] history                     # The oldest first.
string[] former_ids                 # They still resolve to it.
bool is_pinned
bool confirmed                      # Otherwise it is a candidate, which no answer counts.
