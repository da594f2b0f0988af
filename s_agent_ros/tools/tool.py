"""What a tool is: typed arguments in, a result or a stated gap out."""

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
RememberedName = Annotated[Phrase, Field(json_schema_extra={REFERS_TO: "remembered"})]
"""As `KnownName`, whether it has been detected or not."""
FoundId = Annotated[str, Field(json_schema_extra={REFERS_TO: "found"})]
PlacedId = Annotated[str, Field(json_schema_extra={REFERS_TO: "placed"})]
"""An object that metric_3d has placed, or the observer."""
Things = Annotated[str, Field(json_schema_extra={REFERS_TO: "things"})]
"""As `PlacedId`, or a name that was detected, which stands for all that it fits."""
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
        """Whether it is a Gap in a map without scale. Any result that is one length is anyway."""
        return False

    @abstractmethod
    def run(self, workspace: Workspace) -> Result:
        """Raises GapError where the evidence falls short."""
