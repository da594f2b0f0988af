# One keyframe and what was found in it.
std_msgs/Header header           # The image's stamp, and the fixed frame.
Delivery delivery
geometry_msgs/Pose camera_pose   # Of the optical frame.
float64[4] pinhole               # fx, fy, cx and cy of the colour image.
uint32 width
uint32 height
float64 floor_z_m                # NaN until the floor has been seen.
uint8[] color_jpeg
uint8[] depth_png                # Millimetres; the same field of view in fewer cells.
string depth_source              # sensor, triangulation or model. Empty: sensor.
Sighting[] sightings
string[] searched_labels
uint8[] features_npz             # What the detector saw, for words asked later. May be empty.
string[] glimpsed_labels         # Detected, but with too little depth for a sighting.
bool has_odometry
int64 odometry_run_ns            # When this unbroken run of odometry began.
geometry_msgs/Pose odometry_pose # Of the optical frame, in the odometry frame.
