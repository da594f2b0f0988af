"""Checks on decoded frames: the unit of depth, the camera's axes, and agreement in 3D."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from s_agent_ros.doctor.finding import Finding
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.planes.surfaces import depth_grid
from s_agent_ros.sensors.frame import NS_PER_S, Frame
from s_agent_ros.sensors.tf.axes import OPTICAL_IN_BODY

_GRID_LONG_SIDE, _STRIDE = 120, 4
_PAIRS_KEPT, _MIN_PAIRS = 40, 3
_APART_M, _APART_DEG = 0.15, 8.0
_MAX_APART_DEG, _MAX_APART_NS = 40.0, 10 * NS_PER_S
_FIT_SHARE = 0.02
"""Of the range. With no fixed part, it favours no unit of depth over another."""
_CLEARLY_BETTER, _POOR_FIT = 0.12, 0.25
_MIN_RANGE_M, _MAX_RANGE_M = 0.15, 10.0
_MIN_DEPTH_SHARE = 0.1
_SIDEWAYS_SINE = 0.3
_MAX_NOTES = 10
_UNITS = (0.001, 0.01, 0.1, 0.2, 0.25, 0.5, 2, 4, 5, 10, 1000)
_Y_UP_Z_BACK = Pose.from_quaternion((0, 0, 0), (1, 0, 0, 0))

_Pair = tuple[DepthView, DepthView]


class _Suspect(NamedTuple):
    check: str
    cause: str
    fix: str
    mended: Callable[[Pose], Pose]


class ViewCheck:
    """Offer it every frame. It keeps a few small ones."""

    def __init__(self, counts_per_m: float, max_range_m: float) -> None:
        self._notes: tuple[str, ...] = ()
        self._counts_per_m = counts_per_m
        self._max_range_m = max_range_m
        self._views: deque[DepthView] = deque(maxlen=_PAIRS_KEPT)
        self._pairs: deque[_Pair] = deque(maxlen=_PAIRS_KEPT)
        self._last_ns = 0

    def add(self, frame: Frame) -> None:
        if len(self._notes) < _MAX_NOTES:
            self._notes = tuple(dict.fromkeys(self._notes + frame.notes))
        if not frame.has_sensor_depth:
            return
        last = self._views[-1].pose if self._views else None
        turn_deg = last.angle_deg(frame.pose) if last else np.inf
        is_recent, self._last_ns = (
            abs(frame.stamp_ns - self._last_ns) < _MAX_APART_NS,
            frame.stamp_ns,
        )
        if last and is_recent and turn_deg < _APART_DEG and last.distance_m(frame.pose) < _APART_M:
            return
        view = DepthView(frame.pose, frame.intrinsics, depth_grid(frame, _GRID_LONG_SIDE))
        if is_recent and turn_deg < _MAX_APART_DEG:
            self._pairs.append((self._views[-1], view))
        self._views.append(view)

    @property
    def median_depth_m(self) -> float:
        depth_m = np.concatenate([[], *(view.depth_m.ravel() for view in self._views.copy())])
        return float(np.nanmedian(depth_m)) if np.isfinite(depth_m).any() else np.nan

    def findings(self) -> list[Finding]:
        views, pairs = self._views.copy(), self._pairs.copy()
        notes = [Finding.of_fault("assumption", note, "warning") for note in self._notes]
        if not views:
            return notes
        verdict = self._agreement(pairs)
        usual = [self._depth(views), _axes(views)]
        return [
            *notes,
            *(it for it in usual if it.check != verdict.check),
            verdict,
        ]

    def _depth(self, views: Sequence[DepthView]) -> Finding:
        share = float(np.mean([np.isfinite(view.depth_m).mean() for view in views]))
        median_m = self.median_depth_m
        text = f"The median depth is {median_m:.3g} m, and {share:.0%} of the pixels have any."
        unit = f"set input.depth_counts_per_m, now {self._counts_per_m:g}."
        if median_m > self._max_range_m:
            fix = f"If that is right, raise detection.max_range_m from {self._max_range_m:g}; else "
            return Finding("depth units", "warning", text, fix + unit)
        if median_m < _MIN_RANGE_M:
            return Finding("depth units", "warning", text, f"If things are further off, {unit}")
        if share < _MIN_DEPTH_SHARE:
            fix = "Check the sensor's range and projector. Dark and shiny things give no depth."
            return Finding("depth units", "warning", text, fix)
        return Finding("depth units", "ok", text)

    def _agreement(self, pairs: Sequence[_Pair]) -> Finding:
        if len(pairs) < _MIN_PAIRS:
            text = "Too few overlapping views from different places to compare."
            return Finding("two views", "warning", text, "Move the camera slowly, a metre or so.")
        as_given = _fit(pairs, lambda pose: pose)
        fits = {suspect: _fit(pairs, suspect.mended) for suspect in self._suspects()}
        best = max(fits, key=fits.__getitem__)
        text = f"In {len(pairs)} pairs of views, {as_given:.0%} of the points agree in 3D"
        if fits[best] > max(as_given + _CLEARLY_BETTER, _POOR_FIT):
            text += f"; {fits[best]:.0%} would if {best.cause}."
            return Finding(best.check, "error", text, best.fix)
        if as_given < _POOR_FIT:
            fix = "Check the camera's mount in TF, the odometry, and that both are on time."
            return Finding("two views", "error", f"{text}.", fix)
        return Finding("two views", "ok", f"{text}.")

    def _suspects(self) -> Iterator[_Suspect]:
        yield _Suspect(
            "camera axes",
            "the images' frame were x-forward",
            "Set input.camera_axes to x_forward.",
            lambda pose: pose @ OPTICAL_IN_BODY,
        )
        yield _Suspect(
            "camera axes",
            "the turn from x-forward to optical were made once less",
            "Set input.camera_axes to optical, or take that turn out of the camera's mount.",
            lambda pose: pose @ OPTICAL_IN_BODY.inverse(),
        )
        yield _Suspect(
            "camera axes",
            "the camera looked along its -z with y up, as in OpenGL",
            "Publish an optical frame, half a turn about x from it, as input.camera_frame.",
            lambda pose: pose @ _Y_UP_Z_BACK,
        )
        for mount in (Pose(), OPTICAL_IN_BODY):
            yield _Suspect(
                "two views",
                "the poses were inverted",
                "Publish the camera's pose in the fixed frame, and not the reverse.",
                _inverted_above(mount),
            )
        # Any path fits a little better for being shrunk to nothing, if it is wrong anyway.
        median_m = self.median_depth_m
        for unit in (it for it in _UNITS if _MIN_RANGE_M < it * median_m < _MAX_RANGE_M):
            yield _Suspect(
                "depth units",
                f"depth were {unit:g} times as far",
                f"Set input.depth_counts_per_m to {self._counts_per_m / unit:g}, unless it is the "
                "poses that are not in metres.",
                _in_unit(unit),
            )


def _inverted_above(mount: Pose) -> Callable[[Pose], Pose]:
    return lambda pose: (pose @ mount.inverse()).inverse() @ mount


def _in_unit(unit: float) -> Callable[[Pose], Pose]:
    """To shrink the path is to stretch the depth."""
    return lambda pose: pose.stretched(1 / unit)


def _fit(pairs: Sequence[_Pair], mended: Callable[[Pose], Pose]) -> float:
    """The share of each view's points at which the next view measures the same surface."""
    shares = []
    for first, second in pairs:
        relative = mended(second.pose).inverse() @ mended(first.pose)
        points = DepthView(relative, first.intrinsics, first.depth_m).sampled(_STRIDE)
        sight = DepthView(Pose(), second.intrinsics, second.depth_m).visibility(points)
        fits = np.abs(second.depth_m[sight.cells] - points[:, 2]) < _FIT_SHARE * points[:, 2]
        shares.append(np.sum(fits & sight.in_image) / max(1, len(points)))
    return float(np.mean(shares))


def _axes(views: Sequence[DepthView]) -> Finding:
    _, down, ahead = np.median([view.pose.rotation[2] for view in views], axis=0)
    pitch_deg = np.degrees(np.arcsin(ahead))
    text = f"The camera looks {abs(pitch_deg):.0f}° {'up' if ahead > 0 else 'down'}"
    if down > -_SIDEWAYS_SINE and ahead > -0.9:
        return Finding(
            "camera axes",
            "warning",
            f"{text}, and its images are not upright in the fixed frame.",
            "That is fine if it is mounted so. Otherwise give it a fixed frame with z up.",
        )
    return Finding("camera axes", "ok", f"{text}, and its images are upright.")
