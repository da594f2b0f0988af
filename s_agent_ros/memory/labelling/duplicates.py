"""Which of several tracks in one place is the object, and which are only parts or copies of it."""

from collections.abc import Callable, Collection
from functools import cache

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.tracking import association, identity
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.memory.tracking.track_index import TrackIndex
from s_agent_ros.perception.observation import best_label
from s_agent_ros.vocabulary.vocabulary import Vocabulary

SAME_PLACE_SLACK_M = 0.1

_STACKED_SHARE, _MAX_TIER_GAP_M = 0.5, 2.0


CO_VISIBLE_M = 5.0
"""Tracks further apart than this are not taken for each other in a crop."""


class DuplicateResolver:
    def __init__(
        self, tracks: TrackIndex, label_of: Callable[[Track], str], vocabulary: Vocabulary
    ) -> None:
        """`label_of` is empty for a track that is missing, or whose label does not hold."""
        self.label_of = cache(label_of)
        self._tracks = tracks
        self._vocabulary = vocabulary

    def neighbours(self, track: Track) -> list[Track]:
        return list(filter(self.label_of, association.neighbours(track, self._tracks)))

    def labelled(self, labels: Collection[str], place: Floats, reach_m: float) -> list[Track]:
        return [it for it in self._tracks.near(place, reach_m) if self.label_of(it) in labels]

    def gives_way(self, track: Track) -> bool:
        if stack := self.stack_of(track):
            return any(self._outranks(tier, track) for tier in stack)
        neighbours = self.neighbours(track)
        if any(self._is_piece_of(track, other) for other in neighbours):
            return True
        rivals = (it for it in neighbours if not self._is_piece_of(it, track))
        if any(self._outranks(it, track) and self._is_made_of(track, it) for it in rivals):
            return True
        # The classifier takes a cabinet for the chair that stands before it in every crop.
        label = self.label_of(track)
        return label != best_label(track.detector_votes()) and any(
            self._outranks(other, track)
            and (
                track.surface.box.contains(other.center)
                or association.encloses_in_views(track, other)
            )
            for other in self._namesakes(track, CO_VISIBLE_M)
        )

    def stack_of(self, track: Track) -> list[Track]:
        """The detector takes each tier of a bookshelf for one. These are the other tiers."""
        label = self.label_of(track)
        if label not in self._vocabulary.object_class(label).parts or track.edits.is_any:
            return []
        own = track.surface.box.footprint
        return [
            other
            for other in self._namesakes(track, _MAX_TIER_GAP_M)
            if not other.edits.is_any
            and own.intersection(other.surface.box.footprint).area > _STACKED_SHARE * own.area
            and abs(other.center[2] - track.center[2]) < _MAX_TIER_GAP_M
        ]

    def _namesakes(self, track: Track, reach_m: float) -> list[Track]:
        nearby = self.labelled([self.label_of(track)], track.surface.bounds, reach_m)
        return [it for it in nearby if it is not track]

    def _outranks(self, other: Track, track: Track) -> bool:
        if other.edits.deleted_as:
            return self.label_of(other) == self.label_of(track) and not identity.is_named(track)
        return other.edits.is_any or (other.evidence, track.id) > (track.evidence, other.id)

    def _is_piece_of(self, track: Track, whole: Track) -> bool:
        """A chair's base, which the detector takes for a stool, is a chair to the classifier."""
        label = self.label_of(track)
        may_be_part = label in self._vocabulary.object_class(self.label_of(whole)).parts or (
            label == self.label_of(whole) != best_label(track.detector_votes())
        )
        return (
            may_be_part
            and not (track.edits.is_any or whole.edits.deleted_as)
            and track.surface.size_m < whole.surface.size_m
            and (
                whole.surface.box.contains(track.center, SAME_PLACE_SLACK_M)
                or association.is_enclosed_in_views(track, whole)
            )
        )

    def _is_made_of(self, track: Track, other: Track) -> bool:
        """A sheet of paper may share its surface with a table, but a chair never with a sofa."""
        both = self.label_of(track), self.label_of(other)
        are_rivals = (
            both[0] == both[1]
            or all(self._vocabulary.object_class(label).stands for label in both)
            or association.look_alike(track, other)
        )
        is_merged_in = other.edits.is_merged and association.lies_on(track, other)
        return are_rivals and (is_merged_in or association.share_a_surface(track, other))
