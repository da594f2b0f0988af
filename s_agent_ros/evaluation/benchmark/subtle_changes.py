"""Changes that leave no place empty: furniture that slides, and a flat thing that comes or goes."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import shapely

from s_agent_ros.evaluation.benchmark.arranger import Arranger, NoSpaceError, moved
from s_agent_ros.evaluation.benchmark.object_mix import Group, object_mix
from s_agent_ros.evaluation.room_layout import Furniture
from s_agent_ros.geometry.pose import Pose

# A piece slides by at least this, but by no more than this share of its width.
_MIN_SLIDE_M = 0.35
_MAX_SLIDE_SHARE = 0.6
_SLIDES_TRIED = 20
_SLIDE_GAP_M = 0.03
_SUPPORT_CLASSES = "table", "desk", "cabinet"


def slide_a_piece(room: Arranger, earlier: Sequence[Furniture], avoided: shapely.Geometry) -> None:
    """Slide the widest bare piece that has room sideways, so that it still covers its old place."""
    support_ids = {piece.stands_on for piece in (*earlier, *room.furniture)}
    bare = [
        piece
        for piece in room.furniture
        if piece in earlier and piece.stands_on is None and piece.object_id not in support_ids
    ]
    for piece in sorted(bare, key=lambda piece: -room.box(piece).extent[1]):
        box = room.box(piece)
        max_slide_m = _MAX_SLIDE_SHARE * box.extent[1]
        if max_slide_m < _MIN_SLIDE_M:
            return
        others = [other for other in (*earlier, *room.furniture) if other != piece]
        taken = shapely.union_all([avoided, *(room.box(other).footprint for other in others)])
        slides_m = room.random.uniform(_MIN_SLIDE_M, max_slide_m, _SLIDES_TRIED)
        for slide_m in slides_m * room.random.choice([-1, 1], _SLIDES_TRIED):
            slid = moved(piece, Pose(slide_m * box.pose.rotation[:, 1]))
            outline = room.box(slid).footprint
            is_free = not outline.union(box.footprint).dwithin(taken, _SLIDE_GAP_M)
            if is_free and room.is_in_room(outline):
                room.furniture[room.furniture.index(piece)] = slid
                return


def change_a_flat_thing(
    room: Arranger, earlier: Sequence[Furniture], avoided: shapely.Geometry
) -> None:
    """Remove a flat thing that has not changed yet. If the room has none, lay one down."""
    mix = object_mix()
    in_view = [piece for piece in room.furniture if not avoided.contains(shapely.Point(piece.at_m))]
    flat = [
        piece
        for piece in in_view
        if piece in earlier and piece.model in mix.things[mix.flat].models
    ]
    if flat:
        room.furniture.remove(room.sample(flat, 1)[0])
        return
    new_piece = room.new_piece(mix.flat)
    supports = [piece for piece in in_view if piece.class_name in _SUPPORT_CLASSES]
    vacated = [room.box(piece).footprint for piece in earlier if piece not in room.furniture]
    for support in room.sample(supports, len(supports)):
        with suppress(NoSpaceError):
            placed = room.on_top(new_piece, support)
            if not np.any(shapely.intersects(room.box(placed).footprint, vacated)):
                room.furniture.append(placed)
                return
    with suppress(NoSpaceError):
        room.add_group(Group(thing=mix.flat))
