"""Picking out the objects that stand in a relation to others. count and relpos share this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import shapely
from pydantic import Field

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.lifting.floor import floor_height
from s_agent_ros.tools.relations import boxes, sides
from s_agent_ros.tools.relations.orientation import facing_of, front_of, unknown_facing
from s_agent_ros.tools.relations.regions import HERE, margin_inside_m, region_named
from s_agent_ros.tools.relations.sectors import Sector, sector_of
from s_agent_ros.tools.result import Confidence, GapError, ids_of, listed
from s_agent_ros.tools.tool import RegionName, Things, Tool, ViewName
from s_agent_ros.tools.workspace import OBSERVER, Workspace

Relation = Literal[
    "on", "under", "above", "inside", "touching", "next_to", "near", "within", "between",
    "level_with", "side", "facing", "facing_away", "faced_by", "on_floor", "in_region", "in_view",
]  # fmt: skip

METRIC_RELATIONS = ("within", "near")

_UNANCHORED = ("on_floor", "in_region", "in_view")
_LOCAL = ("on", "under", "above", "inside", "touching", "next_to", "near", "within")
_FEW_CANDIDATES = 50
_SURELY_BEYOND_M, _SURELY_BEYOND_ERRORS = 0.7, 3
"""With room for the vaguest word, and for the boxes' own uncertainty."""
_REACHES_M = {
    "touching": (boxes.TOUCHING_M, 0.01),
    "next_to": (boxes.NEXT_TO_M, 0.12),
    "near": (boxes.NEAR_M, 0.3),
}
"""Up to which gap each word holds, and by how much people differ on that."""
_VAGUENESS_M = 0.02
_SIDE_VAGUENESS_DEG = 8.0
_BESIDE_M = 1.5


@dataclass
class Selection:
    chosen: list[SceneObject] = field(default_factory=list)
    anchors: tuple[SceneObject, ...] = ()
    doubts: dict[str, Confidence] = field(default_factory=dict)
    """How sure the verdict on each candidate is."""
    observer: Observer | None = None
    region: shapely.Polygon | None = None
    assumptions: dict[str, None] = field(default_factory=dict)


