# The viewpoint of an answer. All fields are zero if the answer has no observer.
geometry_msgs/Point stand_at
geometry_msgs/Vector3 face_toward
geometry_msgs/Vector3 up_vector
