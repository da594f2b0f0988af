string object_id
string class_name                    # "unknown" for a solid object that no label fits.
geometry_msgs/Point center_3d
geometry_msgs/Vector3 extent         # Full side lengths along the box's own axes, in metres.
geometry_msgs/Quaternion rotation    # The rotation of the box.
geometry_msgs/Vector3 orientation    # The direction that the object faces. All zeros if unknown.
string status                        # "tracked", "partially_seen", "occluded", "inferred" or "missing".
string source                        # "camera" or "import".
string depth_source                  # "sensor", "triangulation", "model" or "plane".
float64 label_agreement              # The probability that the object is of its class, from 0 to 1.
float64 uncertainty_m                # How far a face of the box may be off.
VisualClue[] visual_clues            # The views of the object, best first.
bool size_is_lower_bound
builtin_interfaces/Time first_seen   # Zero for an imported object.
builtin_interfaces/Time last_seen
Event[] history                      # The object's events, oldest first.
string[] former_ids                  # Earlier ids that still refer to the object.
bool is_pinned
bool confirmed                       # False for a candidate, which answers do not count.
