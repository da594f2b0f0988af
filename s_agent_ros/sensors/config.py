"""Settings for reading a camera."""

from pydantic import Field

from s_agent_ros.user_files import Section


class InputConfig(Section):
    color_topic: str = ""
    """Colour images, raw or compressed. Empty: found from the topics on offer."""
    depth_topic: str = ""
    """Depth aligned to colour, raw or compressedDepth. Empty: found."""
    camera_info_topic: str = ""
    """The colour camera's CameraInfo. Empty: found."""
    path_topic: str = ""
    """SLAM's corrected trajectory, a nav_msgs/Path. Empty: found. `none`: not read."""
    path_frame: str = ""
    """The frame whose poses that path gives. Empty: found among the camera's ancestors."""
    fixed_frame: str = ""
    """The z-up frame to map in. Empty: `map` if TF has it, else the root of the camera's tree."""
    max_pair_gap_s: float = Field(default=0.04, ge=0, le=1)
    """The most that the stamps of a colour image and its depth may differ."""
    pose_wait_s: float = Field(default=1.0, ge=0, le=10)
    """How long, in image time, a frame waits for its depth and pose before it is dropped."""
    max_tf_gap_s: float = Field(default=2.0, gt=0)
    """A pose is not interpolated between TF samples further apart than this."""
    depth_counts_per_m: float = Field(default=0.0, ge=0)
    """The unit of 16-bit depth. 0: 1000 on ROS topics and 5000 in TUM folders."""
