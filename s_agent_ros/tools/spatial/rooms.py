"""Level 3: rooms and storeys, their sizes, and which of them a thing is in."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import shapely

from s_agent_ros.geometry.arrays import point_text, segment
from s_agent_ros.memory.scene.storeys import storey_ids
from s_agent_ros.memory.scene.structure import Room
from s_agent_ros.tools import confidence
from s_agent_ros.tools.lifting.floor import floor_height, floors_m, storey_of, storeys
from s_agent_ros.tools.relations import regions
from s_agent_ros.tools.relations.regions import CURRENT_REGION, Region
from s_agent_ros.tools.result import MAX_LISTED, GapError, Result, listed
from s_agent_ros.tools.tool import PlacedId, RegionName, Tool
from s_agent_ros.tools.wording.units import Unit, Units
from s_agent_ros.tools.workspace import Workspace

Aspect = Literal[
    "list", "count", "exists", "largest", "smallest", "which", "where", "neighbours",
    "area", "width", "length", "ceiling", "storey", "storeys",
]  # fmt: skip

# Each wall of a room may be off by this much.
_WALL_ERROR_M = 0.04
# A pillar, a recess or an open side makes a room this much larger or smaller.
_AREA_ERROR_SHARE = 0.04
_CEILING_ERROR_M = 0.03
# The outlines of two rooms with nothing between them overlap by more than this.
_MIN_SHARED_M2 = 0.04
_BASIS = "Rooms are the parts of the seen space that walls and doorways divide."


class Rooms(Tool, use_attribute_docstrings=False):
    """Rooms, or those of the kind in `room`. which, storey: where a `thing` is. The sizes are of
    `room`, by default the observer's. storeys counts them.
    """

    name = "rooms"
    level = 3

    aspect: Aspect = "list"
    room: RegionName | None = None
    thing: PlacedId | None = None
    unit: Unit = "m"

    def run(self, workspace: Workspace) -> Result:
        match self.aspect:
            case "which" | "storey":
                return self._of_thing(workspace)
            case "storeys":
                return _count_storeys(workspace)
            case "list" | "count" | "exists" | "largest" | "smallest":
                return self._of_all(workspace)
        region = regions.room_named(self.room or CURRENT_REGION, workspace)
        if region.shape is None and region.room is None:
            raise GapError(
                f"No one room was found as '{region.name}'.", "Map more, or name a room."
            )
        describe = {"where": _where, "neighbours": _neighbours, "ceiling": self._ceiling}
        result = describe.get(self.aspect, self._size)(region, workspace)
        notes = [_BASIS, *workspace.archive().keyframes().damage.values()] if region.room else []
        if region.name not in (*workspace.scene.regions, region.room and region.room.room_id):
            notes.append(region.assumption)
        return replace(
            result,
            details=_details(region.room) if region.room else {},
            confidence=confidence.lowest(result.confidence, region.confidence),
            assumptions=(*notes, *result.assumptions),
        )

    def _of_thing(self, workspace: Workspace) -> Result:
        if self.thing is None:
            raise GapError(f"'{self.aspect}' needs a `thing`.", "Call again with that.")
        item = workspace.one(self.thing)
        if self.aspect == "storey":
            _, basis = floor_height(item, workspace)
            ids = storey_ids(floors_m(workspace), workspace.scene.anchors)
            index = storey_of(item, workspace)
            return Result(
                f"{item.object_id} is on {ids[index]}, which is number {index + 1} from the bottom "
                f"of the {len(ids)} that were mapped.",
                value=ids[index],
                confidence=confidence.of_objects([item]),
                objects=(item,),
                assumptions=(basis, "The building's own numbers for its storeys are not known."),
            )
        region = regions.region_at(item.box.center, workspace)
        if region is None:
            raise GapError(
                f"{item.object_id}, at {point_text(item.box.center)}, is in no named region "
                "or room.",
                "Name one with `s-agent edit region`, or map more around it.",
            )
        room, margin_m = region.room, region.margin_m(item.box.center)
        text, value = f"{item.object_id} is in the {region.name}.", region.name
        level = confidence.lowest(
            region.confidence, confidence.of_margin(margin_m, item.uncertainty_m)
        )
        if room:
            text, value = f"{item.object_id} is in {_described(room)}.", room.title or room.room_id
        if room and room.likely_kinds and not room.name:
            level = confidence.lowest(level, confidence.of_probability(max(room.kinds.values())))
        return Result(
            text,
            details={"regions": [region.name], **(_details(room) if room else {})},
            value=value,
            confidence=confidence.lowest(level, confidence.of_objects([item])),
            objects=(item,),
            assumptions=(region.assumption,),
        )

    def _of_all(self, workspace: Workspace) -> Result:
        found = self._selected(workspace)
        rooms = sorted((each.room for each in found if each.room), key=lambda room: -room.area_m2)
        if not rooms:
            labels = listed(each.room.label for each in regions.all_rooms(workspace) if each.room)
            raise GapError(
                f"No {self.room or 'room'} was found. The rooms: {labels or 'none'}.",
                "Map more. A room's kind shows only in its objects.",
            )
        areas = Units(self.unit, 2)
        texts = [
            f"{room.label}, {'' if room.is_complete else 'at least '}{areas.text(room.area_m2)}"
            for room in rooms
        ]
        text = f"{len(rooms)}: {listed(texts, separator='; ')}."
        if workspace.scene.regions:
            text += f" Named regions: {listed(workspace.scene.regions)}."
        is_complete = all(room.is_complete for room in rooms)
        of_kind = [each.confidence for each in found]
        result = Result(
            text,
            details={room.room_id: _details(room) for room in rooms[:MAX_LISTED]},
            confidence=confidence.lowest("medium" if is_complete else "low", *of_kind),
            assumptions=(
                _BASIS,
                "What lies behind a closed door, or was not seen, is not counted.",
            ),
        )
        match self.aspect:
            case "count":
                return replace(result, value=len(rooms))
            case "exists":
                level = confidence.highest(*of_kind)
                return replace(result, conclusion=f"Yes. {text}", value=True, confidence=level)
            case "largest" | "smallest":
                order = 1 if self.aspect == "largest" else -1
                first, *others = rooms[::order]
                lead_m2 = min(
                    (abs(first.area_m2 - room.area_m2) for room in others), default=np.inf
                )
                level = confidence.of_margin(lead_m2, _AREA_ERROR_SHARE * first.area_m2)
                return replace(
                    result,
                    conclusion=f"Of {len(rooms)}, the {self.aspect} is {texts[::order][0]}.",
                    value=first.title or first.room_id,
                    confidence=confidence.lowest(result.confidence, level),
                )
        return replace(result, value=[room.room_id for room in rooms])

    def _selected(self, workspace: Workspace) -> list[Region]:
        """Return all the rooms, those of a storey, or those of a name or a kind."""
        rooms = regions.all_rooms(workspace)
        if self.room and regions.is_storey_name(self.room):
            storey = regions.region_named(self.room, workspace)
            return [each for each in rooms if each.storeys[0] in storey.storeys]
        return regions.rooms_called(self.room, workspace) if self.room else rooms

    def _size(self, region: Region, workspace: Workspace) -> Result:
        room = region.room
        if room and region.clues:
            raise GapError(
                f"The {region.name} is a part of {room.label}, which has {room.area_m2:.1f} m².",
                f"Ask about {room.room_id}, or draw the part with `s-agent edit region`.",
            )
        outline = room.outline if room else region.shape
        corners = shapely.get_coordinates(shapely.oriented_envelope(outline))
        short_m, long_m = np.sort(np.linalg.norm(np.diff(corners[:3], axis=0), axis=1))
        is_whole, error = not room or room.is_complete, 2 * _WALL_ERROR_M if room else 0
        if self.aspect == "area":
            units, amount = Units(self.unit, 2), shapely.area(outline)
            error, words = _AREA_ERROR_SHARE * amount if room else 0, "The floor of {} is {}."
        elif self.aspect == "width":
            units, amount, words = (
                Units(self.unit),
                room.width_m if room else short_m,
                "{} is {} wide.",
            )
            is_whole = not room or room.has_facing_walls
        else:
            units, amount, words = Units(self.unit), long_m, "{} is {} long, from end to end."
        name = room.label if room else f"the region '{region.name}'"
        note = (
            f"{room.open_share:.0%} of its edge has no wall."
            if room
            else "That is as it was drawn."
        )
        return Result(
            words.format(name, f"{'' if is_whole else 'at least '}{units.text(amount)}"),
            value=units.value(amount),
            unit=units.symbol,
            uncertainty=units.value(error),
            confidence="high" if not room else "medium" if is_whole else "low",
            assumptions=(note,),
        )

    def _ceiling(self, region: Region, workspace: Workspace) -> Result:
        units, storey, middle = (
            Units(self.unit),
            storeys(workspace)[region.storeys[0]],
            region.middle,
        )
        room = region.room or storey.room_at(middle)
        if room is None or room.ceiling_m is None:
            name = room.label if room else region.name
            raise GapError(f"The ceiling of {name} has not been seen.", "Tilt the camera up there.")
        foot = np.append(middle, storey.floor_z_m)
        return Result(
            f"The ceiling of {room.label} is {units.text(room.ceiling_m)} above the floor.",
            value=units.value(room.ceiling_m),
            unit=units.symbol,
            uncertainty=units.value(_CEILING_ERROR_M + room.ceiling_spread_m),
            confidence="medium",
            assumptions=("That is the height of most of what was seen of it. Parts may be lower.",),
            lines=(segment(foot, np.add(foot, (0, 0, room.ceiling_m))),),
        )


def _count_storeys(workspace: Workspace) -> Result:
    heights_m = floors_m(workspace)
    if not heights_m:
        raise GapError("The floor has not been seen.", "Point the camera at the floor.")
    ids = storey_ids(heights_m, workspace.scene.anchors)
    floors = (
        f"{storey_id} at z = {round(z_m, 2) + 0:.2f} m"
        for storey_id, z_m in zip(ids, heights_m, strict=True)
    )
    return Result(
        f"{len(ids)} mapped: {listed(floors)}.",
        value=len(ids),
        confidence="medium",
        assumptions=("The building may have storeys that were not visited.",),
    )


def _where(region: Region, workspace: Workspace) -> Result:
    room, name = region.room, region.name
    clue_ids = room.clue_ids.get(name, ()) if room else ()
    clues = tuple(filter(None, map(workspace.scene.find, clue_ids)))
    middle = np.append(region.middle, region.floors_m[region.storeys[0]] if region.floors_m else 0)
    text = f"The {name} is" + (f" in {room.label}," if room and name != room.room_id else "")
    if room and name == room.room_id:
        text = f"{room.label} is"
    if len(region.floors_m) > 1:
        text += f" on {storey_ids(region.floors_m, workspace.scene.anchors)[region.storeys[0]]},"
    if clues:
        text += f" with {listed(clue_ids, 4)},"
    return Result(
        f"{text} around {point_text(middle)}.",
        value=np.round(middle, 3).tolist(),
        unit="m",
        uncertainty=round(
            float(np.sqrt(shapely.area(region.shape or (room and room.extent)))) / 2, 2
        ),
        objects=clues,
    )


def _neighbours(region: Region, workspace: Workspace) -> Result:
    storey = storeys(workspace)[region.storeys[0]]
    room = region.room or storey.room_at(region.middle)
    if room is None:
        raise GapError(f"No room was found at '{region.name}'.", "Map more there.")
    links = {}
    for other in storey.rooms:
        doorways = [
            each for each in storey.doorways if set(each.room_ids) == {room.room_id, other.room_id}
        ]
        if other is not room and doorways:
            links[other] = f"{other.label} by {listed(each.doorway_id for each in doorways)}"
        elif other is not room and other.outline.intersection(room.outline).area > _MIN_SHARED_M2:
            links[other] = f"{other.label} without a door"
    if not links:
        raise GapError(f"No way from {room.label} into another room was seen.", "Open its doors.")
    return Result(
        f"{room.label} leads to {listed(links.values(), separator='; ')}.",
        value=[other.title or other.room_id for other in links],
        confidence="medium",
        assumptions=("What lies behind a closed door is not known.",),
    )


def _described(room: Room) -> str:
    if room.name:
        return room.label
    kinds = " and ".join(
        f"a {kind} (probability {room.kinds[kind]:.2f})" for kind in room.likely_kinds
    )
    return f"{room.room_id}, {kinds or 'whose kind is not known'}"


def _details(room: Room) -> dict[str, Any]:
    return {
        "area_m2": round(room.area_m2, 1),
        "kinds": dict(room.kinds),
        "is_complete": room.is_complete,
        "views": list(room.views[:5]),
    }
