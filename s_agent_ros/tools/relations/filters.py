"""Selecting the objects that are in a relation to others, for the count and relpos tools."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.lifting.floor import floor_height, storey_of
from s_agent_ros.tools.lifting.structure import WALL
from s_agent_ros.tools.relations import boxes, sides, walls
from s_agent_ros.tools.relations.orientation import facing_of, front_of, unknown_facing
from s_agent_ros.tools.relations.regions import (
    CURRENT_REGION,
    DOWNSTAIRS,
    UPSTAIRS,
    Region,
    is_storey_name,
    region_named,
)
from s_agent_ros.tools.relations.sectors import Sector, sector_of
from s_agent_ros.tools.relations.supports import level_margin_m, on_margin_m, stacking_margin_m
from s_agent_ros.tools.relations.unseen_floor import least_clearance_m
from s_agent_ros.tools.result import Confidence, GapError, ids_of, listed
from s_agent_ros.tools.tool import PlacedIdOrName, RegionName, Tool, ViewName
from s_agent_ros.tools.workspace import OBSERVER, Workspace

Relation = Literal[
    "on", "under", "above", "inside", "touching", "next_to", "near", "within", "between",
    "level_with", "side", "facing", "facing_away", "faced_by", "on_floor", "in_region", "in_view",
]  # fmt: skip

METRIC_RELATIONS = ("within", "near")

_ANY_ANCHOR = (1, None)
_UNANCHORED_RELATIONS = ("on_floor", "in_region", "in_view")
_FAR_MARGIN_M = 1000.0
_LOCAL_RELATIONS = ("on", "under", "above", "inside", "touching", "next_to", "near", "within")
# With more objects than this to test, the distant objects are ruled out by a quick check first.
_PREFILTER_ABOVE_COUNT = 50
# The quick check leaves room for the vaguest relation, and for the boxes' own uncertainty.
_PREFILTER_MARGIN_M = 0.7
_PREFILTER_UNCERTAINTY_FACTOR = 3
_REACH_AND_VAGUENESS_M = {
    "touching": (boxes.TOUCHING_M, 0.01),
    "next_to": (boxes.NEXT_TO_M, 0.12),
    "near": (boxes.NEAR_M, 0.3),
}
"""The largest gap at which each relation holds, and how much people disagree on that gap."""
# A margin has at least this uncertainty, even between exact boxes.
_VAGUENESS_M = 0.02
_SIDE_VAGUENESS_DEG = 8.0
# Beyond this gap, an object is "directly" to one side of another only if it is nearly in line.
BESIDE_M = 1.5
_IN_LINE_DEG = 15

_Verdict = tuple[float, float]
"""The margin by which a relation holds (negative if it fails), and the margin's uncertainty."""


@dataclass
class Selection:
    """The objects for which a relation holds, and what the decision was based on."""

    chosen: list[SceneObject] = field(default_factory=list)
    anchors: tuple[SceneObject, ...] = ()
    confidences: dict[str, Confidence] = field(default_factory=dict)
    """The confidence in the verdict on each tested object, by object id."""
    observer: Observer | None = None
    region: Region | None = None
    assumptions: dict[str, None] = field(default_factory=dict)
    """The keys are the assumptions, in order and without repeats."""