class Filtering(Tool, use_attribute_docstrings=False):
    anchors: tuple[Things, ...] = Field(
        default=(),
        description="What the relation is to; any one of them will do. `between` takes two.",
    )
    choices: tuple[Sector, ...] = Field(
        default=(), description="The directions on offer, or the one that `side` asks for."
    )
    directly: bool = Field(
        default=False, description="A `side` is then a narrow sector, and close by."
    )
    within_m: float | None = Field(default=None, ge=0)
    region: tuple[float, float, float, float] | None = Field(
        default=None, description="The x and y of two opposite corners."
    )
    region_name: RegionName | None = Field(default=None, description="In place of `region`.")
    view: ViewName | None = None
    negate: bool = False
    reverse: bool = Field(
        default=False,
        description="The anchor is in that relation to the thing, as a lamp is on its table.",
    )

    def select(
        self, relation: Relation, candidates: tuple[SceneObject, ...], workspace: Workspace
    ) -> Selection:
        self._check(relation, workspace)
        selection = Selection(anchors=workspace.placed(self.anchors))
        if self.region_name:
            selection.region = region_named(self.region_name, workspace)
        for item in self._in_reach(relation, candidates, selection.anchors, workspace):
            others = [it for it in selection.anchors if it.object_id != item.object_id]
            if relation in _UNANCHORED:
                verdicts = [self._by_itself(relation, item, selection, workspace)]
            elif relation == "between":
                verdicts = self._between(item, others, workspace)
            else:
                pairs = [(it, item) if self.reverse else (item, it) for it in others]
                verdicts = [self._to(relation, *pair, selection, workspace) for pair in pairs]
            # Asked what is above the sofa, nobody lists what lies on it.
            if (
                relation == "above"
                and candidates[1:]
                and any(on_margin_m(item, it, workspace) > 0 for it in others)
            ):
                continue
            if not verdicts:
                continue
            margin, uncertainty = max(verdicts, key=lambda it: it[0] / max(it[1], 1e-6))
            selection.doubts[item.object_id] = confidence.of_margin(abs(margin), uncertainty)
            if (margin > 0) != self.negate:
                selection.chosen.append(item)
        return selection

    def worded(self, relation: Relation, workspace: Workspace) -> str:
        """Such as 'next to sofa_1'."""
        groups = (ids_of(workspace.placed([name])) or [f"any {name}"] for name in self.anchors)
        joint = " and " if relation == "between" else " or "
        others = joint.join(listed(ids).replace(", ", " or ") for ids in groups)
        place = "the " * (self.region_name != HERE) + (self.region_name or f"region {self.region}")
        words = {
            "within": f"within {self.within_m or 0:.2f} m of",
            "side": f"to the {''.join(self.choices)} of",
            "facing_away": "facing away from",
            "on_floor": "on the floor",
            "in_region": f"in {place}",
            "in_view": f"in {self.view}",
        }.get(relation, relation.replace("_", " "))
        phrase = f"what {others} is {words}" if self.reverse else f"{words} {others}"
        return f"{'not ' * self.negate}{phrase}".strip()

    def _in_reach(
        self,
        relation: Relation,
        candidates: tuple[SceneObject, ...],
        anchors: tuple[SceneObject, ...],
        workspace: Workspace,
    ) -> Sequence[SceneObject]:
        """Of many candidates, it leaves out those so far off that the relation surely fails."""
        if relation not in _LOCAL or self.negate or len(candidates) <= _FEW_CANDIDATES:
            return candidates
        spheres = workspace.scene.index.spheres(candidates)
        reach_m = max(self.within_m or 0, _REACHES_M.get(relation, (0,))[0]) + _SURELY_BEYOND_M
        is_near = np.zeros(len(candidates), bool)
        for anchor in anchors:
            doubts_m = _SURELY_BEYOND_ERRORS * (spheres.uncertainties_m + anchor.uncertainty_m)
            is_near |= spheres.least_level_gaps_m(anchor.box) < reach_m + doubts_m
        return [candidates[number] for number in np.flatnonzero(is_near)] or candidates[:1]

    def _check(self, relation: Relation, workspace: Workspace) -> None:
        needs = {
            "within": ("within_m", self.within_m is not None),
            "side": ("one of `choices`", len(self.choices) == 1),
            "in_region": ("a region", bool(self.region or self.region_name)),
            "in_view": ("a view", self.view is not None),
        }
        what, is_given = needs.get(relation, ("", True))
        if relation not in _UNANCHORED and not self.anchors:
            what, is_given = "anchors", False
        if not is_given:
            raise GapError(f"The relation '{relation}' needs {what}.", "Call again with that.")
        if relation == "in_view":
            workspace.keyframe(str(self.view))

    def _by_itself(
        self, relation: Relation, item: SceneObject, selection: Selection, workspace: Workspace
    ) -> tuple[float, float]:
        if relation == "in_view":
            return (1 if any(clue.view == self.view for clue in item.visual_clues) else -1), 0
        if relation == "on_floor":
            floor_z_m, basis = floor_height(workspace)
            selection.assumptions[basis] = None
            reach_m = boxes.RESTING_M + item.uncertainty_m
            return floor_z_m + reach_m - item.box.bottom_m, max(item.uncertainty_m, _VAGUENESS_M)
        if self.region_name:
            selection.assumptions["An object is in the region that holds its centre."] = None
            return margin_inside_m(item.box.center, selection.region), item.uncertainty_m
        low, high = np.sort(np.reshape(self.region or (), (2, 2)), axis=0)
        center = item.box.center[:2]
        return float(min(*(center - low), *(high - center))), item.uncertainty_m

    def _between(
        self, item: SceneObject, others: list[SceneObject], workspace: Workspace
    ) -> list[tuple[float, float]]:
        if len(self.anchors) > 2 or len(workspace.placed(self.anchors)) < 2:
            raise GapError("'between' needs two objects.", "Name the one at either end.")
        firsts, seconds = (workspace.placed([self.anchors[end]]) for end in (0, -1))
        return [
            (boxes.between(item.box, first.box, second.box), item.uncertainty_m + 0.05)
            for first in firsts
            for second in seconds
            if first.object_id != second.object_id
            and {first.object_id, second.object_id} <= set(ids_of(others))
        ]

    def _to(
        self,
        relation: Relation,
        item: SceneObject,
        anchor: SceneObject,
        selection: Selection,
        workspace: Workspace,
    ) -> tuple[float, float]:
        """The margin by which the relation holds, and the uncertainty, in one unit."""
        error_m = confidence.combined_uncertainty_m([item, anchor])
        box, other = item.box, anchor.box
        match relation:
            case "on":
                margin_m = on_margin_m(item, anchor, workspace)
            case "under" | "above":
                return _stacked(
                    *((item, anchor) if relation == "under" else (anchor, item)), workspace
                )
            case "inside":
                margin_m = boxes.inside(box, other) if box.volume_m3 < other.volume_m3 else -1
            case "level_with":
                margin_m = level_margin_m(item, anchor)
            case "side":
                return self._side(item, anchor, selection, workspace)
            case "facing" | "facing_away" | "faced_by":
                return _faces(relation, item, anchor, selection, workspace)
            case _:
                reach_m, vagueness_m = _REACHES_M.get(relation, (self.within_m or 0, 0))
                selection.assumptions[f"The closest points must be within {reach_m:.2f} m."] = None
                if relation == "next_to" and (on_m := _stacked_m(item, anchor, workspace)) > 0:
                    return -on_m, error_m
                return reach_m - box.gap_m(other), max(error_m, vagueness_m)
        return margin_m, max(error_m, _VAGUENESS_M)

    def _side(
        self, item: SceneObject, pivot: SceneObject, selection: Selection, workspace: Workspace
    ) -> tuple[float, float]:
        is_object = pivot.object_id != OBSERVER
        if sides.level_distance_m(item, pivot) < sides.MIN_BASELINE_M or (
            is_object and _stacked_m(item, pivot, workspace) > 0
        ):
            return -1, 0
        bearing = sides.bearing(item, pivot, self.choices, workspace)
        selection.observer = bearing.frame
        selection.assumptions[bearing.assumption] = None
        sector, margin_deg = sector_of(bearing.azimuth_deg, self.choices)
        margin_deg *= 1 if sector in self.choices else -1
        if "-" not in self.choices[0]:
            is_fore_or_aft = is_object and self.choices[0] in ("front", "back")
            margin_deg -= 45 if self.directly else 30 if is_fore_or_aft else 0
        if self.directly and is_object and item.box.gap_m(pivot.box) > _BESIDE_M:
            return -1, 0
        doubt_deg = {"high": 0, "medium": abs(margin_deg) / 2, "low": math.inf}[bearing.ceiling]
        return margin_deg, min(180, max(bearing.uncertainty_deg, _SIDE_VAGUENESS_DEG, doubt_deg))


