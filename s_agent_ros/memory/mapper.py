"""Fusing Observations into Scene Memory."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.change.presence import ChangeDetector
from s_agent_ros.memory.change.relocation import follow_moves
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling import judge
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater
from s_agent_ros.memory.poses.correction import correct
from s_agent_ros.memory.poses.loop_closure import LoopClosure
from s_agent_ros.memory.storage.retention import Retention
from s_agent_ros.memory.storage.store import SceneStore
from s_agent_ros.memory.tracking.fusion import Fusion
from s_agent_ros.memory.tracking.track import Track, TrackedSighting
from s_agent_ros.perception.detection.people import PERSON
from s_agent_ros.perception.observation import Classifier, LabelScores, Observation
from s_agent_ros.sensors.frame import NS_PER_S
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.support.stages import stage
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_FIRST_CROPS = 2
_MOVED_ON_KEYFRAMES = 8
_WELL_SEEN_KEYFRAMES = 20
_NEW_VISIT_NS, _DISORDER_NS = 600 * NS_PER_S, 10 * NS_PER_S


class Mapper:
    """Each public method that writes is one transaction."""

    def __init__(self, store: SceneStore, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._store = store
        self._config = config
        self._fusion = Fusion(store)
        self._presence = ChangeDetector(store)
        self._loops = LoopClosure()
        self._retention = Retention(store, config)
        self.use_vocabulary(vocabulary)

    def use_vocabulary(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = self._store.usable(vocabulary)
        self._objects = ObjectUpdater(self._store, vocabulary, self._config)
        self._store.tracks.changed_ids.update(self._store.tracks)

    @stage("fuse")
    def add(self, observation: Observation) -> None:
        """Store the keyframe and fuse its sightings. An image that was mapped before is no news."""
        store = self._store
        store.check_frame(observation.fixed_frame, "the camera")
        if store.keyframes.has_mapped(observation):
            return
        with self._transaction():
            view = self._loops.corrected(observation.view, store.keyframes)
            keyframe_id = self._store_keyframe(replace(observation, view=view))
            self._correct(self._loops.after_view(observation.view, store.keyframes))
            sightings = [
                TrackedSighting.of(seen, keyframe_id, number, view)
                for number, seen in enumerate(observation.sightings)
            ]
            sighted = self._fusion.add(keyframe_id, sightings)
            self._save([*sighted, *self._presence.watch(keyframe_id, sighted)])
            self._save(self._retention.evict())

    def revise(self, revision: Revision) -> None:
        """Take in a corrected path, or a jump that no image has reported."""
        with self._transaction():
            self._correct(self._loops.after_revision(revision, self._store.keyframes))

    def move_camera(self, pose: Pose) -> None:
        with self._store.transaction():
            self._store.set_camera_pose(pose)

    def unchecked_tracks(self, *, camera_at_rest: bool = False) -> list[Track]:
        """The tracks that are due a second opinion, the best known first.

        Waiting until the camera has moved on spends the classifier on a thing's best views.
        """
        moved_on_from = self._store.keyframes.latest_id - _MOVED_ON_KEYFRAMES
        tracks = self._store.tracks
        due = [
            track
            for track in tracks.with_ids(tracks.changed_ids)
            if camera_at_rest
            or max(track.keyframe_ids) <= moved_on_from
            or len(track.keyframe_ids) >= _WELL_SEEN_KEYFRAMES
        ]
        unchecked = [track for track in due if self._views_to_check(track)]
        tracks.changed_ids -= {track.id for track in due if track not in unchecked}
        return sorted(unchecked, key=lambda track: -track.evidence)

    def check_labels(self, classifier: Classifier, *, camera_at_rest: bool = False) -> None:
        while unchecked := self.unchecked_tracks(camera_at_rest=camera_at_rest):
            self.check_label(unchecked[0], classifier)

    def check_label(self, track: Track, classifier: Classifier) -> None:
        sightings = self._views_to_check(track)
        opinions = self._opinions(track, sightings, classifier)
        with self._store.transaction():
            for sighting, opinion in zip(sightings, opinions, strict=False):
                sighting.classifier_scores = opinion
            self._save([track])
            item = self._store.objects[track.object_id]
            if item.class_name == PERSON and not (item.confirmed or track.edits.is_any):
                self._store.remove_track(track)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """A jump whose correction could not be stored is still news the next time."""
        loops = copy(self._loops)
        try:
            with self._store.transaction():
                yield
        except BaseException:
            self._loops = loops
            raise

    def _opinions(
        self, track: Track, sightings: list[TrackedSighting], classifier: Classifier
    ) -> list[LabelScores]:
        if not self._config.check_labels:
            return [sighting.scores for sighting in sightings]
        crops = [self._store.keyframes.crop(it.keyframe_id, it.bbox) for it in sightings]
        opinions = classifier(crops[:_FIRST_CROPS])
        if crops[_FIRST_CROPS:] and not judge.are_unanimous(track, opinions):
            opinions += classifier(crops[_FIRST_CROPS:])
        return opinions

    def _store_keyframe(self, observation: Observation) -> int:
        store, view = self._store, observation.view
        store.set_frame(observation.fixed_frame)
        store.set_camera_pose(view.pose)
        if view.floor_z_m is not None:
            store.set_floor(view.floor_z_m)
        latest = store.keyframes.views.get(store.keyframes.latest_id)
        if latest is None or not -_DISORDER_NS < view.stamp_ns - latest.stamp_ns < _NEW_VISIT_NS:
            store.start_visit(view.stamp_ns)
        keyframe_id = store.keyframes.add(observation)
        if store.keyframes.shows_enough(keyframe_id):
            store.count_search(observation.searched_labels, observation.glimpsed_labels)
        return keyframe_id

    def _correct(self, poses: Mapping[int, Pose]) -> None:
        if poses:
            self._save(correct(poses, self._store, self._presence))

    def _save(self, changed: Iterable[Track]) -> None:
        tracks = list(changed)
        if not tracks:
            return
        for track in tracks:
            self._retention.trim(track)
        self._objects.update(tracks)
        self._objects.update(follow_moves(tracks, self._store, self._presence))
        self._retention.forget_ghosts(self._store.tracks.missing())

    def _views_to_check(self, track: Track) -> list[TrackedSighting]:
        if track.edits.is_any or track.life.is_missing:
            return []
        return judge.views_to_check(track, self._store.keyframes, self._vocabulary, self._config)
