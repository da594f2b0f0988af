"""Leaving people, and what they wear or carry, out of an observation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.perception.observation import Sighting

PERSON = "person"

_ON_A_PERSON = 0.6


def without_people(
    sightings: Sequence[Sighting], depth_m: Floats, people: Sequence[Sighting]
) -> tuple[tuple[Sighting, ...], Floats]:
    """Their depth is blanked too, so that they leave no mark on the floor map."""
    if not people:
        return tuple(sightings), depth_m
    bodies = np.any([person.mask for person in people], axis=0)
    kept = (
        replace(it, mask=it.mask & ~bodies)
        for it in sightings
        if bodies[it.mask].mean() < _ON_A_PERSON
    )
    return tuple(kept), np.where(bodies, np.nan, depth_m)
