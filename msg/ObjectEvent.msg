# A change to the confirmed objects.
std_msgs/Header header             # The time when the map changed, and the map's fixed frame.
string kind                        # "added", "appeared", "moved", "went_missing", "returned", "renamed", "merged" or "removed".
SceneObject object                 # The object as it is now, or as it was before it was removed.
string former_id                   # The id before a renaming, or the id of the object that was merged into this one.
geometry_msgs/Point former_place   # Where the object was before a move. For other kinds, its centre.
