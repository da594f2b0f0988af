"""What a tool gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from s_agent_ros.geometry.arrays import Pixels, Segment
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene.snapshot import SceneObject

Confidence = Literal["low", "medium", "high"]
Value = bool | int | float | str | list[float] | list[str] | None

MAX_LISTED = 12


class GapError(Exception):
    """The evidence does not support an answer."""

    def __init__(self, gap: str, mitigation: str) -> None:
        super().__init__(gap)
        self.gap = gap
        self.mitigation = mitigation


@dataclass(frozen=True)
class Picture:
    name: str
    """'bev', or a keyframe's."""
    draw: Callable[[], Pixels]


@dataclass(frozen=True, eq=False)
class Result:
    conclusion: str
    """One sentence that says what was established."""
    details: dict[str, Any] = field(default_factory=dict)
    value: Value = None
    unit: str | None = None
    uncertainty: float | None = None
    """In `unit`; in degrees for a direction."""
    confidence: Confidence = "high"
    objects: tuple[SceneObject, ...] = ()
    """What the result rests on."""
    chosen: tuple[SceneObject, ...] = ()
    """Those that it singles out: the ones found, counted, closest or tallest."""
    observer: Observer | None = None
    assumptions: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    lines: tuple[Segment, ...] = ()
    """What was measured, for drawing."""
    only_view: str | None = None
    """The keyframe, if the result rests on one alone."""

    def summary(self) -> dict[str, Any]:
        measured = {"value": self.value, "unit": self.unit, "uncertainty": self.uncertainty}
        return {key: value for key, value in measured.items() if value is not None} | self.details


def ids_of(objects: Iterable[SceneObject]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.object_id for item in objects))


def listed(names: Iterable[str], limit: int = MAX_LISTED, joint: str = ", ") -> str:
    names = tuple(names)
    more = len(names) - limit
    return joint.join(names[:limit]) + f" and {more} more" * (more > 0)
