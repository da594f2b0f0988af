"""The time at which an object gave way to another surface, with no view of its place empty."""

from dataclasses import dataclass
from itertools import pairwise

from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.tracking.history import TurnoverKind
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.sensors.frame import NS_PER_S

MIN_PAUSE_NS = 30 * NS_PER_S
"""An object that was out of sight for this long may have been changed in the meantime."""


@dataclass(frozen=True)
class Turnover:
    """The keyframes on either side of a slide or a swap."""

    kind: TurnoverKind
    before_id: int
    """The last keyframe that shows the old state."""
    after_ids: list[int]
    """The keyframes, from different poses, that show the new state, the earliest first."""

    def follows_pause(self, keyframes: Keyframes) -> bool:
        return _gap_ns(self.before_id, self.after_ids[0], keyframes) >= MIN_PAUSE_NS

    def divide(
        self, track: Track, keyframes: Keyframes
    ) -> tuple[list[TrackedSighting], list[TrackedSighting]]:
        """Return the track's sightings of the old state, and those of the new.

        The sightings in between go by the side of a pause that they are on, or else are left out.
        """
        ends = self.before_id, self.after_ids[0]
        ordered = keyframes.in_time_order({*track.keyframe_ids, *ends})
        last_old, first_new = map(ordered.index, ends)
        pause_id = last_before_pause(ordered[last_old : first_new + 1], keyframes)
        if pause_id is not None:
            last_old = ordered.index(pause_id)
            first_new = last_old + 1
        old_ids, new_ids = set(ordered[: last_old + 1]), set(ordered[first_new:])
        return (
            [sighting for sighting in track.sightings if sighting.keyframe_id in old_ids],
            [sighting for sighting in track.sightings if sighting.keyframe_id in new_ids],
        )


def last_before_pause(ordered_ids: list[int], keyframes: Keyframes) -> int | None:
    """Return the keyframe after which the latest pause among these keyframes came, if any did."""
    for later_id, earlier_id in pairwise(reversed(ordered_ids)):
        if _gap_ns(earlier_id, later_id, keyframes) >= MIN_PAUSE_NS:
            return earlier_id
    return None


def _gap_ns(earlier_id: int, later_id: int, keyframes: Keyframes) -> int:
    # A simulator's clock starts again with each run.
    return abs(keyframes.view(later_id).stamp_ns - keyframes.view(earlier_id).stamp_ns)