class RelationTool(Tool, use_attribute_docstrings=False):
    """The base of the tools that select objects by their relation to anchors."""

    anchors: tuple[PlacedIdOrName, ...] = Field(
        default=(),
        description="What the relation is to; any one of them will do. `between` takes two.",
    )
    choices: tuple[Sector, ...] = Field(
        default=(), description="The directions on offer, or the one that `side` asks for."
    )
    directly: bool = Field(default=False, description="A `side` is then a narrow sector.")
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
    # The least and the most anchors that the relation must hold for, in place of any one.
    anchor_count: SkipJsonSchema[tuple[int, int | None]] = _ANY_ANCHOR

    def select(
        self, relation: Relation, objects: tuple[SceneObject, ...], workspace: Workspace
    ) -> Selection:
        """Test the relation for each of the objects."""
        self._check_arguments(relation, workspace)
        selection = Selection(anchors=workspace.placed(self.anchors))
        if self.region_name:
            selection.region = region_named(self.region_name, workspace)
        for item in self._prefilter(relation, objects, selection.anchors, workspace):
            others = [anchor for anchor in selection.anchors if anchor.object_id != item.object_id]
            if relation in _UNANCHORED_RELATIONS:
                verdicts = [self._unanchored_verdict(relation, item, selection, workspace)]
            elif relation == "between":
                verdicts = self._between_verdicts(item, others, workspace)
            else:
                pairs = [(other, item) if self.reverse else (item, other) for other in others]
                verdicts = [
                    self._pair_verdict(relation, *pair, selection, workspace) for pair in pairs
                ]
            # A list of what is above the sofa should leave out what lies on the sofa.
            if (
                relation == "above"
                and len(objects) > 1
                and any(on_margin_m(item, other, workspace) > 0 for other in others)
            ):
                continue
            if not verdicts:
                continue
            margin, uncertainty = _verdict_on_count(verdicts, *self.anchor_count)
            selection.confidences[item.object_id] = confidence.of_margin(abs(margin), uncertainty)
            if (margin > 0) != self.negate:
                selection.chosen.append(item)
        if (relation, self.reverse, self.negate) == ("under", True, False) and len(objects) > 1:
            # What the bin is under is the desk, and not the book that lies on the desk.
            above = selection.chosen
            selection.chosen = [
                item
                for item in above
                if not any(
                    item is not other and on_margin_m(item, other, workspace) > 0 for other in above
                )
            ]
        return selection

    def describe_relation(self, relation: Relation, workspace: Workspace) -> str:
        """Return the relation in words, such as 'next to sofa_1'."""
        groups = (ids_of(workspace.placed([name])) or [f"any {name}"] for name in self.anchors)
        if self.anchors == (WALL,):
            groups = (["a wall"] for _ in self.anchors)
        separator = " and " if relation == "between" else " or "
        others = separator.join(listed(ids, separator=" or ") for ids in groups)
        if self.anchor_count != _ANY_ANCHOR:
            least, most = self.anchor_count
            number = f"{least} or more" if most is None else f"{least} to {most}"
            others = f"{least if least == most else number} of {others.replace(' or ', ', ')}"
        place = self.region_name or f"region {self.region}"
        if self.region_name != CURRENT_REGION and "_" not in place and not is_storey_name(place):
            place = f"the {place}"
        words = {
            "within": f"within {self.within_m or 0:.2f} m of",
            "side": f"to the {''.join(self.choices)} of",
            "facing_away": "facing away from",
            "on_floor": "on the floor",
            "in_region": place if place in (UPSTAIRS, DOWNSTAIRS) else f"in {place}",
            "in_view": f"in {self.view}",
        }.get(relation, relation.replace("_", " "))
        phrase = f"what {others} is {words}" if self.reverse else f"{words} {others}"
        if self.negate:
            phrase = f"not {phrase}"
        return phrase.strip()

    def _prefilter(
        self,
        relation: Relation,
        objects: tuple[SceneObject, ...],
        anchors: tuple[SceneObject, ...],
        workspace: Workspace,
    ) -> Sequence[SceneObject]:
        """Leave out the objects that are too far from every anchor for the relation to hold."""
        if (
            relation not in _LOCAL_RELATIONS
            or self.negate
            or not self.anchor_count[0]
            or len(objects) <= _PREFILTER_ABOVE_COUNT
        ):
            return objects
        spheres = workspace.scene.index.spheres(objects)
        reach_m = (
            max(self.within_m or 0, _REACH_AND_VAGUENESS_M.get(relation, (0,))[0])
            + _PREFILTER_MARGIN_M
        )
        is_near = np.zeros(len(objects), bool)
        for anchor in anchors:
            tolerances_m = _PREFILTER_UNCERTAINTY_FACTOR * (
                spheres.uncertainties_m + anchor.uncertainty_m
            )
            is_near |= spheres.min_horizontal_gaps_m(anchor.box) < reach_m + tolerances_m
        return [objects[number] for number in np.flatnonzero(is_near)] or objects[:1]

    def _check_arguments(self, relation: Relation, workspace: Workspace) -> None:
        needs = {
            "within": ("within_m", self.within_m is not None),
            "side": ("one of `choices`", len(self.choices) == 1),
            "in_region": ("a region", bool(self.region or self.region_name)),
            "in_view": ("a view", self.view is not None),
        }
        what, is_given = needs.get(relation, ("", True))
        if relation not in _UNANCHORED_RELATIONS and not self.anchors:
            what, is_given = "anchors", False
        if not is_given:
            raise GapError(f"The relation '{relation}' needs {what}.", "Call again with that.")
        if relation == "in_view":
            workspace.keyframe(str(self.view))

    def _unanchored_verdict(
        self, relation: Relation, item: SceneObject, selection: Selection, workspace: Workspace
    ) -> _Verdict:
        if relation == "in_view":
            return (1 if any(clue.view == self.view for clue in item.visual_clues) else -1), 0
        if relation == "on_floor":
            return _on_floor_verdict(item, selection, workspace)
        if selection.region:
            selection.assumptions[selection.region.assumption] = None
            margin_m = selection.region.margin_m(item.box.center)
            # A margin says nothing of how sure the region itself is.
            doubt = {"high": 0, "medium": 0.6, "low": 2}[selection.region.confidence]
            margin_m = float(np.clip(margin_m, -_FAR_MARGIN_M, _FAR_MARGIN_M))
            return margin_m, max(item.uncertainty_m, doubt * abs(margin_m))
        low, high = np.sort(np.reshape(self.region or (), (2, 2)), axis=0)
        center = item.box.center[:2]
        return float(min(*(center - low), *(high - center))), item.uncertainty_m

    def _between_verdicts(
        self, item: SceneObject, others: list[SceneObject], workspace: Workspace
    ) -> list[_Verdict]:
        if len(self.anchors) > 2 or len(workspace.placed(self.anchors)) < 2:
            raise GapError("'between' needs two objects.", "Name the one at either end.")
        firsts, seconds = (workspace.placed([self.anchors[end]]) for end in (0, -1))

        def margin_m(first: SceneObject, second: SceneObject) -> float:
            if len({storey_of(each, workspace) for each in (item, first, second)}) > 1:
                return -1
            if item.class_name == WALL:
                return walls.between_margin_m(item, first, second)
            return boxes.between(item.box, first.box, second.box)

        return [
            (margin_m(first, second), item.uncertainty_m + 0.05)
            for first in firsts
            for second in seconds
            if first.object_id != second.object_id
            and {first.object_id, second.object_id} <= set(ids_of(others))
        ]

    def _pair_verdict(
        self,
        relation: Relation,
        item: SceneObject,
        anchor: SceneObject,
        selection: Selection,
        workspace: Workspace,
    ) -> _Verdict:
        """Test the relation of `item` to one anchor, which may be a wall or on another storey."""
        if relation != "within" and storey_of(item, workspace) != storey_of(anchor, workspace):
            selection.assumptions["What is on another storey is left out."] = None
            return -1, 0
        if anchor.class_name == WALL and relation in ("on", "touching"):
            margin_m = walls.against_margin_m(item, anchor, workspace, hangs=relation == "on")
            return margin_m, max(confidence.combined_uncertainty_m([item, anchor]), _VAGUENESS_M)
        return self._boxes_verdict(relation, item, anchor, selection, workspace)

    def _boxes_verdict(
        self,
        relation: Relation,
        item: SceneObject,
        anchor: SceneObject,
        selection: Selection,
        workspace: Workspace,
    ) -> _Verdict:
        error_m = confidence.combined_uncertainty_m([item, anchor])
        box, other = item.box, anchor.box
        match relation:
            case "on":
                margin_m = on_margin_m(item, anchor, workspace)
            case "under":
                return _under_verdict(item, anchor, workspace)
            case "above":
                return _under_verdict(anchor, item, workspace)
            case "inside":
                margin_m = boxes.inside(box, other) if box.volume_m3 < other.volume_m3 else -1
            case "level_with":
                margin_m = level_margin_m(item, anchor)
            case "side":
                return self._side_verdict(item, anchor, selection, workspace)
            case "facing" | "facing_away" | "faced_by":
                return _facing_verdict(relation, item, anchor, selection, workspace)
            case _:
                reach_m, vagueness_m = _REACH_AND_VAGUENESS_M.get(relation, (self.within_m or 0, 0))
                selection.assumptions[f"The closest points must be within {reach_m:.2f} m."] = None
                if relation == "next_to":
                    stacked_m = stacking_margin_m(item, anchor, workspace)
                    if stacked_m > 0:
                        return -stacked_m, error_m
                gap_m = workspace.for_distance(item).box.gap_m(workspace.for_distance(anchor).box)
                return reach_m - gap_m, max(error_m, vagueness_m)
        return margin_m, max(error_m, _VAGUENESS_M)

    def _side_verdict(
        self, item: SceneObject, pivot: SceneObject, selection: Selection, workspace: Workspace
    ) -> _Verdict:
        is_object, is_wall = pivot.object_id != OBSERVER, item.class_name == WALL
        if is_wall:
            facing_part = walls.part_facing(item, pivot)
            if facing_part is None:
                return -1, 0
            item = facing_part
        if sides.level_distance_m(item, pivot) < sides.MIN_BASELINE_M or (
            is_object and stacking_margin_m(item, pivot, workspace) > 0
        ):
            return -1, 0
        bearing = sides.bearing(item, pivot, self.choices, workspace)
        selection.observer = bearing.frame
        selection.assumptions[bearing.assumption] = None
        sector, margin_deg = sector_of(bearing.azimuth_deg, self.choices)
        if sector not in self.choices:
            margin_deg = -margin_deg
        gap_m = item.box.gap_m(pivot.box)
        # A plain side, unlike a quadrant such as "front-left", may be asked in a narrower sense.
        if "-" not in self.choices[0]:
            is_beside = self.within_m is not None or (is_object and gap_m <= BESIDE_M)
            if self.directly or is_wall:
                margin_deg -= 45 if is_beside or is_wall else 90 - _IN_LINE_DEG
            elif is_object and self.choices[0] in ("front", "back"):
                margin_deg -= 30
        if is_object and self.within_m is not None and gap_m > self.within_m:
            limit = f"Only objects within {self.within_m} m of {pivot.object_id} count."
            selection.assumptions[limit] = None
            return -1, 0
        frame_uncertainty_deg = {"high": 0, "medium": abs(margin_deg) / 2, "low": math.inf}[
            bearing.max_confidence
        ]
        return margin_deg, min(
            180, max(bearing.uncertainty_deg, _SIDE_VAGUENESS_DEG, frame_uncertainty_deg)
        )


