"""Detecting whether images name an optical frame (z forward) or, as in simulators, a body frame."""

from typing import Literal

from s_agent_ros.geometry.pose import Pose

Axes = Literal["auto", "optical", "x_forward"]

OPTICAL_IN_BODY = Pose.from_quaternion((0, 0, 0), (-0.5, 0.5, -0.5, 0.5))

# A frame looks like a body frame if y is within 15 degrees of level and z is over 30 above it.
_LEVEL_SINE = 0.26
_UPWARD_SINE = 0.5


class CameraAxes:
    """Decides the camera frame's axes from the first pose that is not ambiguous.

    A pose with z up is ambiguous, since an optical frame that faces the ceiling has z up too.
    """

    def __init__(self, setting: Axes) -> None:
        self.axes = setting
        self.notes: tuple[str, ...] = ()

    def optical_mount(self, frame: str, pose: Pose) -> Pose | str:
        """Return the optical frame's pose in `frame`, or the reason why it is not known.

        `pose` is the pose of `frame` in the fixed frame.
        """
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
