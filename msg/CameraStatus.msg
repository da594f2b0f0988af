# A perception node's sign of life, with where its camera is.
std_msgs/Header header           # The latest posed image's stamp and the fixed frame; empty before one.
string node                      # Its services are under this name.
uint64 instance                  # As in Delivery.
geometry_msgs/Pose camera_pose   # Of the optical frame.
bool has_body
geometry_msgs/Pose body_pose     # Of base_link.
