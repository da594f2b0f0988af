"""What has changed between two snapshots of the map."""

from collections.abc import Iterator
from typing import NamedTuple

from s_agent_ros.geometry.arrays import Vector3
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene


class ObjectEvent(NamedTuple):
    kind: str
    """One of `Event`'s, or added, renamed, merged or removed."""
    item: SceneObject
    former_id: str = ""
    former_place: Vector3 | None = None


def events_between(before: Scene, after: Scene) -> Iterator[ObjectEvent]:
    """Of confirmed objects. A box that only grows more exact is no event."""
    known = {item.object_id: item for item in before.objects if item.confirmed}
    for item in (it for it in after.objects if it.confirmed):
        own = known.pop(item.object_id, None)
        formers = [known.pop(name) for name in item.former_ids if name in known]
        if not own and formers:
            own = formers.pop(0)
        if own is None:
            has_appeared = item.history and item.history[-1].kind == "appeared"
            yield ObjectEvent("appeared" if has_appeared else "added", item)
            continue
        if (own.object_id, own.class_name) != (item.object_id, item.class_name):
            yield ObjectEvent("renamed", item, own.object_id)
        yield from (ObjectEvent("merged", item, other.object_id) for other in formers)
        told = {(it.kind, it.stamp_ns) for earlier in (own, *formers) for it in earlier.history}
        news = [it for it in item.history if (it.kind, it.stamp_ns) not in told]
        yield from (ObjectEvent(it.kind, item, former_place=it.former_place) for it in news)
        # A loop closure may take back a disappearance, and leave no trace of it.
        if not news and item.is_present and not own.is_present:
            yield ObjectEvent("returned", item)
    yield from (ObjectEvent("removed", item) for item in known.values())
