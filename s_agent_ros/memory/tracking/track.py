"""A track: the sightings that are taken to be one thing, and the surface that they agree on."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from pydantic import Field

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.geometry.bbox import Bbox, contains, expand_bbox
from s_agent_ros.geometry.cloud import Cloud, bounds_of, voxel_downsample
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.tracking.history import Edits, TrackHistory
from s_agent_ros.perception.observation import LabelScores, Sighting, View
from s_agent_ros.provenance import DepthSource
from s_agent_ros.sensors.codecs.images import decode_mask_png, encode_mask_png
from s_agent_ros.support.user_files import StrictModel

_MIN_VOXEL_M, _MAX_VOXEL_M = 0.008, 0.04
_VOXELS_ACROSS = 40
_BORDER_PX = 4
_CUT_OFF_PENALTY = 0.5
_MAX_VOTING_VIEWS = 24
_KEEP_SUPPORT_SHARE = 0.3
_SURFACE_SUPPORT_SHARE = 0.45
_MIN_POINTS = 10
_BBOX_SLACK_SHARE = 0.05
_MASKS_CACHED, _VOTES_CACHED = 1000, 1000

_decoded_mask = lru_cache(_MASKS_CACHED)(decode_mask_png)

DepthViews = Callable[[int], DepthView]
"""From a keyframe's id to its depth."""


@dataclass(eq=False)
class TrackedSighting:
    keyframe_id: int
    number: int
    """Its place among the keyframe's sightings."""
    bbox: Bbox
    is_cut_off: bool
    """It touches the edge of the image."""
    scores: LabelScores
    quality: float
    """How good a look at the thing this was."""
    mask_png: bytes
    classifier_scores: LabelScores | None = None
    depth_source: DepthSource = "sensor"
    has_provisional_scores: bool = False
    """`classifier_scores` are from a provisional label check. This flag is not stored."""

    @classmethod
    def of(cls, sighting: Sighting, keyframe_id: int, number: int, view: View) -> TrackedSighting:
        left, top, right, bottom = sighting.bbox
        width, height = view.intrinsics.width, view.intrinsics.height
        is_cut_off = min(left, top, width - right, height - bottom) < _BORDER_PX
        quality = float(np.sqrt(sighting.mask.mean() * sighting.score))
        return cls(
            keyframe_id,
            number,
            sighting.bbox,
            is_cut_off,
            sighting.scores,
            quality * (_CUT_OFF_PENALTY if is_cut_off else 1),
            encode_mask_png(sighting.mask),
            depth_source=sighting.depth_source or view.depth_source,
        )

    @property
    def mask(self) -> Mask:
        return _decoded_mask(self.mask_png)

    @cached_property
    def score(self) -> float:
        return max(self.scores.values())


@dataclass(frozen=True)
class Verdict:
    label: str
    agreement: float
    holds: bool = False
    """Both models have been heard, and together they are sure enough."""
    rival: str | None = None


class QueryLabels(StrictModel):
    """What questions have found out about a track by looking at its views again."""

    label: str | None = None
    """Its class, whatever the stream's detections say."""
    names: dict[str, float] = Field(default_factory=dict)
    """The words that fit it, each with its share of the classifier's votes against its rivals."""
    is_occluded: bool = False
    """Other things hid it from the views that could have confirmed it."""


