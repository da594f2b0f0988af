# A loop closure: SLAM's corrected poses of the odometry frame in the fixed frame, one for each stamp.
Delivery delivery
int64 run_ns   # As odometry_run_ns in Observation.msg.
int64[] stamps_ns
geometry_msgs/Pose[] odom_poses
bool is_path   # True if the poses come from a Path, and false for a single jump in TF.
