"""The method's anti-patterns, refused for every planner before an answer leaves the loop.

The tools refuse the rest themselves: level 3 takes only what `Workspace.placed` has grounded.
"""

import json
import re
from collections.abc import Mapping

from s_agent_ros.agent.planning import Proposal
from s_agent_ros.provenance import Provenance
from s_agent_ros.tools.result import GapError, Result
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.wording.scale import NoScaleError

_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?|\.\d+")
_NUMBER_WORD = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|hundred|thousand"
    r"|(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty)|one(?= (?:met|foot|inch)))\b"
)
_LENGTH = re.compile(
    r"(\d+(?:\.\d+)?) ?(cm|mm|m|ft|in|yd|centimet|millimet|met|feet|foot|inch)"
    r"(?:\b|(?<=met)|(?<=inch))"
)
_UNITS = {"centimet": "cm", "millimet": "mm", "met": "m", "feet": "ft", "foot": "ft", "inch": "in"}
_ANY_MEASURE = re.compile(
    r"(?<![\w.])\d+(?:\.\d+)?[ -]?(?:square |cubic )?"
    r"(?:(?:cm|mm|m|ft|yd)[²³23]?(?!\w)|(?:(?:centi|milli)?met(?:re|er)|feet|foot|inch|yard)(?:e?s)?\b)"
)
_DIRECTION = re.compile(r"\b(?:left|right|front|behind|ahead|back|rear)\b")


def check(proposal: Proposal, question: str, calls: Mapping[Result, Tool]) -> None:
    """`calls` holds every result that a tool produced for this question."""
    if not proposal.basis or any(result not in calls for result in proposal.basis):
        raise GapError("The answer cites no result of a tool.", "Call a tool, and cite its step.")
    _check_views(proposal, question, calls)
    _check_numbers(proposal, question, calls)
    _check_frame_of_reference(proposal)


def check_scale(proposal: Proposal, provenance: Provenance) -> None:
    """A model might read map units out as metres."""
    said = f"{proposal.text}\n{proposal.value}".lower()
    if not provenance.has_scale and _ANY_MEASURE.search(said):
        raise NoScaleError


def _check_views(proposal: Proposal, question: str, calls: Mapping[Result, Tool]) -> None:
    named = {
        f"kf_{int(it)}" for it in re.findall(r"(?:kf|frame|view)[_ ]?(\d{1,9})\b", question.lower())
    }
    for result in proposal.basis:
        views = [result.only_view] if result.only_view else []
        views += [
            it.visual_clues[0].view
            for it in result.objects
            if it.source == "camera" and len(it.visual_clues) == 1
        ]
        if lone := next((view for view in views if view not in named), None):
            raise GapError(
                f"The answer would rest on {lone} alone, and the question is not about that frame.",
                "Use objects that several views show, or look at the thing from another side.",
            )
    if not any(calls[result].level > 1 or result.only_view for result in proposal.basis):
        raise GapError(
            "Detections in images say nothing about 3D, nor how many objects there are.",
            "Call metric_3d, then a tool of level 3.",
        )


def _check_numbers(proposal: Proposal, question: str, calls: Mapping[Result, Tool]) -> None:
    value = proposal.value
    items = value if isinstance(value, list) else [value]
    is_numeric = any(isinstance(it, int | float) and not isinstance(it, bool) for it in items)
    if is_numeric and value != proposal.basis[0].value:
        raise GapError(f"No tool produced the value {value}.", "Answer with a tool's own value.")
    reported = [f"{it.conclusion} {it.value} {it.unit} {json.dumps(it.details)}" for it in calls]
    known = " ".join([question.lower(), *reported])
    amounts = [float(number) for number in _NUMBER.findall(known)]
    said = " ".join([proposal.text, *(it for it in items if isinstance(it, str))]).lower()
    invented = [word for word in _NUMBER_WORD.findall(said) if word not in known]
    invented += [it for it in _NUMBER.findall(said) if not _is_among(it, amounts)]
    lengths = [(float(number), _UNITS.get(unit, unit)) for number, unit in _LENGTH.findall(known)]
    for number, unit in _LENGTH.findall(said):
        # Details, such as a box's extent, are in metres without saying so.
        same_unit = [amount for amount, its in lengths if its == _UNITS.get(unit, unit)]
        if not _is_among(number, same_unit) and not (unit in ("m", "met") and "." in number):
            invented.append(f"{number} {unit}")
    if invented:
        raise GapError(
            f"No tool produced the number {invented[0]}.", "Measure it, or leave it out."
        )


def _is_among(number: str, amounts: list[float]) -> bool:
    decimals = len(number.partition(".")[2])
    # Rounding to a whole number would let nearly any count through.
    return any(float(number) == (round(it, decimals) if decimals else it) for it in amounts)


def _check_frame_of_reference(proposal: Proposal) -> None:
    if any(
        result.observer and result.value is not None and not isinstance(result.value, list)
        for result in proposal.basis
    ):
        return
    concluded = " ".join(result.conclusion for result in proposal.basis).lower()
    names = " ".join(it.class_name for result in proposal.basis for it in result.objects).lower()
    for word in _DIRECTION.findall(f"{proposal.text} {proposal.value}".lower()):
        if not re.search(rf"\b{word}\b", f"{concluded} {names}"):
            raise GapError(
                f"'{word}' means nothing without an observer frame.",
                "Call camera_pose, then relpos, and cite that.",
            )
