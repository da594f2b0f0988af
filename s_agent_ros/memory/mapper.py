"""Fusing observations, pose corrections and label checks into the map."""

from collections.abc import Callable, Iterable, Mapping

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.change_detector import ChangeDetector
from s_agent_ros.memory.change.relocation import match_moved_objects
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.evidence import Evidence
from s_agent_ros.memory.labelling.judge import mean_log_odds
from s_agent_ros.memory.labelling.label_checker import LabelCheck
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.poses.correction import apply_pose_corrections, move_whole_map
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.storage.retention import Retention
from s_agent_ros.memory.structure.floor_height import current_floor_z_m, floor_corrections
from s_agent_ros.memory.surfaces.sweep import sweep_tile
from s_agent_ros.memory.surfaces.sweep_schedule import Tile
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.observation import Observation
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.support.stages import stage
from s_agent_ros.vocabulary.vocabulary import PERSON, Vocabulary

# A new visit begins after this long without a keyframe.
_VISIT_GAP_NS = 600 * NS_PER_S
# Several cameras deliver a little out of order, but a larger step back in time is a new visit.
_MAX_DISORDER_NS = 10 * NS_PER_S


class Mapper:
    """Each public method that changes the map is one transaction."""

    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._map = scene_map
        self._config = config
        self._fusion = Fusion(scene_map)
        self._change_detector = ChangeDetector(scene_map)
        self._retention = Retention(scene_map, config)
        self.use_vocabulary(vocabulary)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._objects = ObjectUpdater(self._map, vocabulary, self._config)

    @stage("fuse")
    def add(self, observation: Observation, pose: Pose | None = None) -> None:
        """Fuse one observation, at `pose` if that is given, unless its image was mapped before."""
        keyframes = self._map.keyframes
        if keyframes.has_mapped(observation):
            return
        with self._map.transaction():
            # Store the keyframe under its reported pose, by which a repeat of it is recognised.
            keyframe_id = self._add_keyframe(observation)
            if pose and pose is not observation.view.pose:
                keyframes.move(keyframe_id, pose)
                self._map.set_properties(camera_pose=pose)
            view = keyframes.view(keyframe_id)

            # Settle the floor between this keyframe and the map.
            self._update_floor()

            # Match each sighting to a track, or start a new track with it.
            sightings = [
                TrackedSighting.of(sighting, keyframe_id, number, view)
                for number, sighting in enumerate(observation.sightings)
            ]
            sighted = self._fusion.add(keyframe_id, sightings)

            # Compare the depth with the other tracks in view, to find those that have gone.
            unsighted = self._change_detector.update(keyframe_id, sighted)

            # Give each changed track's object its label, box and id.
            self._update_objects([*sighted, *unsighted])

            # Evict redundant keyframes, and update the objects that lose a sighting with them.
            self._update_objects(self._retention.evict_keyframes())

    def move_keyframes(self, poses: Mapping[int, Pose]) -> None:
        """Give keyframes corrected poses, and move their objects with them."""
        if poses:
            with self._map.transaction():
                tracks = apply_pose_corrections(poses, self._map, self._change_detector)
                self._update_objects(tracks)

    def change_frame(self, frame: str, shift: Pose) -> None:
        """Move the whole map into a fixed frame in which the present one has the pose `shift`."""
        with self._map.transaction():
            self._map.set_properties(frame=frame)
            self._update_objects(move_whole_map(shift, self._map))

    def apply_label_check(self, check: LabelCheck) -> None:
        track = check.track
        with self._map.transaction():
            for sighting, scores in zip(track.sightings, check.scores, strict=True):
                if sighting.classifier_scores is None or sighting.has_provisional_scores:
                    sighting.classifier_scores = scores
                    sighting.has_provisional_scores = check.is_provisional and scores is not None
            track.history.inspection = check.inspection
            track.history.has_provisional_inspection = check.is_provisional
            self._update_objects([track])
            # A segment is gone if an object beside it has just taken its surface.
            item = self._map.objects.get(track.object_id)
            if item and not (item.is_named or check.is_provisional) and _shows_person(track):
                self._map.remove_track(track)

    def sweep(self, tile: Tile, must_stop: Callable[[], bool]) -> bool:
        """Remake the tile's segments. Return False, with no change, if `must_stop` came true."""
        return sweep_tile(tile, self._map, self._objects, must_stop)

    def set_camera_pose(self, pose: Pose) -> None:
        with self._map.transaction():
            self._map.set_properties(camera_pose=pose)

    def _add_keyframe(self, observation: Observation) -> int:
        scene_map, view = self._map, observation.view
        scene_map.set_properties(frame=observation.fixed_frame, camera_pose=view.pose)
        latest = scene_map.keyframes.views.get(scene_map.keyframes.latest_id)
        if not (latest and -_MAX_DISORDER_NS < view.stamp_ns - latest.stamp_ns < _VISIT_GAP_NS):
            scene_map.set_properties(visit_start_ns=view.stamp_ns)
        keyframe_id = scene_map.keyframes.add(observation)
        if scene_map.keyframes.has_enough_depth(keyframe_id):
            scene_map.count_searched_keyframe(
                observation.searched_labels, observation.glimpsed_labels
            )
        return keyframe_id

    def _update_floor(self) -> None:
        scene_map, keyframes = self._map, self._map.keyframes
        corrections = floor_corrections(keyframes, scene_map.properties.floor_z_m)
        tracks = []
        for keyframe_id, floor_z_m in corrections.items():
            keyframes.set_floor(keyframe_id, floor_z_m)
            tracks += scene_map.tracks.seen_in(keyframe_id)
        scene_map.set_properties(floor_z_m=current_floor_z_m(keyframes))
        self._update_objects(dict.fromkeys(tracks))

    def _update_objects(self, changed: Iterable[Track]) -> None:
        tracks = list(changed)
        if not tracks:
            return
        for track in tracks:
            self._retention.trim_sightings(track)
        self._objects.update(tracks)
        # A missing object and a new one that match each other are one object that has moved.
        self._objects.update(match_moved_objects(tracks, self._map, self._change_detector))
        self._retention.remove_missing_candidates(self._map.tracks.missing())


def _shows_person(track: Track) -> bool:
    """Return whether the judge takes the track for a person, or the classifier is sure of that."""
    if track.judgement and track.judgement.label == PERSON:
        return True
    return mean_log_odds(Evidence.of(track).classifier_scores).get(PERSON, 0) > 0
