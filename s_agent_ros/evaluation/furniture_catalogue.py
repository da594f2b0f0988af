"""The models of Debian's `sweethome3d-furniture`: their real sizes, creators and licences."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.arrays import Floats

DEBIAN_FURNITURE_DIR = Path("/usr/share/sweethome3d/furniture")


@dataclass(frozen=True)
class Licence:
    """The licence of a furniture library."""

    name: str
    url: str


_CC0 = Licence("CC0 1.0", "https://creativecommons.org/publicdomain/zero/1.0/")
_CC_BY = Licence("CC BY 3.0", "https://creativecommons.org/licenses/by/3.0/")
_CC_BY_US = Licence("CC BY 3.0 US", "https://creativecommons.org/licenses/by/3.0/us/")

# Only libraries whose licence is known are read, so a recording can always be credited and shared.
_LIBRARY_LICENCES = {
    "BlendSwap-CC-0.sh3f": _CC0,
    "BlendSwap-CC-BY.sh3f": _CC_BY,
    "KatorLegaz.sh3f": _CC_BY_US,
    "Reallusion.sh3f": _CC_BY_US,
    "Scopia.sh3f": _CC_BY,
}

# Sweet Home 3D has y up and the front towards +z.
_SWEET_HOME_TO_BODY_AXES = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])
_NUMBERED_PROPERTY = re.compile(r"^(\w+)#(\d+)=(.*?)\s*$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class FurnitureModel:
    """One model in the catalogue, and where to find its mesh."""

    model_id: str
    name: str
    creator: str
    licence: Licence
    extent_m: Floats
    """The size from front to back, from side to side, and from bottom to top."""
    surface_height_m: float
    """The height at which other objects rest, such as a sofa's seat or a table's top."""
    library: Path
    mesh_member: str
    """The mesh file's name in the `library` archive."""
    mesh_rotation: Floats
    """The rotation that turns the mesh file's axes into x forward, y left, z up."""


def read_catalogue(furniture_dir: Path = DEBIAN_FURNITURE_DIR) -> dict[str, FurnitureModel]:
    """Return every model in the folder, by catalogue id."""
    catalogue = {
        model.model_id: model
        for file_name, licence in _LIBRARY_LICENCES.items()
        if (furniture_dir / file_name).is_file()
        for model in _read_library(furniture_dir / file_name, licence)
    }
    if not catalogue:
        raise InputError(
            f"No furniture libraries in {furniture_dir}: install the Debian package "
            "sweethome3d-furniture."
        )
    return catalogue


def _read_library(library: Path, licence: Licence) -> Iterator[FurnitureModel]:
    with ZipFile(library) as archive:
        properties = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in _NUMBERED_PROPERTY.findall(properties):
        entries[number][key] = value

    for entry in entries.values():
        extent_m = np.array([float(entry[side]) for side in ("depth", "width", "height")]) / 100
        # The key is absent if the surface is the model's top, and negative if there is no surface.
        surface_height_m = float(entry.get("dropOnTopElevation", -1)) / 100
        rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), dtype=float)
        yield FurnitureModel(
            model_id=entry["id"],
            name=entry["name"],
            creator=entry["creator"],
            licence=licence,
            extent_m=extent_m,
            surface_height_m=surface_height_m if surface_height_m > 0 else float(extent_m[2]),
            library=library,
            mesh_member=entry["model"].lstrip("/"),
            mesh_rotation=_SWEET_HOME_TO_BODY_AXES @ rotation.reshape(3, 3),
        )
