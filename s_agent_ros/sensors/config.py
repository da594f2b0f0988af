"""Settings for reading a camera."""

from typing import Literal

from pydantic import Field

from s_agent_ros.sensors.presets import CameraName
from s_agent_ros.sensors.tf.axes import Axes
from s_agent_ros.support.user_files import StrictModel


class InputConfig(StrictModel):
    camera: CameraName = ""
    """Only this driver's topics are considered. Empty: any camera's."""
    color_topic: str = ""
    """Colour images, raw or compressed. Empty: found from the topics on offer."""
    depth_topic: str = ""
    """Depth images, compressed or not, aligned to colour or not. Empty: found. `none`: not read."""
    camera_info_topic: str = ""
    """The colour camera's CameraInfo. Empty: found."""
    depth_info_topic: str = ""
    """The depth's own CameraInfo, which unaligned depth needs. Empty: found."""
    images: Literal["auto", "raw", "rectified"] = "auto"
    """Whether the lens's distortion is still in them. auto: unless the topic has rect in it."""
    reliability: Literal["auto", "reliable", "best_effort"] = "auto"
    """Of the subscriptions to the camera. auto: as its publishers offer."""
    path_topic: str = ""
    """SLAM's corrected trajectory, a nav_msgs/Path. Empty: found. `none`: not read."""
    path_frame: str = ""
    """The frame whose poses that path gives. Empty: found among the camera's ancestors."""
    fixed_frame: str = ""
    """The z-up frame to map in. Empty: `map` if TF has it, else the root of the camera's tree."""
    camera_frame: str = ""
    """The colour camera's frame in TF. Empty: the one that its images name."""
    camera_axes: Axes = "auto"
    """Of that frame: optical has z forward. auto: x_forward for a link whose z points up."""
    max_pair_gap_s: float = Field(default=0.04, ge=0, le=1)
    """The most that the stamps of a colour image and its depth may differ."""
    pose_wait_s: float = Field(default=5.0, ge=0, le=20)
    """How long, in image time, a frame waits for its depth and pose before it is dropped."""
    max_tf_gap_s: float = Field(default=2.0, gt=0, le=30)
    """A pose is not interpolated between TF samples further apart than this."""
    depth_counts_per_m: float = Field(default=0.0, ge=0, le=1e6)
    """The unit of depth that is not in metres. 0: 1000 on ROS topics and 5000 in TUM folders."""
