"""Level 2: where things and the observer are in the fixed frame."""

import numpy as np

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.tools.tool import GapError, Result, Tool, Workspace


class Metric3d(Tool):
    """The 3D boxes that the detections of these objects were lifted and fused into."""

    name = "metric_3d"
    level = 2

    object_ids: tuple[str, ...]

    def run(self, workspace: Workspace) -> Result:
        if skipped := [name for name in self.object_ids if name not in workspace.detected]:
            raise GapError(f"Not yet detected: {', '.join(skipped)}.", "Call detect first.")
        workspace.lifted_ids.update(self.object_ids)
        objects = tuple(workspace.detected[object_id] for object_id in self.object_ids)
        return Result(
            f"Placed {', '.join(self.object_ids)} in the frame '{workspace.scene.frame}'.",
            details={
                item.object_id: {
                    "center_3d": np.round(item.box.center, 3).tolist(),
                    "extent": np.round(item.box.extent, 3).tolist(),
                    "uncertainty_m": round(item.uncertainty_m, 3),
                }
                for item in objects
            },
            unit="m",
            objects=objects,
        )


class CameraPose(Tool):
    """The observer: the pose that came with the question, else the camera's latest."""

    name = "camera_pose"
    level = 2

    def run(self, workspace: Workspace) -> Result:
        if workspace.given_observer:
            observer, origin = workspace.given_observer, "the pose given with the question"
        elif workspace.scene.camera_pose:
            observer = Observer.of_camera(workspace.scene.camera_pose)
            origin = "the robot's latest pose"
        else:
            raise GapError(
                "The question names no observer, and the map holds no pose of the robot.",
                "Say where you are, as in 'Standing at the sofa and facing the sink, ...'.",
            )
        workspace.placed_observer = observer
        (x, y, _), (ahead_x, ahead_y, _) = observer.stand_at, observer.face_toward
        return Result(
            f"The observer is at ({x:.2f}, {y:.2f}), facing ({ahead_x:.2f}, {ahead_y:.2f}).",
            observer=observer,
            assumptions=(f"The observer is at {origin}.",),
        )
