"""Checks that refuse an answer which the evidence does not support, whichever planner made it.

These cover most of the S-Agent method's anti-patterns. The tools refuse the others themselves:
a level 3 tool accepts only objects that `Workspace.placed` has grounded in 3D.
"""

import json
import re
from collections.abc import Iterable, Mapping

from s_agent_ros.agent.planning import Proposal
from s_agent_ros.provenance import Provenance
from s_agent_ros.tools.evidence.absence import confirm_absence
from s_agent_ros.tools.result import GapError, Result
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.tool import Tool
from s_agent_ros.tools.wording.scale import NoScaleError
from s_agent_ros.tools.workspace import Workspace

_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?|\.\d+")
_NUMBER_WORD = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|hundred|thousand"
    r"|(?:twen|thir|for|four|fif|six|seven|eigh|nine)(?:teen|ty)|one(?= (?:met|foot|inch)))\b"
)
_LENGTH = re.compile(
    r"(\d+(?:\.\d+)?) ?(cm|mm|m|ft|in|yd|centimet|millimet|met|feet|foot|inch)"
    r"(?:\b|(?<=met)|(?<=inch))"
)
_UNIT_SYMBOLS = {
    "centimet": "cm",
    "millimet": "mm",
    "met": "m",
    "feet": "ft",
    "foot": "ft",
    "inch": "in",
}
_ANY_MEASURE = re.compile(
    r"(?<![\w.])\d+(?:\.\d+)?[ -]?(?:square |cubic )?"
    r"(?:(?:cm|mm|m|ft|yd)[²³23]?(?!\w)|(?:(?:centi|milli)?met(?:re|er)|feet|foot|inch|yard)(?:e?s)?\b)"
)
_DIRECTION = re.compile(r"\b(?:left|right|front|behind|ahead|back|rear)\b")
_DENIAL = re.compile(r"\b(?:no|not|none|nothing|nowhere|zero|absent)\b|n't\b", re.IGNORECASE)
_KEYFRAME_NUMBER = re.compile(r"(?:kf|frame|view)[_ ]?(\d{1,9})\b")


def check(proposal: Proposal, question: str, calls: Mapping[Result, Tool]) -> None:
    """Raise GapError unless tools' results support the proposal.

    `calls` maps every result that was produced for this question to the call that produced it.
    """
    if not proposal.basis or any(result not in calls for result in proposal.basis):
        raise GapError("The answer cites no result of a tool.", "Call a tool, and cite its step.")
    _check_views(proposal, question, calls)
    _check_numbers(proposal, question, calls)
    _check_frame_of_reference(proposal)


def check_scale(proposal: Proposal, provenance: Provenance) -> None:
    """Refuse real units in a map without scale, since a model might take map units for metres."""
    said = f"{proposal.text}\n{proposal.value}".lower()
    if not provenance.has_scale and _ANY_MEASURE.search(said):
        raise NoScaleError


def check_denial(
    proposal: Proposal, named: Iterable[str], calls: Iterable[Tool], workspace: Workspace
) -> None:
    """Refuse a planner's own verdict that a thing is absent, unless the evidence shows that.

    `named` holds the names that were asked about or looked up, and `calls` the cited calls. A cited
    count or relation has already tested the absence of the classes that it was given.
    """
    if proposal.value is not False and not _DENIAL.search(f"{proposal.value} {proposal.text}"):
        return
    names = workspace.names
    tested = {
        name
        for call in calls
        if isinstance(call, Count | RelPos)
        for name in names.classes_among(call.things if isinstance(call, Count) else call.targets)
    }
    unlisted = [
        name
        for name in dict.fromkeys(names.classes_among(named))
        if name not in tested and not any(item.is_present for item in names.members(name))
    ]
    confirm_absence(unlisted, workspace)


