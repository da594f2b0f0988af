"""The report, which is one self-contained HTML file."""

import base64
import hashlib
import io
import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import shapely
from PIL import Image

from s_agent_ros.agent.answer import Answer
from s_agent_ros.agent.answer_reuse import AnswerContext
from s_agent_ros.geometry.arrays import Floats, point_text
from s_agent_ros.memory.scene.floor_map import FREE, OCCUPIED, FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene, keyframe_id_of
from s_agent_ros.memory.scene.storeys import storey_index
from s_agent_ros.memory.storage.agent_memory import AgentMemory
from s_agent_ros.report.answer_marks import AnswerMarks, marks_of
from s_agent_ros.tools.wording.basis import DEPTH_ORIGINS, can_detect_change, describe_sources
from s_agent_ros.tools.wording.labels import guesses_text
from s_agent_ros.tools.wording.times import event_text, time_text
from s_agent_ros.views.colors import color_of
from s_agent_ros.views.plans import plans_of

_FOLDER = Path(__file__).parent
_MAX_CROPS_PER_OBJECT = 3
# In a large map, each object gets fewer crops so as to stay near this total, but at least one.
_TOTAL_CROP_BUDGET = 6000
_CROP_SIDE_PX = 200
_FLOOR_RGBA = {FREE: (255, 255, 255, 255), OCCUPIED: (140, 146, 156, 255)}
_MARGIN_M = 0.5
_MAX_QUESTIONS = 2000


class _AskedQuestion(NamedTuple):
    question: str
    asked_at_ns: int
    answer: Answer
    marks: AnswerMarks


class _FloorImage(NamedTuple):
    picture: str
    origin: Floats
    size: Floats


def render_report(map_path: Path, scene: Scene, keyframes: Keyframes) -> str:
    """Return the HTML page with the map, its confirmed objects and the latest questions."""
    objects = [item for item in scene.objects if item.confirmed]
    # The largest objects are drawn first, so that the objects on top of them can be clicked.
    drawn = sorted(objects, key=lambda item: -item.box.footprint.area)
    asked = list(_questions(map_path, scene))[::-1]
    plans = plans_of(scene, keyframes)
    floors = [_floor_image(plan.floor) for plan in plans]
    path = np.reshape([view.pose.position for view in keyframes.views.values()], (-1, 3))
    storey_of = partial(storey_index, scene.floors_m)
    path_storeys = np.array([storey_of(z_m) for z_m in path[:, 2]])
    points_to_show = [
        path[:, :2],
        *(item.box.corners[:, :2] for item in objects),
        *map(np.array, scene.regions.values()),
        *(np.array([floor.origin, floor.origin + floor.size]) for floor in floors),
    ]
    script = (_FOLDER / "page.js").read_text("utf-8")
    style = (_FOLDER / "page.css").read_text("utf-8")
    crop_count = min(_MAX_CROPS_PER_OBJECT, max(1, _TOTAL_CROP_BUDGET // max(1, len(objects))))
    return (
        _templates()
        .get_template("page.html")
        .render(
            name=map_path.name,
            scene=scene,
            unit=scene.provenance.unit,
            basis=describe_sources(objects, scene),
            objects=objects,
            drawn=drawn,
            crops={item.object_id: _crops(item, keyframes, crop_count) for item in objects},
            damage=keyframes.damage.values(),
            asked=asked,
            max_questions=_MAX_QUESTIONS,
            floors=floors,
            storeys=[plan.storey for plan in plans if plan.storey],
            storey_of=storey_of,
            paths=[path[path_storeys == index, :2] for index in range(max(1, len(plans)))],
            view_box=_view_box(np.vstack(points_to_show)),
            script=script,
            script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            style=style,
            depth_origins=DEPTH_ORIGINS,
        )
    )


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "color": lambda name: "#{:02x}{:02x}{:02x}".format(*color_of(name)),
        "guesses": guesses_text,
        "json": lambda value: json.dumps(value, ensure_ascii=False),
        "outline": lambda item: _svg_points(shapely.get_coordinates(item.box.footprint)),
        "place": point_text,
        "points": _svg_points,
        "time": time_text,
    }
    templates.globals |= {"event_text": event_text, "can_detect_change": can_detect_change}
    return templates


def _questions(map_path: Path, scene: Scene) -> Iterator[_AskedQuestion]:
    with closing(AgentMemory(map_path)) as memory:
        for episode in deque(memory.episodes(), _MAX_QUESTIONS):
            lines = AnswerContext.model_validate_json(episode.context_json).lines
            answer = Answer.model_validate_json(episode.answer_json)
            marks = marks_of(answer.model_copy(update={"lines": lines}), scene)
            yield _AskedQuestion(episode.question, episode.asked_at_ns, answer, marks)


def _crops(item: SceneObject, keyframes: Keyframes, count: int) -> dict[str, str]:
    """Return up to `count` crops of the object as data URLs, by the name of their view."""
    # The views of an imported object may belong to another map.
    if item.source != "camera":
        return {}
    crops: dict[str, str] = {}
    for clue in item.visual_clues:
        keyframe_id = keyframe_id_of(clue.view)
        if len(crops) < count and keyframes.is_intact(keyframe_id):
            image = Image.fromarray(keyframes.crop(keyframe_id, clue.bbox))
            image.thumbnail((_CROP_SIDE_PX, _CROP_SIDE_PX))
            crops[clue.view] = _data_url(image, "jpeg")
    return crops


def _floor_image(floor: FloorMap) -> _FloorImage:
    cells = floor.cells()
    pixels = np.zeros((*cells.shape, 4), np.uint8)
    for state, rgba in _FLOOR_RGBA.items():
        pixels[cells == state] = rgba
    picture = _data_url(Image.fromarray(pixels[::-1]), "png")
    return _FloorImage(picture, floor.grid.origin, floor.grid.size_m)


def _data_url(image: Image.Image, kind: str) -> str:
    file = io.BytesIO()
    image.save(file, kind)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _svg_points(points: Iterable[Any]) -> str:
    """Format points for SVG, whose y axis points down."""
    return " ".join(f"{x:.3f},{-y:.3f}" for x, y in points)


def _view_box(points: Floats) -> str:
    if len(points) == 0:
        points = np.zeros((1, 2))
    left, bottom = points.min(axis=0) - _MARGIN_M
    right, top = points.max(axis=0) + _MARGIN_M
    return f"{left:.3f} {-top:.3f} {right - left:.3f} {top - bottom:.3f}"
