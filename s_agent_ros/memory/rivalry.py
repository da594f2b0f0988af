"""Which of several tracks in one place is the object, and which are only parts or copies of it."""

from collections.abc import Mapping

from s_agent_ros.memory import association, identity
from s_agent_ros.memory.track import Track
from s_agent_ros.perception.observation import best_label
from s_agent_ros.perception.vocabulary import Vocabulary

SAME_PLACE_SLACK_M = 0.1

_STACKED_SHARE, _MAX_TIER_GAP_M = 0.5, 2.0


class Rivalry:
    def __init__(self, labels: Mapping[Track, str], vocabulary: Vocabulary) -> None:
        self.labels = labels
        """Of the tracks that are not missing and whose label holds."""
        self._vocabulary = vocabulary

    def gives_way(self, track: Track) -> bool:
        if stack := self.stack_of(track):
            return any(self._outranks(tier, track) for tier in stack)
        neighbours = association.neighbours(track, self.labels)
        if any(self._is_piece_of(track, other) for other in neighbours):
            return True
        rivals = (it for it in neighbours if not self._is_piece_of(it, track))
        if any(self._outranks(it, track) and self._is_made_of(track, it) for it in rivals):
            return True
        # The classifier takes a cabinet for the chair that stands before it in every crop.
        label = self.labels[track]
        return label != best_label(track.detector_votes()) and any(
            its_label == label
            and self._outranks(other, track)
            and (
                track.surface.box.contains(other.center)
                or association.encloses_in_views(track, other)
            )
            for other, its_label in self.labels.items()
        )

    def stack_of(self, track: Track) -> list[Track]:
        """The detector takes each tier of a bookshelf for one. These are the other tiers."""
        label = self.labels.get(track, "")
        if label not in self._vocabulary.thing(label).parts or track.edits.is_any:
            return []
        own = track.surface.box.footprint
        return [
            other
            for other, its_label in self.labels.items()
            if its_label == label and other is not track and not other.edits.is_any
            if own.intersection(other.surface.box.footprint).area > _STACKED_SHARE * own.area
            and abs(other.center[2] - track.center[2]) < _MAX_TIER_GAP_M
        ]

    def _outranks(self, other: Track, track: Track) -> bool:
        if other.edits.deleted_as:
            return self.labels[other] == self.labels[track] and not identity.is_named(track)
        return other.edits.is_any or (other.evidence, track.id) > (track.evidence, other.id)

    def _is_piece_of(self, track: Track, whole: Track) -> bool:
        """A chair's base, which the detector takes for a stool, is a chair to the classifier."""
        label = self.labels[track]
        may_be_part = label in self._vocabulary.thing(self.labels[whole]).parts or (
            label == self.labels[whole] != best_label(track.detector_votes())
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
        both = self.labels[track], self.labels[other]
        are_rivals = (
            both[0] == both[1]
            or all(self._vocabulary.thing(label).stands for label in both)
            or association.look_alike(track, other)
        )
        is_merged_in = other.edits.is_merged and association.lies_on(track, other)
        return are_rivals and (is_merged_in or association.share_a_surface(track, other))