class Track:
    def __init__(
        self,
        track_id: int,
        sightings: list[TrackedSighting],
        surface: Floats,
        fringe: Floats,
        object_id: str = "",
        query_labels: QueryLabels | None = None,
    ) -> None:
        self.id = track_id
        self.sightings = sightings
        self._surface = Cloud(surface)
        self.on_reshaped: Callable[[Track], None] = _tell_nobody
        self.fringe = fringe
        """The points that have too few votes yet, for or against."""
        self.object_id = object_id
        self.query_labels = query_labels or QueryLabels()
        self.history = TrackHistory()
        self.edits = Edits()
        self.verdict: Verdict | None = None
        """On its label, as of its last change."""

    @classmethod
    def start(cls, track_id: int, sighting: TrackedSighting, view: DepthView) -> Track:
        return cls(track_id, [sighting], _in_voxels(view.lift(sighting.mask)), np.empty((0, 3)))

    def copy(self) -> Track:
        """Return a track that can be changed without changing this one or the map."""
        sightings = [replace(sighting) for sighting in self.sightings]
        twin = Track(
            self.id, sightings, self.surface.points, self.fringe, self.object_id, self.query_labels
        )
        twin.surface = self.surface
        twin.history, twin.edits = self.history.model_copy(deep=True), self.edits.model_copy()
        return twin

    @property
    def surface(self) -> Cloud:
        """The points, in the fixed frame, that its views agree on."""
        return self._surface

    @surface.setter
    def surface(self, surface: Cloud) -> None:
        self._surface = surface
        self.on_reshaped(self)

    @property
    def keyframe_ids(self) -> set[int]:
        return {sighting.keyframe_id for sighting in self.sightings}

    @property
    def center(self) -> Floats:
        return self.surface.bounds.mean(axis=0)

    @property
    def evidence(self) -> float:
        return sum(sighting.score for sighting in self.sightings)

    @property
    def is_always_cut_off(self) -> bool:
        return all(sighting.is_cut_off for sighting in self.sightings)

    @property
    def has_classifier_scores(self) -> bool:
        return any(sighting.classifier_scores is not None for sighting in self.sightings)

    @property
    def depth_source(self) -> DepthSource:
        """That of most of its sightings."""
        return statistics.mode(sighting.depth_source for sighting in self.sightings)

    def sightings_in_time(self) -> list[TrackedSighting]:
        return sorted(self.sightings, key=lambda sighting: sighting.keyframe_id)

    def best_sightings(self) -> list[TrackedSighting]:
        """One for each keyframe, the best first."""
        best: dict[int, TrackedSighting] = {}
        for sighting in sorted(self.sightings, key=lambda sighting: -sighting.quality):
            best.setdefault(sighting.keyframe_id, sighting)
        return list(best.values())

    def detector_votes(self) -> LabelScores:
        """Each label's share of the detector's scores."""
        return _votes(tuple(self.sightings))

    def absorb(self, other: Track, views: DepthViews) -> None:
        """Take over its sightings, and let the views vote on the points of both.

        A neighbour that leaks into the mask from one side is outside it from another.
        """
        self.sightings += other.sightings
        self.learn_from(other)
        if self.edits.fixes_surface:
            return
        parts = (self.surface.points, self.fringe, other.surface.points, other.fringe)
        points = _in_voxels(np.vstack(parts))
        voters = self.sightings_in_time()
        voters = voters[:: -(-len(voters) // _MAX_VOTING_VIEWS)]
        support, dissent = np.sum([self._vote(it, points, views) for it in voters], axis=0)
        # With views to spare, a point that only one of them shows is not yet believed.
        doubt = float(np.mean([it.score for it in voters])) * min(2, len(voters) / 4)
        is_kept = support >= _KEEP_SUPPORT_SHARE * (support + dissent)
        is_surface = support >= _SURFACE_SUPPORT_SHARE * (support + dissent + doubt)
        if is_surface.sum() >= _MIN_POINTS:
            self.surface, self.fringe = Cloud(points[is_surface]), points[is_kept & ~is_surface]

    def learn_from(self, other: Track) -> None:
        self.query_labels = QueryLabels(
            label=self.query_labels.label or other.query_labels.label,
            names=other.query_labels.names | self.query_labels.names,
        )

    def refresh(self, earlier: TrackedSighting, repeat: TrackedSighting) -> None:
        """A sighting from the same spot adds no evidence, but takes the earlier one's place."""
        if not repeat.classifier_scores:
            repeat.classifier_scores = earlier.classifier_scores
            repeat.has_provisional_scores = earlier.has_provisional_scores
        self.sightings[self.sightings.index(earlier)] = repeat

    def move(self, shift: Pose) -> None:
        self.surface, self.fringe = (
            Cloud(shift.apply(self.surface.points)),
            shift.apply(self.fringe),
        )

    def _vote(self, sighting: TrackedSighting, points: Floats, views: DepthViews) -> Floats:
        """For and against each point, weighted by the detector's score."""
        sight = views(sighting.keyframe_id).visibility(points)
        in_mask = sight.seen & sighting.mask[sight.cells]
        against = (sight.seen | sight.seen_through) & ~in_mask
        # Even without depth, a box tells where the thing is not.
        outside_box = ~contains(expand_bbox(sighting.bbox, _BBOX_SLACK_SHARE), sight.pixels)
        against |= outside_box & ~sight.hidden & (sight.in_image | (not sighting.is_cut_off))
        return sighting.score * np.array([in_mask, against & ~in_mask])


@lru_cache(_VOTES_CACHED)
def _votes(sightings: tuple[TrackedSighting, ...]) -> LabelScores:
    votes: Counter[str] = Counter()
    for sighting in sightings:
        votes.update(sighting.scores)
    total = sum(votes.values())
    return {label: score / total for label, score in votes.items()}


def _tell_nobody(track: Track) -> None:
    pass


def _in_voxels(points: Floats) -> Floats:
    size_m = np.ptp(bounds_of(points), axis=0).max()
    return voxel_downsample(
        points, float(np.clip(size_m / _VOXELS_ACROSS, _MIN_VOXEL_M, _MAX_VOXEL_M))
    )
