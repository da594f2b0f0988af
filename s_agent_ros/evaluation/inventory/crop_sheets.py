"""Sheets of captioned crops, which show a map's misses and false objects."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib.figure import Figure

from s_agent_ros.evaluation.inventory.false_objects import FalseObject
from s_agent_ros.evaluation.inventory.misses import Miss
from s_agent_ros.evaluation.inventory.place_score import PlaceScore
from s_agent_ros.geometry.arrays import Pixels
from s_agent_ros.geometry.bbox import Bbox
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import keyframe_id_of, view_name
from s_agent_ros.perception.detection import upright
from s_agent_ros.support.user_files import write_file

_COLUMNS = 6
_ROWS = 4
_DOTS_PER_INCH = 100
_CROP_SIDE_PX = 280
_MARGIN_PX = 10
_CAPTION_HEIGHT_PX = 130
_CAPTION_FONT_POINTS = 8
# A caption is cut to what fits under its crop in that font.
_CAPTION_LINE_CHARACTERS = 46
_CAPTION_LINES = 7
# A crop is this many times as wide as its box, so that the surroundings show.
_CONTEXT_FACTOR = 1.6
_MIN_CROP_SIDE_PX = 64
_LABEL_RGB = (0, 255, 255)
_OBJECT_RGB = (255, 220, 0)


class _Tile(NamedTuple):
    picture: Pixels | None
    title: str
    caption: str


def save_crop_sheets(score: PlaceScore, keyframes: Keyframes, folder: Path, place: str) -> None:
    """Write PLACE_missed_1.png, PLACE_false_1.png, and as many further sheets as are needed."""
    tiles_by_kind = {
        "missed": [_tile_of_miss(miss, keyframes) for miss in score.misses],
        "false": [_tile_of_false_object(false, keyframes) for false in score.false_objects],
    }
    sheet_size = _ROWS * _COLUMNS
    for kind, tiles in tiles_by_kind.items():
        for number, start in enumerate(range(0, len(tiles), sheet_size), start=1):
            sheet_png = _draw_sheet(tiles[start : start + sheet_size])
            write_file(folder / f"{place}_{kind}_{number}.png", sheet_png)


def _tile_of_miss(miss: Miss, keyframes: Keyframes) -> _Tile:
    title = f"{miss.label.class_name} ({miss.label.size})"
    reasons = miss.item.reasons if miss.item else ()
    caption = " ".join([f"{miss.stage.value.capitalize()}.", miss.detail, *reasons])
    if miss.sight is None:
        return _Tile(None, title, caption)
    keyframe_id, bbox = miss.sight.keyframe_id, miss.sight.bbox
    picture = _crop(keyframes, keyframe_id, bbox, miss.item, has_center_mark=True)
    return _Tile(picture, f"{title}, {view_name(keyframe_id)}", caption)


def _tile_of_false_object(false: FalseObject, keyframes: Keyframes) -> _Tile:
    item = false.item
    title = f"{item.object_id} at {item.label_agreement:.2f}"
    caption = " ".join([f"{false.mistake.value.capitalize()}.", false.detail, *item.reasons])
    # An imported object may cite the keyframes of another map.
    stored_views = set(map(view_name, keyframes.views))
    clue = next((clue for clue in item.visual_clues if clue.view in stored_views), None)
    if clue is None:
        return _Tile(None, title, caption)
    picture = _crop(keyframes, keyframe_id_of(clue.view), clue.bbox, item, has_center_mark=False)
    return _Tile(picture, f"{title}, {clue.view}", caption)


def _crop(
    keyframes: Keyframes,
    keyframe_id: int,
    bbox: Bbox,
    item: SceneObject | None,
    *,
    has_center_mark: bool,
) -> Pixels:
    """Return an upright square around `bbox`, with the item's own box if the keyframe has one."""
    color = keyframes.color(keyframe_id)
    corners = np.reshape(bbox, (2, 2))
    side_px = _CONTEXT_FACTOR * np.ptp(corners, axis=0).max()
    zoom = _CROP_SIDE_PX / np.clip(side_px, _MIN_CROP_SIDE_PX, max(color.shape))
    shift_px = _CROP_SIDE_PX / 2 - zoom * corners.mean(axis=0)
    transform = np.column_stack([zoom * np.eye(2), shift_px])
    picture = np.asarray(cv2.warpAffine(color, transform, (_CROP_SIDE_PX, _CROP_SIDE_PX)), np.uint8)
    for clue in item.visual_clues if item else ():
        if clue.view == view_name(keyframe_id):
            start, end = (zoom * np.reshape(clue.bbox, (2, 2)) + shift_px).astype(int).tolist()
            cv2.rectangle(picture, start, end, _OBJECT_RGB, 2)
    if has_center_mark:
        cv2.drawMarker(picture, (_CROP_SIDE_PX // 2,) * 2, _LABEL_RGB, thickness=2)
    return upright.turned(picture, upright.quarter_turns(keyframes.view(keyframe_id).pose))


def _draw_sheet(tiles: Sequence[_Tile]) -> bytes:
    tile_px = np.array([_CROP_SIDE_PX + _MARGIN_PX, _CROP_SIDE_PX + _CAPTION_HEIGHT_PX])
    grid = min(len(tiles), _COLUMNS), -(-len(tiles) // _COLUMNS)
    sheet_px = tile_px * grid + _MARGIN_PX
    figure = Figure(figsize=tuple(sheet_px / _DOTS_PER_INCH), dpi=_DOTS_PER_INCH)
    for number, tile in enumerate(tiles):
        row, column = divmod(number, _COLUMNS)
        left_px = _MARGIN_PX + column * tile_px[0]
        bottom_px = sheet_px[1] - _MARGIN_PX - row * tile_px[1] - _CROP_SIDE_PX
        if tile.picture is not None:
            figure.figimage(tile.picture, left_px, bottom_px, origin="upper")
        lines = textwrap.wrap(tile.caption, _CAPTION_LINE_CHARACTERS, max_lines=_CAPTION_LINES)
        x, y = np.array([left_px, bottom_px - _MARGIN_PX / 2]) / sheet_px
        # The caption starts with an empty line, over which the title is drawn in bold.
        for text, weight in ((tile.title, "bold"), ("\n".join(["", *lines]), "normal")):
            figure.text(
                x, y, text, va="top", size=_CAPTION_FONT_POINTS, weight=weight, parse_math=False
            )
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
