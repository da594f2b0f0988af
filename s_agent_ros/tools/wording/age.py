"""Saying how old an answer's evidence is, and what that costs in confidence."""

from collections.abc import Iterable
from typing import NamedTuple

from s_agent_ros.memory.scene.clock import VISIT_GAP_NS, predates
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import Confidence, ids_of, listed
from s_agent_ros.tools.wording.basis import can_detect_change
from s_agent_ros.tools.wording.times import span_text, time_text
from s_agent_ros.tools.workspace import Workspace

_OBJECTS_NAMED = 3


class EvidenceAge(NamedTuple):
    """What the age of its objects' last sightings adds to an answer."""

    assumptions: tuple[str, ...] = ()
    ceiling: Confidence = "high"
    warning: str = ""
    """A sentence for the answer's own text, if age has lowered its confidence."""


def evidence_age(
    objects: Iterable[SceneObject], workspace: Workspace, *, is_about_past: bool
) -> EvidenceAge:
    """Weigh the time since a camera last saw each object that is taken to be still there."""
    scene = workspace.scene
    seen = [item for item in objects if item.last_seen_ns is not None and item.is_present]
    if not seen or scene.latest_ns is None:
        return EvidenceAge()
    notes, ceiling, warning = [], confidence.lowest(), ""

    unverified = [item for item in seen if _may_have_gone_unnoticed(item, scene)]
    if unverified:
        notes.append(
            f"Not seen on the latest visit, and perhaps gone: {listed(ids_of(unverified))}."
        )
        ceiling = "low"
    if is_about_past or not scene.provenance.has_times:
        return EvidenceAge(tuple(notes), ceiling)

    notes.append(f"The oldest evidence: {_last_sighting_text(seen, scene.latest_ns)}.")
    levels = {
        item: confidence.of_age(age_ns, workspace.object_class(item))
        for item in seen
        if (age_ns := _age_ns(item, scene.latest_ns)) > VISIT_GAP_NS and not item.is_pinned
    }
    aged = [item for item, level in levels.items() if level != "high"]
    if aged:
        aged.sort(key=lambda item: item.last_seen_ns or 0)
        warning = f"{_last_sighting_text(aged, scene.latest_ns)}, and may have been moved since."
        if len(aged) > 1:
            warning += f" So may {listed(ids_of(aged[1:]), _OBJECTS_NAMED)}."
        ceiling = confidence.lowest(ceiling, *levels.values())

    if predates(scene.latest_ns + VISIT_GAP_NS, scene.newest_ns):
        notes.append(
            f"The camera's clock is {span_text(scene.newest_ns - scene.latest_ns)} behind the "
            "map's newest view, so what it sees now cannot correct the map. Set the clock."
        )
        ceiling = "low"
    return EvidenceAge(tuple(notes), ceiling, warning)


def _age_ns(item: SceneObject, now_ns: int) -> int:
    return now_ns - (item.last_seen_ns or 0)


def _last_sighting_text(objects: list[SceneObject], now_ns: int) -> str:
    """Say when the one of these objects that has gone unseen the longest was last seen."""
    oldest = min(objects, key=lambda item: item.last_seen_ns or 0)
    text = f"{oldest.object_id} was last seen at {time_text(oldest.last_seen_ns or 0)}"
    age_ns = _age_ns(oldest, now_ns)
    return f"{text}, {span_text(age_ns)} before the latest view" if age_ns > VISIT_GAP_NS else text


def _may_have_gone_unnoticed(item: SceneObject, scene: Scene) -> bool:
    is_from_earlier_visit = (item.last_seen_ns or 0) < scene.visit_start_ns
    return is_from_earlier_visit and not can_detect_change(item, scene)
