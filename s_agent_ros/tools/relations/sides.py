"""Left, right, front and back: of the observer, or of another object."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.relations.orientation import facing_of
from s_agent_ros.tools.relations.sectors import Sector, sector_of
from s_agent_ros.tools.result import Confidence, GapError
from s_agent_ros.tools.workspace import OBSERVER, Workspace

MIN_BASELINE_M = 0.05


class Bearing(NamedTuple):
    azimuth_deg: float
    """0 is the front, and the left is positive."""
    uncertainty_deg: float
    frame: Observer
    assumption: str
    ceiling: Confidence = "high"


def level_distance_m(item: SceneObject, other: SceneObject) -> float:
    return float(np.linalg.norm((item.box.center - other.box.center)[:2]))


def baseline_m(here: SceneObject, there: SceneObject) -> float:
    if (distance_m := level_distance_m(here, there)) < MIN_BASELINE_M:
        place = (
            "you stand" if here.object_id in (OBSERVER, there.object_id) else f"{here.object_id} is"
        )
        raise GapError(
            f"Seen from above, {there.object_id} is where {place}.",
            "Stand somewhere else, or name another object.",
        )
    return distance_m


def bearing(
    target: SceneObject, pivot: SceneObject, sectors: Collection[Sector], workspace: Workspace
) -> Bearing:
    """Of `target` from `pivot`. The frame depends on which `sectors` are asked about."""
    center = target.box.center
    uncertainty_m = confidence.combined_uncertainty_m([target, pivot])
    spread_deg = float(np.degrees(np.arctan2(uncertainty_m, baseline_m(pivot, target))))
    if pivot.object_id == OBSERVER:
        standpoint = workspace.observer()
        return Bearing(
            standpoint.observer.azimuth_deg(center),
            float(np.hypot(spread_deg, standpoint.heading_uncertainty_deg)),
            standpoint.observer,
            "Directions are between box centres, on the floor plane.",
        )
    # What is in front of a sofa is so for everyone.
    if sectors and set(sectors) <= {"front", "back"} and (facing := facing_of(pivot, workspace)):
        own = Observer.heading(pivot.box.center, facing.direction)
        note = f"Front and back are {pivot.object_id}'s own. {facing.basis}"
        return Bearing(own.azimuth_deg(center), spread_deg, own, note, facing.confidence)

    standpoint = workspace.observer()
    here, observer = standpoint.as_object, standpoint.observer
    baseline_m(here, pivot)
    sight = pivot.box.center - here.box.center
    looking = _facing_side_deg(Observer.heading(pivot.box.center, sight), target)
    unturned = _facing_side_deg(
        Observer.heading(pivot.box.center, np.array(observer.face_toward)), target
    )
    agree = sector_of(looking, sectors)[0] == sector_of(unturned, sectors)[0]
    return Bearing(
        looking,
        spread_deg,
        Observer.heading(here.box.center, sight),
        f"Sides are as the observer sees them when looking at {pivot.object_id}, "
        "whose front is the side nearer to them.",
        "high" if agree else "low",
    )


def _facing_side_deg(frame: Observer, target: SceneObject) -> float:
    """The azimuth with front and back exchanged, as for a thing that faces its viewer."""
    azimuth_deg = frame.azimuth_deg(target.box.center)
    return float(np.copysign(180, azimuth_deg) - azimuth_deg)
