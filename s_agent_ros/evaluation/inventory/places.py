"""Pairing inventory files with maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.inventory.labels import Inventory
from s_agent_ros.evaluation.map_copies import map_in_folder


@dataclass(frozen=True)
class Place:
    """An inventory, and the map or object list that is scored against it."""

    name: str
    inventory: Inventory
    map_path: Path


def read_places(inventories: Sequence[Path], maps: Sequence[Path]) -> list[Place]:
    """`maps` has a map for each inventory in turn, or one folder with a map for each place."""
    names = [_place_name(path) for path in inventories]
    if len(maps) == 1 and maps[0].is_dir():
        maps = [map_in_folder(maps[0], name) for name in names]
    if len(maps) != len(inventories):
        raise InputError("Give one --map for each inventory, or one folder of maps.")
    places: dict[str, Place] = {}
    for name, inventory, map_path in zip(names, inventories, maps, strict=True):
        if not map_path.is_file():
            raise InputError(f"There is no map at {map_path}.")
        # Several maps of one place, such as those of two settings, get columns of their own.
        unique_name, number = name, 1
        while unique_name in places:
            number += 1
            unique_name = f"{name}_{number}"
        places[unique_name] = Place(unique_name, Inventory.read(inventory), map_path)
    return list(places.values())


def _place_name(path: Path) -> str:
    """Both `lounge.json` and `lounge/inventory.json` list the place 'lounge'."""
    folder_name = path.resolve().parent.name
    return folder_name if path.stem.lower() == "inventory" and folder_name else path.stem
