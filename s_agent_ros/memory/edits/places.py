"""Users' names for places: regions that they draw, and rooms that were found."""

import numpy as np
import shapely

from s_agent_ros.errors import InputError
from s_agent_ros.memory.edits.edit import Edit
from s_agent_ros.memory.scene.snapshot import Outline
from s_agent_ros.memory.scene.storeys import storey_ids
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.structure.numbering import number_structure
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class PlaceEditor:
    """Applies the edits of regions and rooms, within the caller's transaction."""

    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary) -> None:
        self._map = scene_map
        self._vocabulary = vocabulary

    def is_room_id(self, given_id: str) -> bool:
        return (
            given_id.startswith("room_")
            and given_id[5:].isdigit()
            and given_id not in self._map.objects
        )

    def number_rooms_for(self, edit: Edit) -> None:
        """Store the ids that a reader has shown, if the edit names one, in a transaction."""
        anchors = self._map.properties.anchors
        if any(self.is_room_id(each) and each not in anchors for each in edit.object_ids):
            number_structure(self._map, self._vocabulary)

    def name_room(self, room_id: str, name: str) -> str:
        """Give a room a name, which also takes that name from any other room."""
        anchors, name = self._map.properties.anchors, self._checked(name)
        if room_id not in anchors:
            raise InputError(f"The map has no room '{room_id}'. `s-agent rooms` lists the ids.")
        renamed = {
            key: anchor._replace(name="") if anchor.name == name else anchor
            for key, anchor in anchors.items()
        }
        self._map.set_properties(anchors=renamed | {room_id: anchors[room_id]._replace(name=name)})
        return f"{room_id} is now called '{name}'."

    def edit_region(self, edit: Edit) -> str:
        if edit.action == "delete-region":
            return self._delete(edit.name.removeprefix("the "))
        scene, name, outline = (
            self._map.snapshot(),
            self._checked(edit.name),
            _outline(edit.corners),
        )
        area = shapely.Polygon(outline).area
        text = f"The region '{name}' covers {area:.1f} {scene.provenance.unit}²"
        floors_m = {key: z_m for key, z_m in scene.region_floors_m.items() if key != name}
        ids = storey_ids(scene.floors_m, scene.anchors)
        if edit.object_ids and edit.object_ids[0] not in ids:
            known = ", ".join(ids) or "none"
            raise InputError(f"The map has no '{edit.object_ids[0]}'. Its storeys: {known}.")
        if ids:
            index = (
                ids.index(edit.object_ids[0])
                if edit.object_ids
                else scene.lowest_storey_in(outline)
            )
            floors_m[name] = scene.floors_m[index]
            text += f" of {ids[index]}" * (len(ids) > 1)
        self._map.set_properties(regions={**scene.regions, name: outline}, region_floors_m=floors_m)
        return f"{text}."

    def _delete(self, name: str) -> str:
        """Delete a region, or take a name from a room."""
        properties = self._map.properties
        names = [
            *properties.regions,
            *(each.name for each in properties.anchors.values() if each.name),
        ]
        if name not in names:
            known = ", ".join(names) or "none"
            raise InputError(f"The map has no region '{name}'. Its regions: {known}.")
        self._map.set_properties(
            regions={key: value for key, value in properties.regions.items() if key != name},
            region_floors_m={
                key: z for key, z in properties.region_floors_m.items() if key != name
            },
            anchors={
                key: anchor._replace(name="") if anchor.name == name else anchor
                for key, anchor in properties.anchors.items()
            },
        )
        return f"Deleted the region '{name}'."

    def _checked(self, name: str) -> str:
        name = name.removeprefix("the ")
        if self._vocabulary.class_typed_as(name) in self._vocabulary.things:
            raise InputError(f"'{name}' names a class of objects. Try '{name} area'.")
        return name


def _outline(numbers: tuple[float, ...]) -> Outline:
    corners = np.reshape(numbers, (-1, 2))
    polygon = (
        shapely.MultiPoint(corners).envelope if len(corners) == 2 else shapely.Polygon(corners)
    )
    if not (polygon.is_valid and polygon.area):
        raise InputError("Those corners enclose no area, or their outline crosses itself.")
    return tuple(polygon.exterior.coords[:-1])
