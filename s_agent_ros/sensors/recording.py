"""What every kind of recording offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.camera import Intrinsics
from s_agent_ros.provenance import Provenance
from s_agent_ros.sensors.assembler import FrameAssembler
from s_agent_ros.sensors.calibration import Calibration, check_intrinsics
from s_agent_ros.sensors.capture import Capture
from s_agent_ros.sensors.codecs.images import MILLIMETRES_PER_M
from s_agent_ros.sensors.drops import DropCounts
from s_agent_ros.sensors.frame import Frame
from s_agent_ros.sensors.neighbours import NeighbourBuffer
from s_agent_ros.sensors.tf.odometry import Revision

Pinhole = tuple[float, float, float, float]
"""fx, fy, cx and cy in pixels."""
Wanted = Callable[[Capture], bool]
Progress = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done and how much there is."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def _all(capture: Capture) -> bool:
    return True


class Recording(ABC):
    """A stream of frames from disk. Opening one checks what can be checked without reading it."""

    usual_counts_per_m = MILLIMETRES_PER_M

    def __init__(self, path: Path, fixed_frame: str, image_count: int, drops: DropCounts) -> None:
        self.path = path
        self.fixed_frame = fixed_frame
        self.image_count = image_count
        self.drops = drops
        self.provenance = Provenance()
        """Settled by the time of the first frame."""

    @property
    def warnings(self) -> list[str]:
        """What could not be read, as far as `frames` has come."""
        return []

    def usable_frames(self, is_wanted: Wanted = _all) -> Iterator[Frame]:
        """Each once. The unusable are counted in `drops`, and the unwanted are not decoded."""
        for capture in filter(is_wanted, NeighbourBuffer().around(self.captures())):
            try:
                frame = capture.decode()
            except InputError as error:
                self.drops.note(error)
            else:
                yield frame

    def frames(self, is_wanted: Wanted = _all) -> Iterator[Frame]:
        """The usable frames, where none at all is an error."""
        any_usable = False
        for frame in self.usable_frames(is_wanted):
            any_usable = True
            yield frame
        if not any_usable:
            causes = "; ".join(f"{reason} ({count})" for reason, count in self.drops.most_common())
            raise InputError(
                f"No frame of {self.path} is usable: {causes or 'it has no images'}. "
                "`s-agent doctor` tells more."
            )

    def take_revisions(self, *, has_ended: bool = False) -> list[Revision]:
        """What SLAM has said about earlier poses, as far as `frames` has read."""
        return []

    @abstractmethod
    def captures(self) -> Iterator[Capture]:
        """In order. A recording is read once."""


class AssembledRecording(Recording):
    """Of colour, depth and poses that were recorded apart."""

    def __init__(self, path: Path, assembler: FrameAssembler, image_count: int) -> None:
        super().__init__(path, assembler.fixed_frame, image_count, assembler.drops)
        self.has_depth = assembler.has_depth
        self._assembler = assembler

    def take_revisions(self, *, has_ended: bool = False) -> list[Revision]:
        return self._assembler.odometry_log.take_revisions(camera_is_silent=has_ended)

    def captures(self) -> Iterator[Capture]:
        for _ in self._feed_assembler():
            yield from self._assembler.take()
        yield from self._assembler.take(stream_ended=True)

    @abstractmethod
    def _feed_assembler(self) -> Iterator[object]:
        """Hand the recording to the assembler in order, pausing after each item."""


def given_calibration(
    pinhole: Pinhole, width: int, height: int, origin: str = "--intrinsics"
) -> Calibration:
    intrinsics = Intrinsics(*pinhole, width, height)
    check_intrinsics(intrinsics, origin)
    if not (0 < intrinsics.cx < width and 0 < intrinsics.cy < height):
        raise InputError(
            f"{origin} puts the optical centre at ({intrinsics.cx}, {intrinsics.cy}), "
            f"outside the {width} x {height} image. The order is FX FY CX CY, in pixels."
        )
    return Calibration(intrinsics, origin=origin)
