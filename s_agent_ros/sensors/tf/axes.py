"""Telling an optical frame (z forward) from the x-forward one that simulators put on images."""

from typing import Literal

from s_agent_ros.geometry.pose import Pose

Axes = Literal["auto", "optical", "x_forward"]

OPTICAL_IN_BODY = Pose.from_quaternion((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))

_LEVEL_SINE, _UPWARD_SINE = 0.26, 0.5


class CameraAxes:
    """Settles on the first pose that tells. A camera that looks at the ceiling tells nothing."""

    def __init__(self, setting: Axes) -> None:
        self.axes = setting
        self.notes: tuple[str, ...] = ()

    def mount(self, frame: str, pose: Pose) -> Pose | str:
        """The optical frame in `frame`, which has this pose, or why that is not known."""
        _, y_up, z_up = pose.rotation[2]
        if self.axes == "auto" and not (abs(y_up) < _LEVEL_SINE and z_up > _UPWARD_SINE):
            self.axes = "optical"
        elif self.axes == "auto" and "link" in frame and "optical" not in frame:
            self.axes = "x_forward"
            self.notes = (
                f"The images' frame '{frame}' has z up, so it is taken to be x-forward. Set "
                "input.camera_axes to x_forward to confirm that, or to optical.",
            )
        if self.axes == "auto":
            return (
                f"the images' frame '{frame}' has z up. Set input.camera_axes to x_forward if the "
                "camera looks along its x, or to optical if it does look at the ceiling"
            )
        return OPTICAL_IN_BODY if self.axes == "x_forward" else Pose()
