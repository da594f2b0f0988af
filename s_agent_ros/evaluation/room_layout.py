"""The description of a room to render. The floor is at z = 0, with a corner at the origin."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from s_agent_ros.support.user_files import StrictModel, read_yaml


class Furniture(StrictModel):
    """One piece of furniture and its place in the room."""

    model_config = ConfigDict(populate_by_name=True)

    object_id: str = Field(alias="id")
    class_name: str = Field(alias="class")
    model: str
    """An id in the furniture catalogue."""
    at_m: tuple[float, float]
    """The centre of the footprint."""
    heading_deg: float = 0
    """The direction of the front, anticlockwise from +x."""
    has_front: bool = True
    stands_on: str | None = None
    """The id of a piece that is listed earlier, or None for the floor."""
    scale: PositiveFloat = 1


class Waypoint(StrictModel):
    """A position and viewing direction that the camera passes through."""

    at_m: tuple[float, float]
    heading_deg: float
    """Headings are not wrapped: 350 to 370 is a short left turn, 350 to 10 a long right turn."""
    tilt_down_deg: Annotated[float, Field(gt=-90, lt=90)] = 15


class Camera(StrictModel):
    """A pinhole camera and its path through the room."""

    size_px: tuple[PositiveInt, PositiveInt] = (640, 480)
    horizontal_view_deg: Annotated[float, Field(gt=0, lt=180)] = 69
    height_m: PositiveFloat = 1.3
    rate_hz: PositiveFloat = 2
    start_s: Annotated[float, Field(ge=0, le=1e9)] = 0
    """An offset for the stamps, to make this recording later than another."""
    noise_seed: NonNegativeInt | None = None
    """Without a seed, the images and poses have no noise."""
    frame_count: PositiveInt
    waypoints: Annotated[list[Waypoint], Field(min_length=2)]
    """The camera passes the waypoints at equal intervals of time."""


class RoomLayout(StrictModel):
    """The contents of a layout file."""

    size_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    furniture: list[Furniture]
    camera: Camera

    @model_validator(mode="after")
    def _check_ids(self) -> RoomLayout:
        earlier_ids: set[str] = set()
        for piece in self.furniture:
            if piece.object_id in earlier_ids:
                raise ValueError(f"the id {piece.object_id} is used twice")
            if piece.stands_on is not None and piece.stands_on not in earlier_ids:
                raise ValueError(
                    f"{piece.object_id} stands on {piece.stands_on}, which is not listed before it"
                )
            earlier_ids.add(piece.object_id)
        return self


def read_layout(path: Path) -> RoomLayout:
    return read_yaml(path, RoomLayout)
