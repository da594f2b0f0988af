"""Judging from residuals whether surfaces fit, and whether another pose makes them fit better."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.poses.scans import PosedScan, Residuals

_MIN_COMPARED_SAMPLES = 100
# Surfaces have both come and gone if the rarer kind is at least this share of the other.
_MIN_MUTUAL_SHARE = 0.15
# These are shares of contradicted samples. Moved furniture and drift give shares between the two.
CLEAR_FIT_SHARE = 0.15
MISFIT_SHARE = 0.5

_RESIDUAL_SCALE_M = 0.06
# A contradiction that is only moved out of sight counts this much of one that is resolved.
_OUT_OF_SIGHT_WEIGHT = 0.5
# One choice of poses is better than another if it gains this many times what it loses.
_CLEAR_RATIO = 2.0
_MIN_CLEAR_SAMPLES = 10


class Agreement(NamedTuple):
    """Counts of the samples on which a scan and the keyframes that overlap it agree or differ."""

    confirmed: int = 0
    appeared: int = 0
    """The scan's samples that the keyframes saw through."""
    vanished: int = 0
    """The keyframes' samples that the scan sees through."""
    floor_confirmed: int = 0
    """The floor is counted apart, since it fits wherever on it the camera is."""
    floor_contradicted: int = 0

    @classmethod
    def of(cls, source: PosedScan, references: Iterable[PosedScan]) -> Agreement:
        counts = np.zeros(5, int)
        for reference in references:
            for index, first, second in ((1, source, reference), (2, reference, source)):
                residuals, is_floor = first.residuals(second), first.scan.is_floor
                counts[[0, 3]] += np.bincount(is_floor[residuals.is_confirmed], minlength=2)
                counts[[index, 4]] += np.bincount(is_floor[residuals.is_seen_through], minlength=2)
        return cls(*counts.tolist())

    @property
    def is_floor_elsewhere(self) -> bool:
        return self.floor_contradicted > max(_MIN_COMPARED_SAMPLES, 4 * self.floor_confirmed)

    @property
    def contradicted_share(self) -> float | None:
        """None if too little was compared to tell."""
        if self.is_floor_elsewhere:
            return self.floor_contradicted / (self.floor_contradicted + self.floor_confirmed)
        total = self.confirmed + self.appeared + self.vanished
        return (self.appeared + self.vanished) / total if total >= _MIN_COMPARED_SAMPLES else None

    @property
    def is_misfit(self) -> bool:
        return (self.contradicted_share or 0) >= MISFIT_SHARE

    @property
    def is_clear_fit(self) -> bool:
        return self.contradicted_share is not None and self.contradicted_share <= CLEAR_FIT_SHARE

    @property
    def may_be_one_change(self) -> bool:
        """Whether surfaces have only come or only gone, as when a door or a sofa has."""
        fewer, more = sorted((self.appeared, self.vanished))
        return not self.is_floor_elsewhere and fewer < _MIN_MUTUAL_SHARE * more


class Improvement(NamedTuple):
    """Soft counts of the samples that fit better, and that fit worse, after a change of poses."""

    gained: float = 0.0
    lost: float = 0.0

    @classmethod
    def of(cls, gains: Floats) -> Improvement:
        return cls(float(gains[gains > 0].sum()), float(-gains[gains < 0].sum()))

    @property
    def net(self) -> float:
        return self.gained - self.lost

    @property
    def is_better(self) -> bool:
        return self.gained > _CLEAR_RATIO * self.lost + _MIN_CLEAR_SAMPLES

    @property
    def is_worse(self) -> bool:
        return self.lost > _CLEAR_RATIO * self.gained + _MIN_CLEAR_SAMPLES


def sample_gains(before: Residuals, after: Residuals) -> Floats:
    """Return from -1 to 1 how much better each sample fits.

    Coming into view earns nothing, or sliding along a wall would pass for a better fit.
    """
    gains = _closeness(after) - _closeness(before)
    contradictions = before.is_seen_through.astype(float) - after.is_seen_through
    return np.where(np.isnan(gains), _OUT_OF_SIGHT_WEIGHT * contradictions, gains)


def contradiction_gains(before: Residuals, after: Residuals) -> Floats:
    """Return the same from contradictions alone, for a shift that brings other surfaces in view.

    After such a shift, furniture hides other parts of a wall, which says nothing about the fit.
    """
    resolved = before.is_seen_through.astype(float) - after.is_seen_through
    is_out_of_sight = np.isnan(before.distances_m + after.distances_m)
    return np.where(is_out_of_sight, _OUT_OF_SIGHT_WEIGHT * resolved, resolved)


def _closeness(residuals: Residuals) -> Floats:
    return np.exp(-((residuals.distances_m / _RESIDUAL_SCALE_M) ** 2))
