"""Adjusting a result for a map whose scale is uncertain or unknown."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from s_agent_ros.provenance import MAP_UNITS, Provenance
from s_agent_ros.tools import confidence
from s_agent_ros.tools.result import Confidence, GapError, Result

_METRES = re.compile(r"(?<=\d) m([²³]?)(?!\w)")
_POWERS = {"²": 2, "³": 3}
# With a larger relative error in the scale, a result in metres gets low confidence.
_POOR_SCALE_ERROR = 0.25

HOW_TO_SCALE = (
    "Give one length that you know, as in `s-agent scale --map MAP camera height 1.5` or "
    "`s-agent scale --map MAP sofa length 2.1`."
)


class NoScaleError(GapError):
    """The question needs metres, and the map has no scale."""

    def __init__(self) -> None:
        super().__init__(
            "The map was made from images alone, so it has no scale, and lengths are unknown.",
            HOW_TO_SCALE,
        )


def apply_map_scale(result: Result, provenance: Provenance, *, needs_metres: bool) -> Result:
    """Add the scale's error to a result, or put the result in map units if there is no scale.

    `needs_metres` marks a result that depends on metres even though its value is not a length.
    Without a scale, such a result or a measured length raises NoScaleError.
    """
    is_spatial = result.unit not in (None, "degrees")
    if not provenance.has_scale:
        if needs_metres or (is_spatial and isinstance(result.value, float)):
            raise NoScaleError
        return replace(
            result,
            conclusion=_in_map_units(result.conclusion),
            details=_without_units(result.details),
            unit=MAP_UNITS if is_spatial else result.unit,
            assumptions=tuple(map(_in_map_units, result.assumptions)),
        )
    if not provenance.scale_error:
        return result
    if is_spatial and isinstance(result.value, float | list):
        share = provenance.scale_error * _POWERS.get(str(result.unit)[-1], 1)
        error = np.hypot(result.uncertainty or 0, share * np.abs(result.value).max())
        result = replace(result, uncertainty=round(float(error), 3))
    if (is_spatial or needs_metres) and provenance.scale != "measured":
        max_confidence: Confidence = (
            "low" if provenance.scale_error > _POOR_SCALE_ERROR else "medium"
        )
        return replace(result, confidence=confidence.lowest(result.confidence, max_confidence))
    return result


def _in_map_units(text: str) -> str:
    return _METRES.sub(rf" {MAP_UNITS}\1", text)


def _without_units(details: dict[str, Any]) -> dict[str, Any]:
    return {
        key.removesuffix("_m"): _without_units(value) if isinstance(value, dict) else value
        for key, value in details.items()
    }
