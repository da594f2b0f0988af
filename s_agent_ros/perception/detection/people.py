"""Leaving people, and what they wear or carry, out of an observation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.perception.observation import Sighting

PERSON = "person"

# A sighting with this share of its mask on a person is something worn or carried.
_ON_PERSON_SHARE = 0.6


def without_people(
    sightings: Sequence[Sighting], depth_m: Floats, people: Sequence[Sighting]
) -> tuple[tuple[Sighting, ...], Floats]:
    """Cut people out of the sightings, and out of the depth so that they are not mapped."""
    if not people:
        return tuple(sightings), depth_m
    bodies = np.any([person.mask for person in people], axis=0)
    kept = (
        replace(sighting, mask=sighting.mask & ~bodies)
        for sighting in sightings
        if bodies[sighting.mask].mean() < _ON_PERSON_SHARE
    )
    return tuple(kept), np.where(bodies, np.nan, depth_m)
