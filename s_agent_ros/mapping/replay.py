"""Mapping a recording in one process: what the two nodes do together on a robot."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from s_agent_ros.doctor.examination import view_check
from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.mapper import Mapper
from s_agent_ros.memory.poses.origin import OriginCheck
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.storage.store import SceneStore, check_writable, read_scene
from s_agent_ros.perception.keyframe_selection import KeyframeSelector
from s_agent_ros.perception.models.loading import Models, load_models
from s_agent_ros.perception.observation import Classifier, LabelScores, Observation
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.frame import NS_PER_S, Frame
from s_agent_ros.sensors.recording import Progress, Recording, no_progress
from s_agent_ros.sensors.tf.odometry import Revision
from s_agent_ros.settings import Settings
from s_agent_ros.support.read_ahead import read_ahead
from s_agent_ros.support.stages import stage
from s_agent_ros.tools.wording.times import FIRST_DATE_NS, time_text

_log = logging.getLogger(__name__)

_SAME_OUTING_NS = 3600 * NS_PER_S
_KEYFRAMES_AHEAD, _CROP_LANES = 6, 3


@dataclass(frozen=True)
class ReplaySummary:
    frame_count: int
    keyframe_count: int
    drops: dict[str, int]
    scene: Scene
    median_depth_m: float
    warnings: tuple[str, ...]
    """What could not be read, had to be assumed or does not add up, each with its remedy."""


def replay(
    recording: Recording,
    map_path: Path,
    settings: Settings,
    models: Models | None = None,
    progress: Progress = no_progress,
) -> ReplaySummary:
    """Add `recording` to the map. The map is not touched until the input and models are good."""
    vocabulary = settings.vocabulary()
    earlier = read_scene(map_path) if map_path.exists() and map_path.stat().st_size else Scene()
    _check_origin(recording, earlier, map_path)
    check_writable(map_path, recording.fixed_frame, str(recording.path))
    reader = _KeyframeReader(recording, settings)
    _check_order(reader.first_frame.stamp_ns, recording.path, earlier)
    models = models or load_models(settings.models, vocabulary)
    perceiver = models.perceiver(vocabulary, settings.detection)
    batch_size = settings.models.batch_size

    with ExitStack() as running:
        store = running.enter_context(closing(SceneStore(map_path)))
        if recording.provenance.poses != "given":
            with store.transaction():
                store.set_frame(recording.fixed_frame)
                store.set_provenance(recording.provenance)
        mapper, origin = Mapper(store, vocabulary, settings.memory), OriginCheck(store)
        running.enter_context(models.share_cores())
        # While one batch is in the detector, the next one gathers.
        lanes = ThreadPoolExecutor(2 * batch_size)
        running.callback(lanes.shutdown, cancel_futures=True)
        classifier = running.enter_context(_crop_by_crop(models.classifier, batch_size))

        def add(observations: list[Observation]) -> None:
            for observation in observations:
                mapper.add(observation)
                mapper.check_labels(classifier)

        begun = (
            (lanes.submit(perceiver.examine, perceiver.lift(frame)), revisions)
            for frame, revisions in reader.keyframes()
        )
        keyframes = running.enter_context(read_ahead(begun, _KEYFRAMES_AHEAD + 2 * batch_size))
        running.callback(reader.stop)
        keyframe_count = 0
        for observation, revisions in keyframes:
            keyframe_count += 1
            add(origin.admit(observation.result()))
            for revision in revisions:
                mapper.revise(revision)
            progress("Mapping", reader.images_read, recording.image_count)
        progress("Mapping", recording.image_count, recording.image_count)
        add(origin.release())
        mapper.move_camera(reader.latest_pose)
        for revision in recording.take_revisions(has_ended=True):
            mapper.revise(revision)

        checked_count = 0
        while unchecked := mapper.unchecked_tracks(camera_at_rest=True):
            mapper.check_label(unchecked[0], classifier)
            checked_count += 1
            progress("Checking labels", checked_count, checked_count + len(unchecked) - 1)
        doubts = [str(it) for it in reader.views.findings() if it.level != "ok"]
        if not reader.first_frame.has_sensor_depth:
            doubts += _doubts_on_triangulation(store.keyframes, keyframe_count)
        return ReplaySummary(
            reader.frame_count,
            keyframe_count,
            dict(recording.drops),
            store.scene(),
            reader.views.median_depth_m,
            (*recording.warnings, *doubts),
        )


class _KeyframeReader:
    """It refuses a recording with no usable frame at once."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self.views = view_check(settings, recording.usual_counts_per_m)
        self.frame_count = 0
        self.latest_pose = Pose()
        self._recording = recording
        self._is_stopped = False
        self._selector = KeyframeSelector(settings.keyframes)
        self._frames = recording.frames(self._is_wanted)
        self.first_frame = next(self._frames)

    @property
    def images_read(self) -> int:
        return self.frame_count + self._recording.drops.snapshot().total()

    def keyframes(self) -> Iterator[tuple[Frame, list[Revision]]]:
        """Each with what SLAM had said by then, so that reading ahead changes no map."""
        for frame in chain([self.first_frame], self._frames):
            self.frame_count += 1
            self.views.add(frame)
            if self._selector.accepts(frame):
                yield frame, self._recording.take_revisions()

    def stop(self) -> None:
        """From another thread. The next keyframe of a parked robot may be an hour of bag away."""
        self._is_stopped = True

    def _is_wanted(self, capture: Capture) -> bool:
        if self._is_stopped:
            raise CancelledError
        self.latest_pose = capture.pose
        is_wanted = self._selector.is_worth_decoding(capture.color.stamp_ns, capture.pose)
        self.frame_count += not is_wanted
        return is_wanted


@contextmanager
def _crop_by_crop(classifier: Classifier, batch_size: int) -> Iterator[Classifier]:
    """Fusion waits for a label check, so on a CPU its crops go side by side."""
    timed = stage("label check")(classifier)

    def classify(crops: Sequence[Pixels], phrases: Sequence[str] = ()) -> list[LabelScores]:
        return list(lanes.map(lambda crop: timed([crop], phrases)[0], crops))

    with ThreadPoolExecutor(_CROP_LANES) as lanes:
        yield timed if batch_size > 1 else classify


def _doubts_on_triangulation(keyframes: Keyframes, count: int) -> Iterator[str]:
    latest = list(keyframes.views)[-count:]
    bare_count = sum(not keyframes.shows_enough(it) for it in latest)
    if bare_count > len(latest) / 2:
        yield (
            f"{bare_count} of {len(latest)} keyframes gave next to no depth. Triangulation needs "
            "texture, exact poses, and a camera that moves sideways and does not only turn."
        )


def _check_origin(recording: Recording, earlier: Scene, map_path: Path) -> None:
    if recording.provenance.poses != "given" and earlier.frame:
        raise InputError(
            f"The poses of {recording.path} are estimated from an origin of their own, so it "
            f"cannot be added to {map_path}. Delete that, or use another map file."
        )


def _check_order(start_ns: int, source: Path, earlier: Scene) -> None:
    """Whatever is mapped last is taken to be the present. A simulator's clock tells no date."""
    latest_ns = earlier.latest_ns or 0
    if FIRST_DATE_NS <= start_ns < latest_ns - _SAME_OUTING_NS:
        _log.warning(
            "%s starts at %s, before the map's latest view at %s. It will be taken for the "
            "present all the same, so replay recordings in the order in which they were made.",
            source,
            time_text(start_ns),
            time_text(latest_ns),
        )
