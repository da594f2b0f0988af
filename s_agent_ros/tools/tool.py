"""What a tool is: typed arguments in, a result or a stated gap out."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from s_agent_ros.geometry.observer import Observer
from s_agent_ros.memory.scene import Scene, SceneObject
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.user_files import Section

Confidence = Literal["low", "medium", "high"]
Value = bool | int | float | str | list[float] | list[str] | None

OBSERVER = "observer"
"""Stands for the asker wherever a tool takes an object id."""


class GapError(Exception):
    """The evidence does not support an answer."""

    def __init__(self, gap: str, mitigation: str) -> None:
        super().__init__(gap)
        self.gap = gap
        self.mitigation = mitigation


@dataclass(frozen=True)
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
    observer: Observer | None = None
    assumptions: tuple[str, ...] = ()


@dataclass
class Workspace:
    """The scene, and how far each thing has come up the levels while answering one question."""

    scene: Scene
    vocabulary: Vocabulary
    given_observer: Observer | None = None
    detected: dict[str, SceneObject] = field(default_factory=dict)
    detected_names: set[str] = field(default_factory=set)
    lifted_ids: set[str] = field(default_factory=set)
    placed_observer: Observer | None = None

    def lifted(self, object_ids: Iterable[str]) -> tuple[SceneObject, ...]:
        """The objects, provided that levels 1 and 2 have grounded them."""
        object_ids = list(object_ids)
        if skipped := [name for name in object_ids if name not in self.lifted_ids]:
            raise GapError(
                f"Not yet grounded in 3D: {', '.join(skipped)}.", "Call detect, then metric_3d."
            )
        return tuple(self.detected[object_id] for object_id in object_ids)

    def observer(self) -> Observer:
        if self.placed_observer is None:
            raise GapError("The observer has not been placed.", "Call camera_pose.")
        return self.placed_observer


class Tool(Section):
    """A call of a tool. The fields of a subclass are its arguments."""

    name: ClassVar[str]
    level: ClassVar[Literal[1, 2, 3]]

    @abstractmethod
    def run(self, workspace: Workspace) -> Result:
        """Raises GapError where the evidence falls short."""