def _verdict_on_count(verdicts: list[_Verdict], least: int, most: int | None) -> _Verdict:
    """Return the verdict on whether between `least` and `most` of the verdicts are positive."""

    def strength(verdict: _Verdict) -> float:
        return verdict[0] / max(verdict[1], 1e-6)

    if least > len(verdicts):
        return -1, 0
    ranked = sorted(verdicts, key=strength, reverse=True)
    bounds = [ranked[least - 1]] if least else []
    if most is not None and most < len(ranked):
        # The first one too many must fail.
        bounds.append((-ranked[most][0], ranked[most][1]))
    return min(bounds, key=strength, default=(1, 0))


def _on_floor_verdict(item: SceneObject, selection: Selection, workspace: Workspace) -> _Verdict:
    reach_m = boxes.RESTING_M + item.uncertainty_m
    error_m = max(item.uncertainty_m, _VAGUENESS_M)
    if workspace.scene.floor_z_m is None and workspace.scene.keyframe_count:
        clearance_m = least_clearance_m(item, workspace)
        if clearance_m > reach_m:
            basis = "The floor was not seen, but it lies below every object and every table's legs."
            selection.assumptions[basis] = None
            return reach_m - clearance_m, error_m
    floor_z_m, basis = floor_height(item, workspace)
    selection.assumptions[basis] = None
    return floor_z_m + reach_m - item.box.bottom_m, error_m


