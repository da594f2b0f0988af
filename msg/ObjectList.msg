# Objects of the map, in its fixed frame.
std_msgs/Header header
SceneObject[] objects
