"""The base class of all tools, and the types of their arguments."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, Field

from s_agent_ros.support.user_files import StrictModel
from s_agent_ros.tools.result import Result
from s_agent_ros.tools.workspace import Workspace

REFERS_TO = "refers_to"
"""The key in an argument's schema that says which of a workspace's names it may hold."""

MAX_PHRASE_CHARACTERS = 60

Phrase = Annotated[str, Field(min_length=1, max_length=MAX_PHRASE_CHARACTERS)]
KnownName = Annotated[Phrase, Field(json_schema_extra={REFERS_TO: "known"})]
"""A class name or object id that the map or the vocabulary knows."""
RememberedName = Annotated[Phrase, Field(json_schema_extra={REFERS_TO: "remembered"})]
"""Like `KnownName`, for a tool that does not need the name to be detected first."""
FoundId = Annotated[str, Field(json_schema_extra={REFERS_TO: "found"})]
"""The id of an object that detect has found."""
PlacedId = Annotated[str, Field(json_schema_extra={REFERS_TO: "placed"})]
"""The id of an object that metric_3d has placed, or the observer."""
PlacedIdOrName = Annotated[str, Field(json_schema_extra={REFERS_TO: "things"})]
"""A `PlacedId`, or a detected name, which stands for every object found under that name."""
RegionName = Annotated[Phrase, Field(json_schema_extra={REFERS_TO: "region"})]
ViewName = Annotated[str, Field(pattern=r"^kf_[0-9]{1,9}$", json_schema_extra={REFERS_TO: "view"})]


class Tool(StrictModel):
    """A call of a tool.

    A subclass's fields are the tool's arguments. The docstrings of the subclass and of its fields
    are the planner model's prompt.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)

    name: ClassVar[str]
    level: ClassVar[Literal[1, 2, 3]]

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """Turn field docstrings back on for the subclasses of a tool that turned them off.

        Pydantic parses a class's source to find them, which for all the built-in tools would add
        0.1 s to every start. The built-in tools therefore use `Field(description=...)` instead.
        """
        cls.model_config["use_attribute_docstrings"] = True

    @property
    def needs_metres(self) -> bool:
        """Whether this call gives a Gap in a map without scale.

        A result whose value is a single length gives that Gap regardless of this property.
        """
        return False

    @abstractmethod
    def run(self, workspace: Workspace) -> Result:
        """Carry out the call. Raise GapError if the evidence does not support a result."""
