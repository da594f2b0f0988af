"""An answer with its evidence and the steps that led to it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Quaternion, Segment, Vector3, vector3
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.tools.lifting.structure import DOORWAY, WALL
from s_agent_ros.tools.result import Confidence, Picture, Value


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True)


class Evidence(_Record):
    """An object that an answer cites."""

    object_id: str
    class_name: str = Field(serialization_alias="class", validation_alias="class")
    center_3d: Vector3
    source: str
    """Either 'import', or the keyframes with the best views of the object."""


class ToolCall(_Record):
    """A tool's name and the arguments that it was given."""

    name: str
    arguments: dict[str, Any]


class Step(_Record):
    """One tool call, with either its result and conclusion or a failure note."""

    step: int
    thought: str
    tool_call: ToolCall
    expected_evidence: str
    result: dict[str, Any] | None = None
    conclusion: str | None = None
    failure_note: str | None = None


class Goal(_Record):
    """A pose on the floor that the robot can drive to, with x the way that it is to face."""

    position: Vector3
    quaternion_xyzw: Quaternion

    @classmethod
    def of(cls, pose: Pose) -> "Goal":
        return cls(position=vector3(pose.position.round(3)), quaternion_xyzw=pose.quaternion_xyzw)

    @property
    def pose(self) -> Pose:
        return Pose.from_quaternion(self.position, self.quaternion_xyzw)


class Answer(_Record):
    """The reply to a question: a value with its evidence, or a gap with its mitigation."""

    status: Literal["answered", "gap"]
    text: str
    value: Value = None
    unit: str | None = None
    uncertainty: float | None = None
    confidence: Confidence = "low"
    evidence: tuple[Evidence, ...] = ()
    relation: str | None = None
    observer: Observer | None = None
    assumptions: tuple[str, ...] = ()
    gap: str | None = None
    mitigation: str | None = None
    understood_as: str | None = None
    """The question in the rules planner's own words, if it understood it."""
    goal: Goal | None = None
    route: tuple[Vector3, ...] = ()
    """The corners of the way to `goal`."""
    steps: tuple[Step, ...] = ()
    focus_ids: tuple[str, ...] = Field(default=(), exclude=True)
    """The objects that the word 'it' refers to in a follow-up question."""
    pictures: tuple[Picture, ...] = Field(default=(), exclude=True)
    lines: tuple[Segment, ...] = Field(default=(), exclude=True)
    """The line segments that were measured, for drawing."""

    @classmethod
    def of_gap(cls, gap: str, mitigation: str, steps: tuple[Step, ...] = ()) -> "Answer":
        return cls(status="gap", text=gap, gap=gap, mitigation=mitigation, steps=steps)

    @classmethod
    def of_refusal(cls, error: InputError) -> "Answer":
        """Turn an input error into a gap, for a batch or a service that must always reply."""
        return cls.of_gap(str(error), "Correct the question and ask again.")

    @property
    def evidence_of_objects(self) -> list[Evidence]:
        """The evidence without walls and doorways, which the map does not list as objects."""
        return [
            cited
            for cited in self.evidence
            if cited.source == "import" or cited.class_name not in (WALL, DOORWAY)
        ]

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True)