def _under_verdict(lower: SceneObject, upper: SceneObject, workspace: Workspace) -> _Verdict:
    error_m = max(confidence.combined_uncertainty_m([lower, upper]), _VAGUENESS_M)
    if on_margin_m(lower, upper, workspace) > 0:
        return -1, 0
    return max(boxes.under(lower.box, upper.box), on_margin_m(upper, lower, workspace)), error_m


def _facing_verdict(
    relation: Relation,
    item: SceneObject,
    anchor: SceneObject,
    selection: Selection,
    workspace: Workspace,
) -> _Verdict:
    viewer = anchor if relation == "faced_by" else item
    facing = facing_of(viewer, workspace)
    if facing is None:
        if relation == "faced_by" or front_of(viewer, workspace) in ("seat", "panel"):
            raise unknown_facing(viewer)
        return -1, 0
    selection.observer = Observer.heading(viewer.box.center, facing.direction)
    uncertainty_factor = {"high": 0, "medium": 0.6, "low": 2}[facing.confidence]
    if relation == "faced_by":
        margin_m = boxes.ahead_m(item.box, anchor.box, facing.direction)
        return margin_m, max(0.1, uncertainty_factor * abs(margin_m))
    turn_deg = boxes.turn_to_face_deg(item, facing.direction, anchor)
    margin_deg = boxes.FACING_DEG - turn_deg if relation == "facing" else turn_deg - boxes.AWAY_DEG
    return margin_deg, max(_SIDE_VAGUENESS_DEG, uncertainty_factor * abs(margin_deg))
