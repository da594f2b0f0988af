"""Turning the map's changes into the read-only `Scene` that questions use."""

from collections.abc import Iterable
from dataclasses import replace

from s_agent_ros.memory.map_changes import MapChanges
from s_agent_ros.memory.properties import MapProperties
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene.storeys import storey_floors_m
from s_agent_ros.perception.observation import View


class Snapshots:
    """Subscribe `update` to a map. Any thread may then read `latest`, without a lock."""

    def __init__(self) -> None:
        self.latest = Scene()
        self._objects: dict[str, SceneObject] = {}
        self._views: dict[int, View] = {}

    def update(self, changes: MapChanges) -> None:
        scene = self.latest
        if changes.properties:
            scene = with_properties(scene, changes.properties)

        for keyframe_id, view in changes.keyframes.items():
            if view:
                self._views[keyframe_id] = view
            else:
                self._views.pop(keyframe_id, None)
        if self._views:
            latest_id = next(reversed(self._views))
            scene = with_keyframes(scene, len(self._views), latest_id, self._views[latest_id])
        if changes.keyframes:
            scene = with_floors(scene, (view.floor_z_m for view in self._views.values()))

        for object_id, entry in changes.objects.items():
            if entry and entry.is_listed:
                self._objects[object_id] = entry.item
            else:
                self._objects.pop(object_id, None)
        # While no object changes, the new snapshot shares the old one's objects and their index.
        if changes.objects:
            scene = with_objects(scene, self._objects.values())
        self.latest = scene


def with_properties(scene: Scene, properties: MapProperties) -> Scene:
    shared = {name: value for name, value in vars(properties).items() if name in vars(scene)}
    return replace(scene, correction_count=properties.correction_count, **shared)


def with_keyframes(scene: Scene, count: int, latest_id: int, latest: View) -> Scene:
    # A map of format 4 has stored no newest stamp.
    newest_ns = max(latest.stamp_ns, scene.newest_ns)
    return replace(
        scene,
        keyframe_count=count,
        keyframes_taken=latest_id,
        latest_ns=newest_ns,
        newest_ns=newest_ns,
        depth_source=latest.depth_source,
    )


def with_floors(scene: Scene, floors_m: Iterable[float | None]) -> Scene:
    return replace(scene, keyframe_floors_m=storey_floors_m(floors_m))


def with_objects(scene: Scene, objects: Iterable[SceneObject]) -> Scene:
    # Unknown objects come last. Sorting ids by length first puts chair_2 before chair_10.
    ordered = sorted(
        objects,
        key=lambda item: (item.is_unknown, item.class_name, len(item.object_id), item.object_id),
    )
    return replace(scene, objects=tuple(ordered))
