"""Deciding which of several tracks in one place is the object, and which are parts or copies."""

from collections.abc import Callable, Collection
from functools import cache

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.tracking import association, identity
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.memory.tracking.track_index import TrackIndex
from s_agent_ros.perception.observation import best_label
from s_agent_ros.vocabulary.vocabulary import Vocabulary

SAME_PLACE_SLACK_M = 0.1
CO_VISIBLE_M = 5.0
"""The classifier does not mistake one track for another that is further away than this."""

_MIN_STACKED_FOOTPRINT_SHARE = 0.5
_MAX_TIER_GAP_M = 2.0


class DuplicateResolver:
    """Suppresses a track that is a part or a copy of another. It caches labels, so use it once."""

    def __init__(
        self, tracks: TrackIndex, label_of: Callable[[Track], str], vocabulary: Vocabulary
    ) -> None:
        """`label_of` returns "" for a track that is missing, or whose label is not accepted."""
        self.label_of = cache(label_of)
        self._tracks = tracks
        self._vocabulary = vocabulary

    def labelled_neighbours(self, track: Track) -> list[Track]:
        return list(filter(self.label_of, association.neighbours(track, self._tracks)))

    def with_labels(self, labels: Collection[str], place: Floats, reach_m: float) -> list[Track]:
        """Return the tracks near `place` that have one of these labels."""
        nearby = self._tracks.near(place, reach_m)
        return [track for track in nearby if self.label_of(track) in labels]

    def is_suppressed(self, track: Track) -> bool:
        """Return whether another track already accounts for what this track shows."""
        tiers = self.other_tiers(track)
        if tiers:
            return any(self._outranks(tier, track) for tier in tiers)
        neighbours = self.labelled_neighbours(track)
        if any(self._is_part_of(track, other) for other in neighbours):
            return True
        rivals = (other for other in neighbours if not self._is_part_of(other, track))
        if any(self._outranks(rival, track) and self._is_copy_of(track, rival) for rival in rivals):
            return True
        # The classifier mistakes a cabinet for the chair that stands in front of it in every crop.
        label = self.label_of(track)
        return label != best_label(track.detector_votes()) and any(
            self._outranks(other, track)
            and (
                track.surface.box.contains(other.center)
                or association.encloses_in_views(track, other)
            )
            for other in self._others_with_same_label(track, CO_VISIBLE_M)
        )

    def other_tiers(self, track: Track) -> list[Track]:
        """Return the tracks of the same class that are stacked above or below this track.

        The detector reports each tier of a bookshelf as a bookshelf of its own.
        """
        label = self.label_of(track)
        if label not in self._vocabulary.object_class(label).parts or track.is_edited:
            return []
        footprint = track.surface.box.footprint
        min_shared_area = _MIN_STACKED_FOOTPRINT_SHARE * footprint.area
        return [
            other
            for other in self._others_with_same_label(track, _MAX_TIER_GAP_M)
            if not other.is_edited
            and footprint.intersection(other.surface.box.footprint).area > min_shared_area
            and abs(other.center[2] - track.center[2]) < _MAX_TIER_GAP_M
        ]

    def _others_with_same_label(self, track: Track, reach_m: float) -> list[Track]:
        nearby = self.with_labels([self.label_of(track)], track.surface.bounds, reach_m)
        return [other for other in nearby if other is not track]

    def _outranks(self, other: Track, track: Track) -> bool:
        if other.edits.deleted_as:
            return self.label_of(other) == self.label_of(track) and not identity.has_class_id(track)
        return other.is_edited or (other.total_score, track.id) > (track.total_score, other.id)

    def _is_part_of(self, track: Track, whole: Track) -> bool:
        label = self.label_of(track)
        # A chair's base is a stool to the detector, but the classifier labels it as the chair.
        may_be_part = label in self._vocabulary.object_class(self.label_of(whole)).parts or (
            label == self.label_of(whole) and label != best_label(track.detector_votes())
        )
        return (
            may_be_part
            and not (track.is_edited or whole.edits.deleted_as)
            and track.surface.size_m < whole.surface.size_m
            and (
                whole.surface.box.contains(track.center, SAME_PLACE_SLACK_M)
                or association.is_enclosed_in_views(track, whole)
            )
        )

    def _is_copy_of(self, track: Track, other: Track) -> bool:
        labels = self.label_of(track), self.label_of(other)
        # A sheet of paper may share its surface with a table, but a chair never does with a sofa.
        are_exclusive = (
            labels[0] == labels[1]
            or all(self._vocabulary.object_class(label).stands for label in labels)
            or association.look_alike(track, other)
        )
        is_merged_in = other.edits.is_merged and association.lies_on(track, other)
        return are_exclusive and (is_merged_in or association.share_a_surface(track, other))
