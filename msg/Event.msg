# A change that the camera found. The change happened between `after` and `stamp`.
string kind                        # "appeared", "moved", "went_missing" or "returned".
builtin_interfaces/Time after
builtin_interfaces/Time stamp
geometry_msgs/Point place
geometry_msgs/Point former_place   # Where the object was before a move. For other kinds, the same as `place`.
