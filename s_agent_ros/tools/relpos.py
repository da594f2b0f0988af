"""Level 3: where things are in relation to each other and to an observer."""

import heapq
from typing import Literal, NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene import Scene, SceneObject
from s_agent_ros.tools import confidence, places
from s_agent_ros.tools.sectors import Sector, sector_of
from s_agent_ros.tools.tool import OBSERVER, Confidence, GapError, Result, Tool, Workspace

_MIN_BASELINE_M = 0.05
_ON_THE_LINE_DEG = 0.1
_LONE_CHOICE_VAGUENESS_DEG = 15.0
_TIE_M = 0.001
_TOUCHING_M = 0.05
_OPTIONS_CITED = 5
_LANDMARKS = 2
_LANDMARK_CANDIDATES = 30


class RelPos(Tool):
    level = 3
    name = "relpos"


class Direction(RelPos):
    """The direction of a target for someone standing at one place and facing another."""

    relation: Literal["direction"] = "direction"
    target: str
    stand_at: str = OBSERVER
    face: str | None = None
    """What they face. None: the way that the observer is turned already."""
    turned_away: bool = False
    """They have their back to `face`."""
    choices: tuple[Sector, ...] = ()
    """With a single choice, the value says whether it holds."""

    def run(self, workspace: Workspace) -> Result:
        observer, baselines_m = self._observer(workspace)
        target = places.box_of(workspace, self.target).center
        baselines_m.append(self._baseline_m(workspace, self.target))
        azimuth_deg = observer.azimuth_deg(target)
        sector, margin_deg = sector_of(azimuth_deg, self.choices)

        objects = places.objects_among(workspace, self.target, self.stand_at, self.face or OBSERVER)
        uncertainty_m = confidence.combined_uncertainty_m(objects)
        uncertainty_deg = float(np.degrees(np.arctan2(uncertainty_m, min(baselines_m))))
        turn = f"{abs(azimuth_deg):.0f}° {'left' if azimuth_deg > 0 else 'right'}"
        conclusion = f"{self.target} is to the {sector}; turn {turn} to face it."
        if self.choices and margin_deg < _ON_THE_LINE_DEG:
            raise GapError(
                f"{self.target} is on the line between two directions, at a turn of "
                f"{abs(azimuth_deg):.0f}°.",
                "Offer other choices, or ask which way it is.",
            )
        # People disagree on where "behind" ends unless the other choices mark it off.
        vagueness_deg = _LONE_CHOICE_VAGUENESS_DEG if len(self.choices) == 1 else 1.0
        holds = sector in self.choices
        if len(self.choices) == 1:
            conclusion = f"{'Yes' if holds else 'No'}: {conclusion}"
        elif self.choices and not holds:
            conclusion = f"None of those: {conclusion}"
        return Result(
            conclusion,
            details={"azimuth_deg": round(azimuth_deg, 1), "margin_deg": round(margin_deg, 1)},
            value=holds if len(self.choices) == 1 else sector,
            uncertainty=round(uncertainty_deg, 1),
            confidence=confidence.lowest(
                confidence.of_objects(objects),
                confidence.of_margin(margin_deg, max(uncertainty_deg, vagueness_deg)),
            ),
            objects=objects,
            observer=observer,
            assumptions=("Directions are between box centres, on the floor plane.",),
        )

    def _observer(self, workspace: Workspace) -> tuple[Observer, list[float]]:
        """The observer, and the length of the line that fixes their heading, if one does."""
        if self.face is None:
            if self.stand_at != OBSERVER:
                raise GapError(
                    f"The question does not say which way you face at {self.stand_at}.",
                    "Add what you face, as in 'standing at the sofa and facing the sink'.",
                )
            return workspace.observer(), []
        baseline_m = self._baseline_m(workspace, self.face)
        position = places.box_of(workspace, self.stand_at).center
        toward = places.box_of(workspace, self.face).center - position
        return Observer.heading(position, -toward if self.turned_away else toward), [baseline_m]

    def _baseline_m(self, workspace: Workspace, place: str) -> float:
        here, there = (places.box_of(workspace, end).center for end in (self.stand_at, place))
        baseline_m = float(np.linalg.norm((there - here)[:2]))
        if baseline_m < _MIN_BASELINE_M:
            raise GapError(
                f"Seen from above, {places.title(place)} is where you stand.",
                "Stand somewhere else, or name another object.",
            )
        return baseline_m


class _Entry(NamedTuple):
    distance_m: float
    object_id: str
    option: str


