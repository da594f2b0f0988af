"""Camera stamps and events, in words."""

from datetime import datetime, timedelta

import numpy as np

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene.clock import FIRST_DATE_NS
from s_agent_ros.memory.scene.objects import Event, SceneObject
from s_agent_ros.sensors.frame import NS_PER_S

_SPANS_S = {"days": 86_400, "hours": 3_600, "minutes": 60}


def time_text(stamp_ns: int) -> str:
    """Return the stamp as a local date and time, or as seconds on a simulator's clock."""
    if stamp_ns < FIRST_DATE_NS:
        return f"{stamp_ns / NS_PER_S:.1f} s"
    return _local(stamp_ns).isoformat(" ", "seconds")


def span_text(span_ns: int) -> str:
    """Return the duration in the largest unit that fits into it at least twice."""
    span_s = span_ns / NS_PER_S
    for unit, unit_s in _SPANS_S.items():
        if span_s >= 2 * unit_s:
            return f"{span_s / unit_s:.0f} {unit}"
    return f"{span_s:.0f} s"


def start_of_day_ns(stamp_ns: int, days_back: int) -> int:
    """Return the local midnight that starts the day `days_back` days before the stamp's."""
    midnight = _local(stamp_ns).replace(hour=0, minute=0, second=0, microsecond=0)
    return int((midnight - timedelta(days=days_back)).timestamp()) * NS_PER_S


def event_text(item: SceneObject, event: Event) -> str:
    """Return a clause that says what happened to the object, where and when."""
    place = point_text(event.place)
    what = {
        "appeared": f"appeared at {place}",
        "went_missing": f"went missing from {place}",
        "returned": f"returned to {place}",
        "moved": f"moved to {place}",
    }[event.kind]
    if event.former_place:
        distance_m = np.linalg.norm(np.subtract(event.place, event.former_place))
        what = f"moved {distance_m:.2f} m, from {point_text(event.former_place)} to {place},"
    start = f"between {time_text(event.after_ns)} and" if event.after_ns else "before"
    return f"{item.object_id} {what} {start} {time_text(event.stamp_ns)}"


def _local(stamp_ns: int) -> datetime:
    return datetime.fromtimestamp(stamp_ns // NS_PER_S).astimezone()
