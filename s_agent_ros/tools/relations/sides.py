"""Finding which side of the observer, or of another object, an object is on."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools import confidence
from s_agent_ros.tools.relations.orientation import facing_of
from s_agent_ros.tools.relations.sectors import Sector, sector_of
from s_agent_ros.tools.result import Confidence, GapError
from s_agent_ros.tools.workspace import OBSERVER, Workspace

MIN_BASELINE_M = 0.05
"""There is no direction between two centres that are horizontally closer than this."""


class Bearing(NamedTuple):
    """The direction of a target from a pivot, and the frame that it is measured in."""

    azimuth_deg: float
    """The angle from the front, positive to the left."""
    uncertainty_deg: float
    frame: Observer
    assumption: str
    max_confidence: Confidence = "high"


def level_distance_m(item: SceneObject, other: SceneObject) -> float:
    """Return the horizontal distance between the objects' centres."""
    return float(np.linalg.norm((item.box.center - other.box.center)[:2]))


def baseline_m(here: SceneObject, there: SceneObject) -> float:
    """Return the horizontal distance. Raise GapError if it is too short to give a direction."""
    distance_m = level_distance_m(here, there)
    if distance_m < MIN_BASELINE_M:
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
    """Return the bearing of `target` from `pivot`, in the frame that suits the `sectors` asked."""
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
    # An object's own front and back are the same for every observer.
    is_front_or_back = bool(sectors) and set(sectors) <= {"front", "back"}
    facing = facing_of(pivot, workspace) if is_front_or_back else None
    if facing:
        own = Observer.heading(pivot.box.center, facing.direction)
        note = f"Front and back are {pivot.object_id}'s own. {facing.basis}"
        return Bearing(own.azimuth_deg(center), spread_deg, own, note, facing.confidence)

    standpoint = workspace.observer()
    here, observer = standpoint.as_object, standpoint.observer
    baseline_m(here, pivot)  # This raises GapError if the observer stands at the pivot.
    line_of_sight = pivot.box.center - here.box.center
    looking_deg = _facing_side_deg(Observer.heading(pivot.box.center, line_of_sight), target)
    unturned_deg = _facing_side_deg(
        Observer.heading(pivot.box.center, np.array(observer.face_toward)), target
    )
    # The confidence is low if the side depends on whether the observer turns to the pivot.
    agree = sector_of(looking_deg, sectors)[0] == sector_of(unturned_deg, sectors)[0]
    return Bearing(
        looking_deg,
        spread_deg,
        Observer.heading(here.box.center, line_of_sight),
        f"Sides are as the observer sees them when looking at {pivot.object_id}, "
        "whose front is the side nearer to them.",
        "high" if agree else "low",
    )


def _facing_side_deg(frame: Observer, target: SceneObject) -> float:
    """Return the azimuth with front and back exchanged, as for an object facing its viewer."""
    azimuth_deg = frame.azimuth_deg(target.box.center)
    return float(np.copysign(180, azimuth_deg) - azimuth_deg)
