# Where the odometry frame was in the fixed frame at these times, as SLAM now has it.
Delivery delivery
int64 run_ns                      # The run of odometry, as in Observation.
int64[] stamps_ns
geometry_msgs/Pose[] odom_poses
bool is_path                      # Otherwise it is one jump in TF.
