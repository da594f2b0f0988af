"""Pairing colour with depth and giving each pair its pose."""

from collections import Counter, deque
from collections.abc import Iterator

from s_agent_ros.geometry.arrays import Floats, Pixels
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.frame import NS_PER_S, Capture, EncodedImage, frame_name
from s_agent_ros.sensors.odometry import Trail
from s_agent_ros.sensors.transforms import TransformBuffer

NO_DEPTH = "no depth image near its stamp"
NO_CALIBRATION = "no CameraInfo"
STALE_STAMP = "its stamp is no later than the image before"
NO_POSE = "no pose in TF at its stamp"

_MAX_WAITING_IMAGES = 300
_CLOCK_RESET_NS = NS_PER_S


class FrameAssembler:
    """Holds each colour image until its depth and pose are known, or it has waited too long.

    Waiting is measured in image stamps, so a bag gives the same frames at any playback speed.
    """

    def __init__(self, config: InputConfig) -> None:
        self.transforms = TransformBuffer(config.max_tf_gap_s)
        self.trail = Trail(self.transforms, config.path_frame)
        self.intrinsics: Intrinsics | None = None
        self.intrinsics_frame = ""
        """The camera that `intrinsics` say they describe, where that should be checked."""
        self.fixed_frame = frame_name(config.fixed_frame)
        self.drops: Counter[str] = Counter()
        """Dropped frames by reason."""
        self._wait_ns = config.pose_wait_s * NS_PER_S
        self._max_pair_gap_ns = config.max_pair_gap_s * NS_PER_S
        self._last_color_ns: int | None = None
        self._colors: deque[EncodedImage[Pixels]] = deque()
        self._depths: deque[EncodedImage[Floats]] = deque(maxlen=_MAX_WAITING_IMAGES)

    def add_color(self, image: EncodedImage[Pixels]) -> None:
        step_ns = 1 if self._last_color_ns is None else image.stamp_ns - self._last_color_ns
        if step_ns < -_CLOCK_RESET_NS:
            self._rewind(image.stamp_ns)
        elif step_ns <= 0:
            self.drops[STALE_STAMP] += 1
            return
        self._last_color_ns = image.stamp_ns
        self._colors.append(image)

    def add_depth(self, image: EncodedImage[Floats]) -> None:
        # The distance in time counts both ways, since a looping bag jumps back.
        while self._depths and not self._is_recent(self._depths[0].stamp_ns, image.stamp_ns):
            self._depths.popleft()
        self._depths.append(image)

    def take(self, *, stream_ended: bool = False) -> Iterator[Capture]:
        """The captures that are complete, in order."""
        while self._colors:
            color = self._colors[0]
            is_due = (
                stream_ended
                or len(self._colors) > _MAX_WAITING_IMAGES
                or abs(self._colors[-1].stamp_ns - color.stamp_ns) > self._wait_ns
            )
            outcome = self._assemble(color, is_due)
            if isinstance(outcome, str) and not is_due:
                return
            self._colors.popleft()
            if isinstance(outcome, str):
                self.drops[outcome] += 1
            else:
                yield outcome

    def _rewind(self, now_ns: int) -> None:
        """A bag has looped or a simulator was reset: nothing of the earlier run may be used."""
        self.drops.update(NO_POSE for _ in self._colors)
        self._colors.clear()
        fresh = [it for it in self._depths if abs(it.stamp_ns - now_ns) < _CLOCK_RESET_NS]
        self._depths = deque(fresh, maxlen=_MAX_WAITING_IMAGES)
        self.transforms.rewind(now_ns)

    def _is_recent(self, depth_ns: int, newest_ns: int) -> bool:
        """Whether a colour image that is waiting, or may yet come, could pair with this depth."""
        if self._colors and abs(depth_ns - self._colors[0].stamp_ns) <= self._wait_ns * 2:
            return True
        return abs(newest_ns - depth_ns) <= self._wait_ns + self._max_pair_gap_ns

    def _assemble(self, color: EncodedImage[Pixels], is_due: bool) -> Capture | str:
        """The capture, or what it lacks."""
        depth = self._nearest_depth(color.stamp_ns, is_due)
        if depth is None:
            return NO_DEPTH
        if self.intrinsics is None:
            return NO_CALIBRATION
        if self.intrinsics_frame not in ("", color.frame_id):
            return (
                f"CameraInfo is for the frame '{self.intrinsics_frame}', not '{color.frame_id}'; "
                "name the right one in input.camera_info_topic"
            )
        if not self.fixed_frame:
            self._choose_fixed_frame(color.frame_id, is_due)
        pose = self.transforms.lookup(self.fixed_frame, color.frame_id, color.stamp_ns)
        if pose is None or not self.fixed_frame:
            return NO_POSE
        odometry = self.trail.follow(self.fixed_frame, color.frame_id, color.stamp_ns, pose)
        return Capture(color, depth, self.intrinsics, self.fixed_frame, pose, odometry)

    def _nearest_depth(self, color_ns: int, is_due: bool) -> EncodedImage[Floats] | None:
        a_nearer_one_may_come = not self._depths or self._depths[-1].stamp_ns < color_ns
        if not self._depths or (a_nearer_one_may_come and not is_due):
            return None
        nearest = min(self._depths, key=lambda depth: abs(depth.stamp_ns - color_ns))
        return nearest if abs(nearest.stamp_ns - color_ns) <= self._max_pair_gap_ns else None

    def _choose_fixed_frame(self, camera_frame: str, is_due: bool) -> None:
        candidate = self.transforms.fixed_frame_of(camera_frame)
        # Any other root may only be the part of the tree that has arrived so far.
        if candidate == "map" or (candidate and is_due):
            self.fixed_frame = candidate