def _check_views(proposal: Proposal, question: str, calls: Mapping[Result, Tool]) -> None:
    """Refuse evidence from a single keyframe, unless the question names it, or from 2D alone.

    The judge may list an object from one viewpoint, but a planner may not cut views down to one.
    """
    has_set_views_aside = any(getattr(call, "set_aside", ()) for call in calls.values())
    named_views = {f"kf_{int(number)}" for number in _KEYFRAME_NUMBER.findall(question.lower())}
    for result in proposal.basis:
        single_views = [result.only_view] if result.only_view else []
        single_views += [
            item.visual_clues[0].view
            for item in result.objects
            if has_set_views_aside and item.source == "camera" and len(item.visual_clues) == 1
        ]
        for view in single_views:
            if view in named_views:
                continue
            raise GapError(
                f"The answer would rest on {view} alone, and the question is not about that frame.",
                "Use objects that several views show, or look at the thing from another side.",
            )
    if not any(calls[result].level > 1 or result.only_view for result in proposal.basis):
        raise GapError(
            "Detections in images say nothing about 3D, nor how many objects there are.",
            "Call metric_3d, then a tool of level 3.",
        )


def _check_numbers(proposal: Proposal, question: str, calls: Mapping[Result, Tool]) -> None:
    """Refuse a number that appears neither in the question nor in a tool's result."""
    value = proposal.value
    parts = value if isinstance(value, list) else [value]
    is_numeric = any(isinstance(part, int | float) and not isinstance(part, bool) for part in parts)
    if is_numeric and value != proposal.basis[0].value:
        raise GapError(f"No tool produced the value {value}.", "Answer with a tool's own value.")

    reported = [
        f"{result.conclusion} {result.value} {result.unit} {json.dumps(result.details)}"
        for result in calls
    ]
    known = " ".join([question.lower(), *reported])
    said = " ".join([proposal.text, *(part for part in parts if isinstance(part, str))]).lower()
    invented = _invented_numbers(said, known)
    if invented:
        raise GapError(
            f"No tool produced the number {invented[0]}.", "Measure it, or leave it out."
        )


def _invented_numbers(said: str, known: str) -> list[str]:
    """Return the number words, numbers and lengths that are in `said` but not in `known`."""
    amounts = [float(number) for number in _NUMBER.findall(known)]
    invented = [word for word in _NUMBER_WORD.findall(said) if word not in known]
    invented += [number for number in _NUMBER.findall(said) if not _is_among(number, amounts)]
    lengths = [(float(number), _symbol(unit)) for number, unit in _LENGTH.findall(known)]
    for number, unit in _LENGTH.findall(said):
        same_unit = [amount for amount, symbol in lengths if symbol == _symbol(unit)]
        # A result's details, such as a box's extent, are in metres without saying so.
        may_be_detail = _symbol(unit) == "m" and "." in number
        if not _is_among(number, same_unit) and not may_be_detail:
            invented.append(f"{number} {unit}")
    return invented


def _symbol(unit: str) -> str:
    return _UNIT_SYMBOLS.get(unit, unit)


def _is_among(number: str, amounts: list[float]) -> bool:
    """Tell whether one of the amounts, rounded to as many decimals as `number`, equals it."""
    decimals = len(number.partition(".")[2])
    if decimals == 0:
        # Rounding to a whole number would let nearly any count through.
        return float(number) in amounts
    return any(float(number) == round(amount, decimals) for amount in amounts)


def _check_frame_of_reference(proposal: Proposal) -> None:
    """Refuse a word such as 'left', unless a cited result uses it or has an observer's frame."""
    if any(
        result.observer and result.value is not None and not isinstance(result.value, list)
        for result in proposal.basis
    ):
        return
    concluded = " ".join(result.conclusion for result in proposal.basis).lower()
    names = " ".join(
        item.class_name for result in proposal.basis for item in result.objects
    ).lower()
    for word in _DIRECTION.findall(f"{proposal.text} {proposal.value}".lower()):
        if not re.search(rf"\b{word}\b", f"{concluded} {names}"):
            raise GapError(
                f"'{word}' means nothing without an observer frame.",
                "Call camera_pose, then relpos, and cite that.",
            )
