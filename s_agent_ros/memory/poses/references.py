"""Choosing the stored keyframes that a new keyframe's pose is checked against."""

from collections.abc import Iterator
from itertools import islice

from s_agent_ros.memory.poses.agreement import Agreement
from s_agent_ros.memory.poses.loop_closure import run_of
from s_agent_ros.memory.poses.registration import ScanPair
from s_agent_ros.memory.poses.scans import PendingKeyframe, PosedScan, StoredScans
from s_agent_ros.perception.observation import View
from s_agent_ros.sensors.frame import NS_PER_S

# The latest keyframes share a new one's drift, so they are compared apart from the earlier ones.
_RECENT_KEYFRAMES = 8
_RECENT_COMPARED = 2
_EARLIER_COMPARED = 4
# A keyframe of this age has had time to be corrected by SLAM, so new ones are aligned with it.
_SETTLED_AFTER_NS = 120 * NS_PER_S
_PRECEDING_KEYFRAMES = 3


class References:
    """Finds the keyframes that overlap a pending one."""

    def __init__(self, scans: StoredScans) -> None:
        self._scans = scans
        self._last_stored_id = max(scans.views, default=0)

    def agreement(self, keyframe: PendingKeyframe) -> Agreement:
        """Return the worse of the agreements with the latest keyframes and with earlier ones."""
        scans, posed = self._scans, keyframe.posed
        latest_id = next(reversed(scans.views), 0)
        last_earlier_id = max(self._last_stored_id, latest_id - _RECENT_KEYFRAMES)
        near_ids = scans.near(keyframe.pose)
        earlier_ids = [near_id for near_id in near_ids if near_id <= last_earlier_id]
        agreements = [
            Agreement.of(posed, scans.overlapping(posed, keyframe_ids, count))
            for keyframe_ids, count in (
                (earlier_ids, _EARLIER_COMPARED),
                (near_ids[len(earlier_ids) :], _RECENT_COMPARED),
            )
        ]
        compared = [found for found in agreements if found.contradicted_share is not None]
        return max(compared, key=lambda found: found.contradicted_share or 0, default=Agreement())

    def settled_pairs(self, keyframe: PendingKeyframe) -> list[ScanPair]:
        return self._settled_pairs(keyframe.posed, keyframe.view)

    def preceding_pairs(self, keyframe: PendingKeyframe) -> Iterator[ScanPair]:
        """Yield the settled pairs of the keyframes that were mapped just before this one."""
        for keyframe_id in islice(self._preceding_ids(keyframe), _PRECEDING_KEYFRAMES):
            view = self._scans.views[keyframe_id]
            if keyframe.view.stamp_ns - view.stamp_ns < _SETTLED_AFTER_NS:
                yield from self._settled_pairs(self._scans.posed(keyframe_id), view)

    def previous_view(self, keyframe: PendingKeyframe) -> View | None:
        """Return the last view that this process mapped of the keyframe's run."""
        return self._scans.views.get(next(self._preceding_ids(keyframe), 0))

    def _preceding_ids(self, keyframe: PendingKeyframe) -> Iterator[int]:
        for keyframe_id, view in reversed(self._scans.views.items()):
            if keyframe_id <= self._last_stored_id:
                return
            if run_of(view) == run_of(keyframe.view):
                yield keyframe_id

    def _settled_pairs(self, posed: PosedScan, view: View) -> list[ScanPair]:
        if view.depth_source != "sensor":
            return []
        scans = self._scans
        settled_ids = [
            near_id
            for near_id in scans.near(posed.pose)
            if scans.views[near_id].depth_source == "sensor"
            and (
                near_id <= self._last_stored_id
                or scans.views[near_id].stamp_ns < view.stamp_ns - _SETTLED_AFTER_NS
            )
        ]
        return [
            (posed, other) for other in scans.overlapping(posed, settled_ids, _EARLIER_COMPARED)
        ]
