"""What is known about a track, in the form that the judge weighs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from s_agent_ros.memory.scene.objects import UNKNOWN
from s_agent_ros.memory.tracking.history import Inspection
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import LabelScores


@dataclass(frozen=True)
class Evidence:
    """The models' scores for one thing, with what its views and its shape say."""

    detector_scores: Sequence[LabelScores]
    """One entry for each view in which the detector fired. A segment may have none."""
    classifier_scores: Sequence[LabelScores]
    """One entry for each crop that was classified."""
    inspection: Inspection
    height_m: float = 0
    length_m: float = 0
    """The longest side of the measured surface."""
    segment_view_count: int = 0
    """For a segment of the surface map, how many views it was projected into."""
    is_always_cut_off: bool = False
    is_estimated: bool = False
    """The depth was not measured by a sensor."""

    @classmethod
    def of(cls, track: Track) -> Evidence:
        detected = [
            sighting.scores for sighting in track.best_sightings() if UNKNOWN not in sighting.scores
        ]
        checked = [
            sighting.classifier_scores for sighting in track.sightings if sighting.classifier_scores
        ]
        # Until a track is inspected, its surface gives its size and nothing counts against it.
        low, high = track.surface.bounds
        inspection = track.history.inspection or Inspection(size_m=float((high - low).max()))
        return cls(
            detected,
            checked,
            inspection,
            height_m=float(high[2] - low[2]),
            length_m=0 if track.is_placed else float((high - low).max()),
            segment_view_count=len(track.sightings) if track.history.is_segment else 0,
            is_always_cut_off=track.is_always_cut_off,
            is_estimated=track.depth_source != "sensor",
        )
