"""A scene's objects by name and by place, so that a question reads only those that it is about."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.geometry.box import Box
from s_agent_ros.memory.scene.objects import SceneObject

_FEW = 30


class Spheres(NamedTuple):
    """One around each of some objects."""

    centers: Floats
    radii_m: Floats
    uncertainties_m: Floats

    @classmethod
    def around(cls, objects: Sequence[SceneObject]) -> Spheres:
        extents = np.reshape([item.box.extent for item in objects], (-1, 3))
        return cls(
            np.reshape([item.box.center for item in objects], (-1, 3)),
            np.linalg.norm(extents, axis=1) / 2,
            np.array([item.uncertainty_m for item in objects]),
        )

    def gap_bounds_m(self, box: Box) -> tuple[Floats, Floats]:
        """The least and the most that each one's gap to `box` can be."""
        offsets_m = self.centers - box.center
        distances_m = np.sqrt(np.einsum("ij,ij->i", offsets_m, offsets_m))
        return distances_m - self.radii_m - np.linalg.norm(box.extent) / 2, distances_m

    def least_level_gaps_m(self, box: Box) -> Floats:
        """As seen from above."""
        distances_m = np.hypot(*(self.centers[:, :2] - box.center[:2]).T)
        return distances_m - self.radii_m - np.linalg.norm(box.extent) / 2


class ObjectIndex:
    """Each index is built when it is first needed. Lists keep the order of `objects`."""

    def __init__(self, objects: tuple[SceneObject, ...]) -> None:
        self.objects = objects
        self._inside: dict[str, set[SceneObject]] = {}

    @cached_property
    def present(self) -> tuple[SceneObject, ...]:
        return tuple(item for item in self.objects if item.is_present)

    @cached_property
    def present_by_id(self) -> dict[str, SceneObject]:
        return {item.object_id: item for item in self.present}

    @cached_property
    def present_ids(self) -> tuple[str, ...]:
        return tuple(self.present_by_id)

    @cached_property
    def missing(self) -> list[SceneObject]:
        return [item for item in self.objects if item.confirmed and not item.is_present]

    @cached_property
    def by_id(self) -> dict[str, SceneObject]:
        """By former ids too."""
        former = {name: item for item in reversed(self.objects) for name in item.former_ids}
        return former | {item.object_id: item for item in self.objects}

    @cached_property
    def by_class(self) -> dict[str, list[SceneObject]]:
        return self._grouped(lambda item: [item.class_name])

    @cached_property
    def by_alias(self) -> dict[str, list[SceneObject]]:
        return self._grouped(lambda item: item.also_called)

    @cached_property
    def by_rival(self) -> dict[str, list[SceneObject]]:
        return self._grouped(lambda item: filter(None, [item.rival_class]))

    @cached_property
    def digest(self) -> bytes:
        return hashlib.blake2b(b"".join(item.record_digest for item in self.objects)).digest()

    def in_order(self, objects: Iterable[SceneObject]) -> list[SceneObject]:
        """Each once."""
        return sorted(set(objects), key=self._numbers.__getitem__)

    def spheres(self, objects: Sequence[SceneObject]) -> Spheres:
        """They need not be of this scene."""
        if objects is self.present:
            return self._spheres_of_present
        numbers = list(map(self._numbers.get, objects)) if len(objects) > _FEW else [None]
        if None in numbers:
            return Spheres.around(objects)
        rows = np.array(numbers)
        return Spheres(*(column[rows] for column in self._spheres))

    def near(self, box: Box, reach_m: float) -> list[SceneObject]:
        """At least the present objects that are within `reach_m` of it from above."""
        is_near = self._spheres_of_present.least_level_gaps_m(box) <= reach_m
        return [self.present[number] for number in np.flatnonzero(is_near)]

    def inside_their_like(self, class_name: str) -> set[SceneObject]:
        """The unconfirmed objects of a class whose centre is in a present one's box."""
        if class_name not in self._inside:
            self._inside[class_name] = {
                item
                for item in self.by_class[class_name]
                if not item.confirmed
                for other in self.near(item.box.center_point, 0)
                if other.class_name == class_name and other.box.contains(item.box.center)
            }
        return self._inside[class_name]

    @cached_property
    def _numbers(self) -> dict[SceneObject, int]:
        return {item: number for number, item in enumerate(self.objects)}

    @cached_property
    def _spheres(self) -> Spheres:
        return Spheres.around(self.objects)

    @cached_property
    def _spheres_of_present(self) -> Spheres:
        return self.spheres(list(self.present))

    def _grouped(
        self, keys: Callable[[SceneObject], Iterable[str]]
    ) -> dict[str, list[SceneObject]]:
        groups = defaultdict(list)
        for item in self.objects:
            for key in keys(item):
                groups[key].append(item)
        return dict(groups)
