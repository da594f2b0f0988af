"""The three moves with which a model ends its work on a question.

The docstring of each move is its description in the model's prompt.
"""

from typing import Annotated, ClassVar

from pydantic import Field

from s_agent_ros.support.user_files import StrictModel
from s_agent_ros.tools.tool import REFERS_TO

StepNumber = Annotated[int, Field(json_schema_extra={REFERS_TO: "step"})]
AnyStep = Annotated[int, Field(json_schema_extra={REFERS_TO: "any_step"})]
Sentence = Annotated[str, Field(min_length=1, max_length=240)]


class Ending(StrictModel):
    """A move that ends the question. The model calls it by `name`, as it calls a tool."""

    name: ClassVar[str]


class AnswerWith(Ending):
    """Finish with the value of the step that measured just what was asked."""

    name = "answer"

    step: StepNumber


class Judge(Ending):
    """Finish with your own verdict, where no tool gives it. Cite the steps that support it."""

    name = "judge"

    steps: tuple[AnyStep, ...] = Field(min_length=1, max_length=4)
    value: bool | Annotated[str, Field(min_length=1, max_length=40)]
    text: Sentence


class GiveUp(Ending):
    """Say what is missing, and what the robot or the user could do about it."""

    name = "give_up"

    gap: Sentence
    mitigation: Sentence


ENDINGS: dict[str, type[Ending]] = {ending.name: ending for ending in (AnswerWith, Judge, GiveUp)}
