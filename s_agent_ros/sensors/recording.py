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
Progress = Callable[[str, int, int], None]
"""Takes a stage's name, how much of it is done and how much there is."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


class Recording(ABC):
    """A stream of frames from disk. Opening one checks what can be checked without reading it."""

    usual_counts_per_m = MILLIMETRES_PER_M

    def __init__(self, path: Path, fixed_frame: str, image_count: int, drops: DropCounts) -> None:
        self.path = path
        self.fixed_frame = fixed_frame
        self.image_count = image_count
        self.drops = drops
        self.provenance = Provenance()
        """Where poses and scale come from. It is final once the first capture has been read."""

    @property
    def warnings(self) -> list[str]:
        """What could not be read so far."""
        return []

    def usable_frames(self) -> Iterator[Frame]:
        """Decode every capture. Those that cannot be decoded are counted in `drops`."""
        frames = map(self._decoded, NeighbourBuffer().with_neighbours(self.captures()))
        return filter(None, frames)

    def frames(self) -> Iterator[Frame]:
        """Yield the usable frames, or raise InputError if there are none."""
        return filter(None, map(self._decoded, self.from_first_usable_capture()))

    def from_first_usable_capture(self) -> Iterator[Capture]:
        """Yield the captures with their neighbours, or raise InputError if none can be decoded."""
        captures = NeighbourBuffer().with_neighbours(self.captures())
        for capture in captures:
            if self._decoded(capture):
                yield capture
                yield from captures
                return
        causes = "; ".join(f"{reason} ({count})" for reason, count in self.drops.most_common())
        raise InputError(
            f"No frame of {self.path} is usable: {causes or 'it has no images'}. "
            "`s-agent doctor` tells more."
        )

    def take_revisions(self, *, has_ended: bool = False) -> list[Revision]:
        """Return SLAM's corrections to earlier poses that were read since the last call."""
        return []

    @abstractmethod
    def captures(self) -> Iterator[Capture]:
        """Yield the captures in order. A recording can be read only once."""

    def _decoded(self, capture: Capture) -> Frame | None:
        try:
            return capture.decode()
        except InputError as error:
            self.drops.add(error)
            return None


class AssembledRecording(Recording):
    """A recording whose colour, depth and poses are separate streams that must be paired."""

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