def level_margin_m(item: SceneObject, other: SceneObject) -> float:
    """Positive if each one's centre is within the other's range of heights, or nearly."""
    half_height_m = min(it.box.top_m - it.box.bottom_m for it in (item, other)) / 2
    reach_m = max(half_height_m, boxes.RESTING_M)
    return reach_m - abs(float(item.box.center[2] - other.box.center[2]))


def on_margin_m(item: SceneObject, support: SceneObject, workspace: Workspace) -> float:
    is_table = workspace.vocabulary.thing(workspace.names.listed_as(support)).flat_top
    slack_m = confidence.combined_uncertainty_m([item, support])
    if item.is_estimated or support.is_estimated:
        # With all of a rough box's slack, a poster over a sofa would be on it.
        slack_m = min(slack_m, boxes.RESTING_M)
    return boxes.on(item.box, support.box, only_on_top=is_table, slack_m=slack_m)


def _stacked_m(item: SceneObject, other: SceneObject, workspace: Workspace) -> float:
    """Positive if either is on the other."""
    return max(on_margin_m(item, other, workspace), on_margin_m(other, item, workspace))


def _stacked(lower: SceneObject, upper: SceneObject, workspace: Workspace) -> tuple[float, float]:
    error_m = max(confidence.combined_uncertainty_m([lower, upper]), _VAGUENESS_M)
    if on_margin_m(lower, upper, workspace) > 0:
        return -1, 0
    return max(boxes.under(lower.box, upper.box), on_margin_m(upper, lower, workspace)), error_m


def _faces(
    relation: Relation,
    item: SceneObject,
    anchor: SceneObject,
    selection: Selection,
    workspace: Workspace,
) -> tuple[float, float]:
    viewer = anchor if relation == "faced_by" else item
    facing = facing_of(viewer, workspace)
    if facing is None:
        if relation == "faced_by" or front_of(viewer, workspace) in ("seat", "panel"):
            raise unknown_facing(viewer)
        return -1, 0
    selection.observer = Observer.heading(viewer.box.center, facing.direction)
    doubt = {"high": 0, "medium": 0.6, "low": 2}[facing.confidence]
    if relation == "faced_by":
        margin_m = boxes.ahead_m(item.box, anchor.box, facing.direction)
        return margin_m, max(0.1, doubt * abs(margin_m))
    turn_deg = boxes.turn_to_face_deg(item, facing.direction, anchor)
    margin_deg = boxes.FACING_DEG - turn_deg if relation == "facing" else turn_deg - boxes.AWAY_DEG
    return margin_deg, max(_SIDE_VAGUENESS_DEG, doubt * abs(margin_deg))
