"""The scene, and how far each thing has come up the levels while one question is answered."""

import math
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from s_agent_ros.geometry.box import Box
from s_agent_ros.geometry.observer import Observer
from s_agent_ros.geometry.pose import Pose
from s_agent_ros.memory.scene.archive import Archive
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject, keyframe_id_of
from s_agent_ros.tools.result import GapError, listed
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.vocabulary.vocabulary import Vocabulary

OBSERVER = "observer"
"""Stands for the asker wherever a tool takes an object id."""
CLOCK = "the clock"
"""Among what was consulted, the time of the latest view."""


class NoObserverError(GapError):
    def __init__(self) -> None:
        super().__init__("The observer has not been placed.", "Call camera_pose.")


@dataclass(frozen=True)
class Standpoint:
    observer: Observer
    objects: tuple[SceneObject, ...] = ()
    """What they stand at and what they face, if objects fix that."""
    heading_uncertainty_deg: float = 0.0

    @property
    def as_object(self) -> SceneObject:
        point = Box(Pose(np.array(self.observer.stand_at)), np.zeros(3))
        uncertainty_m = self.objects[0].uncertainty_m if self.objects else 0.0
        heading = self.observer.face_toward
        return SceneObject(OBSERVER, OBSERVER, point, heading, uncertainty_m=uncertainty_m)


class Workspace:
    def __init__(
        self,
        scene: Scene,
        vocabulary: Vocabulary,
        given_observer: Observer | None = None,
        archive: Archive | None = None,
        earlier_names: Names | None = None,
    ) -> None:
        self.vocabulary = vocabulary
        self.given_observer = given_observer
        self.names = (
            earlier_names.on(scene, vocabulary) if earlier_names else Names(scene, vocabulary)
        )
        self.deadline_s = math.inf
        """On the monotonic clock."""
        self.cancelled = threading.Event()
        self.found: dict[str, SceneObject] = {}
        self.groups: dict[str, tuple[str, ...]] = {}
        """The object ids under each name that was detected."""
        self.placed_ids: set[str] = set()
        self.standpoint: Standpoint | None = None
        self.consulted: set[str] = set()
        """The names, and OBSERVER, on which an answer may depend."""
        self._archive = archive
        self._has_refitted = False
        self._placed_groups: dict[str, tuple[tuple[str, ...], tuple[SceneObject, ...]]] = {}

    @property
    def scene(self) -> Scene:
        return self.names.scene

    @property
    def has_images(self) -> bool:
        return bool(self._archive and self.scene.keyframe_count)

    @property
    def progress(self) -> tuple[object, ...]:
        """Changes whenever a call that failed might now succeed."""
        observer = self.standpoint and self.standpoint.observer
        return id(self.names), len(self.groups), len(self.placed_ids), observer

    def must_stop(self) -> bool:
        return self.cancelled.is_set() or time.monotonic() > self.deadline_s

    def adopt(self, scene: Scene) -> None:
        """Go on with a scene that a search has added to."""
        self.names = Names(scene, self.vocabulary)

    def archive(self) -> Archive:
        if not (self._archive and self.has_images):
            raise GapError("The map holds no images.", "Map the place with a camera.")
        self.consulted.add(ANY_CLASS)
        return self._archive

    def keyframe(self, view: str) -> tuple[Keyframes, int]:
        keyframes, keyframe_id = self.archive().keyframes(), keyframe_id_of(view)
        if keyframe_id not in keyframes.views:
            raise GapError(f"The map has no view {view}.", "Call keyframe for views that exist.")
        return keyframes, keyframe_id

    def surroundings(self) -> tuple[SceneObject, ...]:
        """Every confirmed object, for a tool that needs landmarks or obstacles."""
        self.consulted.add(ANY_CLASS)
        return self.scene.confirmed_objects

    def near(self, item: SceneObject, reach_m: float) -> list[SceneObject]:
        """Of the surroundings, at least those within `reach_m` of it from above."""
        self.consulted.add(ANY_CLASS)
        return self.scene.index.near(item.box, reach_m)

    def note_found(self, names: Iterable[str], objects: dict[str, SceneObject]) -> None:
        """A box that was fitted again stays."""
        is_everything = objects is self.scene.index.present_by_id
        group = self.scene.index.present_ids if is_everything else tuple(objects)
        self.groups |= dict.fromkeys(names, group)
        self.found = objects | self.found if is_everything else self.found | objects | self.found

    def place(self, object_ids: Iterable[str], refitted: Mapping[str, SceneObject]) -> None:
        self.placed_ids.update(object_ids)
        if refitted:
            self.found |= refitted
            self._has_refitted = True
            self._placed_groups.clear()

    def are_placed(self, object_ids: tuple[str, ...]) -> bool:
        """Of ids that were found."""
        return len(self.placed_ids) == len(self.found) or self.placed_ids.issuperset(object_ids)

    def placed(self, names: Iterable[str]) -> tuple[SceneObject, ...]:
        """What these ids and names stand for, provided that levels 1 and 2 have grounded it."""
        names = tuple(names)
        if len(names) != 1 or not (group := self.groups.get(first := names[0])):
            return self._placed(names)
        # A name may stand for thousands, and a question comes back to it many times.
        known = self._placed_groups.get(first)
        if not known or known[0] is not group:
            known = self._placed_groups[first] = group, self._placed_group(group)
        return known[1]

    def _placed_group(self, object_ids: tuple[str, ...]) -> tuple[SceneObject, ...]:
        if not self.are_placed(object_ids):
            return self._placed(object_ids)
        if object_ids is self.scene.index.present_ids and not self._has_refitted:
            return self.scene.index.present
        return tuple(map(self.found.__getitem__, object_ids))

    def _placed(self, names: Iterable[str]) -> tuple[SceneObject, ...]:
        object_ids = dict.fromkeys(it for name in names for it in self.groups.get(name, (name,)))
        if skipped := [it for it in object_ids if it not in self.placed_ids and it != OBSERVER]:
            raise GapError(
                f"Not yet grounded in 3D: {listed(skipped)}.", "Call detect, then metric_3d."
            )
        return tuple(
            self.observer().as_object if it == OBSERVER else self.found[it] for it in object_ids
        )

    def one(self, name: str) -> SceneObject:
        objects = self.placed([name])
        if len(objects) != 1:
            raise GapError(f"'{name}' fits {len(objects)} objects.", "Name one by its id.")
        return objects[0]

    def observer(self) -> Standpoint:
        if self.standpoint is None:
            raise NoObserverError
        return self.standpoint
