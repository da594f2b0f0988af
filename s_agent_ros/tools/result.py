"""What a tool returns or raises."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from s_agent_ros.geometry.arrays import Pixels, Segment, Vector3
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.objects import SceneObject

Confidence = Literal["low", "medium", "high"]
Value = bool | int | float | str | list[float] | list[str] | None

MAX_LISTED = 12


class GapError(Exception):
    """The evidence does not support an answer.

    `gap` says what is missing, and `mitigation` says what the user or planner can do about it.
    """

    def __init__(self, gap: str, mitigation: str) -> None:
        super().__init__(gap)
        self.gap = gap
        self.mitigation = mitigation


@dataclass(frozen=True)
class Picture:
    """An image that goes with a result, as a function that returns its pixels."""

    name: str
    """Either 'bev' or the name of a keyframe."""
    draw: Callable[[], Pixels]


@dataclass(frozen=True, eq=False)
class Result:
    """What one tool call established, with the evidence for it."""

    conclusion: str
    """One sentence that says what was established."""
    details: dict[str, Any] = field(default_factory=dict)
    value: Value = None
    unit: str | None = None
    uncertainty: float | None = None
    """The uncertainty of `value`, in `unit`, or in degrees if the value is a direction."""
    confidence: Confidence = "high"
    objects: tuple[SceneObject, ...] = ()
    """The objects that the result is based on."""
    chosen: tuple[SceneObject, ...] = ()
    """The objects that the result selects, such as those found, counted, closest or tallest."""
    observer: Observer | None = None
    assumptions: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    lines: tuple[Segment, ...] = ()
    """The line segments that were measured, for drawing."""
    goal: Pose | None = None
    """A pose on the floor that the robot can drive to."""
    route: tuple[Vector3, ...] = ()
    """The corners of the way there."""
    only_view: str | None = None
    """The keyframe's name, if the result is based on a single keyframe."""
    is_about_past: bool = False
    """The result tells what was seen and when, so age takes nothing from it."""

    def summary(self) -> dict[str, Any]:
        """Return the value, unit and uncertainty, where they are set, with the details."""
        measured = {"value": self.value, "unit": self.unit, "uncertainty": self.uncertainty}
        return {key: value for key, value in measured.items() if value is not None} | self.details


def ids_of(objects: Iterable[SceneObject]) -> tuple[str, ...]:
    """Return the objects' ids in order, without repeats."""
    return tuple(dict.fromkeys(item.object_id for item in objects))


def listed(names: Iterable[str], limit: int = MAX_LISTED, separator: str = ", ") -> str:
    """Join the first `limit` names, and say how many more there are."""
    names = tuple(names)
    text = separator.join(names[:limit])
    if len(names) > limit:
        text += f" and {len(names) - limit} more"
    return text
