# A change to the confirmed objects.
std_msgs/Header header             # When the map changed, and its frame.
string kind                        # added, appeared, moved, went_missing, returned, renamed, merged or removed.
SceneObject object                 # As it is now; if removed, as it was.
string former_id                   # Of one that was renamed or merged into it.
geometry_msgs/Point former_place   # Of a move; otherwise its centre.