class Closest(RelPos):
    """Which option is closest to an anchor. An option's nearest instance stands for it."""

    relation: Literal["closest", "farthest"] = "closest"
    anchor: str
    options: dict[str, tuple[str, ...]]
    """The object ids under each name that the question offers."""

    def run(self, workspace: Workspace) -> Result:
        ranked = self._ranking(workspace)
        best = ranked[0]
        margin_m = abs(ranked[1].distance_m - best.distance_m) if len(ranked) > 1 else np.inf
        tied = [entry for entry in ranked if abs(entry.distance_m - best.distance_m) < _TIE_M]
        names = list(dict.fromkeys(entry.option for entry in tied))
        cited = ranked[: max(2, len(tied), min(len(self.options), _OPTIONS_CITED))]
        objects = places.objects_among(workspace, *(it.object_id for it in cited), self.anchor)
        deciding = places.objects_among(
            workspace, *(it.object_id for it in ranked[:2]), self.anchor
        )
        winners = " and ".join(entry.object_id for entry in tied)
        assumptions = ["Distances are between the closest points of the boxes."]
        ceiling: Confidence = "high"
        if len(self.options) > 1 and any(len(ids) > 1 for ids in self.options.values()):
            assumptions.append("A class with several instances is represented by its nearest.")
            ceiling = "high" if self.relation == "closest" else "low"
        link = "closest to" if self.relation == "closest" else "farthest from"
        return Result(
            f"{winners} {'are' if len(tied) > 1 else 'is'} {link} {places.title(self.anchor)}, "
            f"at {best.distance_m:.2f} m.",
            details={"distances_m": {it.object_id: round(it.distance_m, 3) for it in cited}},
            value=names if len(names) > 1 else names[0],
            confidence=confidence.lowest(
                ceiling,
                confidence.of_objects(deciding),
                confidence.of_margin(margin_m, confidence.combined_uncertainty_m(deciding)),
            ),
            objects=objects,
            assumptions=tuple(assumptions),
        )

    def _ranking(self, workspace: Workspace) -> list[_Entry]:
        """The winner first. With one option, the question is which of its instances."""
        anchor = places.box_of(workspace, self.anchor)
        entries: list[_Entry] = []
        for option, object_ids in self.options.items():
            others = workspace.lifted(name for name in object_ids if name != self.anchor)
            instances = [
                _Entry(places.gap_m(anchor, it.box), it.object_id, option) for it in others
            ]
            entries += instances if len(self.options) == 1 else sorted(instances)[:1]
        if not entries:
            raise GapError(f"There is nothing to compare but {self.anchor}.", "Name other things.")
        return sorted(entries, reverse=self.relation == "farthest")


class Location(RelPos):
    """Where an object is, in coordinates and by the landmarks nearest to it."""

    relation: Literal["location"] = "location"
    target: str

    def run(self, workspace: Workspace) -> Result:
        (item,) = workspace.lifted([self.target])
        landmarks = _landmarks(item, workspace.scene)
        bearings = [
            f"{'touching' if gap_m < _TOUCHING_M else f'{gap_m:.2f} m from'} "
            f"the {landmark.class_name} ({landmark.object_id})"
            for gap_m, landmark in landmarks
        ]
        by_landmarks = f"{' and '.join(bearings)}, " if bearings else ""
        return Result(
            f"{item.object_id} is {by_landmarks}at {point_text(item.box.center)}.",
            value=np.round(item.box.center, 3).tolist(),
            unit="m",
            uncertainty=round(item.uncertainty_m, 3),
            confidence=confidence.of_objects([item]),
            objects=(item, *(landmark for _, landmark in landmarks)),
            assumptions=(f"Coordinates are its centre in the frame '{workspace.scene.frame}'.",),
        )


def _landmarks(item: SceneObject, scene: Scene) -> list[tuple[float, SceneObject]]:
    """The nearest objects and their distances. Large ones lead: nobody finds a sofa by a pen."""
    others = [other for other in scene.confirmed_objects if other is not item]
    nearby = heapq.nsmallest(
        _LANDMARK_CANDIDATES, others, key=lambda other: other.box.pose.distance_m(item.box.pose)
    )
    large = [other for other in nearby if other.box.extent.max() >= item.box.extent.max() / 2]
    gaps = [(places.gap_m(item.box, other.box), other) for other in large or nearby]
    return sorted(gaps, key=lambda entry: entry[0])[:_LANDMARKS]
