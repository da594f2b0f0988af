"""Reads a file of questions with their expected answers, one JSON object per line."""

import json
import re
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.support.text import plain_line
from s_agent_ros.support.user_files import StrictModel, read_text, validation_errors
from s_agent_ros.tools.result import Value

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
_NUMBER_IN_OTHER_FORM = re.compile(
    r"[-+]?\d[\d.,]* ?([cm]?m|ft|in|yd|(centi|milli)?met(er|re)s?|feet|inches|°|degrees)?[²³23]?"
)
_WORD_VALUES = {"true": True, "yes": True, "false": False, "no": False, "null": None}


class CaseObserver(StrictModel):
    """Where the person who asks stands, and the direction that they face."""

    stand_at: Vector3
    face_toward: Vector3

    @field_validator("face_toward")
    @classmethod
    def _has_a_heading(cls, direction: Vector3) -> Vector3:
        if not any(direction[:2]):
            raise ValueError("needs an x or a y")
        return direction


class QuestionCase(BaseModel):
    """A question with its expected answer. Other keys, such as a benchmark's ids, are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    question: str
    answer: Value
    """None means that the expected outcome is a Gap."""
    kind: str = "all"
    scene: Annotated[str, Field(pattern=r"^[^/\\\x00]*$")] = ""
    conversation: str = ""
    observer: CaseObserver | None = None

    @field_validator("answer", mode="before")
    @classmethod
    def _unquote(cls, answer: object) -> object:
        return _unquoted(answer)

    def given_observer(self) -> Observer | None:
        if self.observer is None:
            return None
        return Observer.heading(
            np.array(self.observer.stand_at), np.array(self.observer.face_toward)
        )


def _unquoted(answer: object) -> object:
    """Spreadsheets and benchmarks quote every value, and "2.04" must score as 2.04 does."""
    if isinstance(answer, list):
        return list(map(_unquoted, answer))
    if not isinstance(answer, str):
        return answer
    text = plain_line(answer).lower().removesuffix(".")
    if _NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    if _NUMBER_IN_OTHER_FORM.fullmatch(text):
        raise ValueError("give a number with a point for decimals, and without its unit")
    if text.startswith("[") and text.endswith("]"):
        return _unquoted(json.loads(plain_line(answer).replace("'", '"')))
    return _WORD_VALUES.get(text, plain_line(answer))


def read_cases(path: Path) -> list[QuestionCase]:
    cases = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            with validation_errors(f"{path}, line {number}"):
                cases.append(QuestionCase.model_validate_json(line))
    if not cases:
        raise InputError(f"{path} holds no questions.")
    return cases
