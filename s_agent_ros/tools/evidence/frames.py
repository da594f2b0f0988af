"""Level 1: the pictures and depth of single keyframes."""

from collections.abc import Sequence

import numpy as np

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.bbox import Bbox, expand_bbox
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import view_name
from s_agent_ros.tools.evidence.detect import VIEWS_CITED
from s_agent_ros.tools.result import GapError, Picture, Result
from s_agent_ros.tools.tool import FoundId, Phrase, Tool, ViewName
from s_agent_ros.tools.wording.basis import DEPTH_ORIGINS
from s_agent_ros.tools.workspace import Workspace
from s_agent_ros.views.keyframe import marked_keyframe

_MIN_HINT_SCORE = 0.03
# The edges of a 2D box are mostly background, so the box is shrunk before its depth is read.
_BBOX_SHRINK_SHARE = 0.25
# Depth that is estimated from colour may be off by this further fraction.
_ESTIMATED_DEPTH_ERROR_SHARE = 0.05


def picture_of(view: str, bbox: Bbox, label: str, workspace: Workspace) -> Picture:
    """Return the keyframe's image with `bbox` and `label` drawn on it."""
    pixels = marked_keyframe(*workspace.keyframe(view), bbox, label)
    return Picture(view, lambda: pixels)


class Keyframe(Tool, use_attribute_docstrings=False):
    """Show the stored views that most likely hold a thing."""

    name = "keyframe"
    level = 1

    query: Phrase

    def run(self, workspace: Workspace) -> Result:
        archive, names = workspace.archive(), workspace.names
        named, class_name = names.by_id(self.query), names.class_of(self.query)
        if named:
            members: Sequence[SceneObject] = [named]
        else:
            members = names.members(class_name) if class_name else []
        known = [item for item in members if item.confirmed and item.source == "camera"]
        # Each object's best view comes before any object's second best.
        ranked = [
            (rank, item, clue) for item in known for rank, clue in enumerate(item.visual_clues)
        ]
        ranked.sort(key=lambda entry: entry[0])
        views = [(clue.view, clue.bbox, item.object_id) for _, item, clue in ranked[:VIEWS_CITED]]
        if not views:
            try:
                hits = archive.hits(self.query).best(VIEWS_CITED, _MIN_HINT_SCORE)
            except ModelError as error:
                raise GapError(str(error), "Check the `models` settings.") from error
            views = [
                (view_name(keyframe_id), found[0].bbox, f"{self.query}?")
                for keyframe_id, found in hits.items()
            ]
        if not views:
            raise GapError(f"No keyframe seems to show '{self.query}'.", "Look elsewhere for it.")
        verb = "shown best" if known else "likeliest, though unchecked,"
        return Result(
            f"'{self.query}' is {verb} in {', '.join(view for view, _, _ in views)}.",
            details={"views": [{"view": view, "bbox": bbox} for view, bbox, _ in views]},
            pictures=tuple(picture_of(*view, workspace) for view in views),
        )


class Depth(Tool, use_attribute_docstrings=False):
    """The depth that one keyframe measured: of an object in it, or of all that it shows."""

    name = "depth"
    level = 1

    view: ViewName
    object_id: FoundId | None = None

    def run(self, workspace: Workspace) -> Result:
        keyframes, keyframe_id = workspace.keyframe(self.view)
        grid = keyframes.depth(keyframe_id)
        depth_m, objects = grid.depth_m, []
        if self.object_id:
            item = workspace.found.get(self.object_id)
            if item is None:
                raise GapError(f"Not yet detected: {self.object_id}.", "Call detect first.")
            clues = [clue for clue in item.visual_clues if clue.view == self.view]
            if not clues:
                raise GapError(f"{self.view} does not show {self.object_id}.", "Try its own views.")
            edges = (
                expand_bbox(clues[0].bbox, -_BBOX_SHRINK_SHARE)
                * depth_m.shape[1]
                / grid.intrinsics.width
            )
            left, top, right, bottom = edges.astype(int)
            depth_m, objects = depth_m[top : bottom + 1, left : right + 1], [item]
        readings_m = depth_m[np.isfinite(depth_m)]
        if not readings_m.size:
            raise GapError(f"{self.view} has no depth there.", "Try another view, from closer.")
        near_m, median_m, far_m = np.percentile(readings_m, [10, 50, 90]).tolist()
        source = (objects[0] if objects else keyframes.view(keyframe_id)).depth_source
        error_m = (far_m - near_m) / 2
        if source != "sensor":
            error_m += _ESTIMATED_DEPTH_ERROR_SHARE * median_m
        return Result(
            f"In {self.view}, {self.object_id or 'the scene'} is {median_m:.2f} m deep along the "
            f"camera's axis, mostly {near_m:.2f} to {far_m:.2f} m, by {DEPTH_ORIGINS[source]}.",
            details={
                "share_with_depth": round(readings_m.size / depth_m.size, 2),
                "source": source,
            },
            value=round(median_m, 3),
            unit="m",
            uncertainty=round(error_m, 3),
            confidence="medium",
            objects=tuple(objects),
            only_view=self.view,
        )
