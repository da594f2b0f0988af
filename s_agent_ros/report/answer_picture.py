"""One answer, drawn on the map from above."""

import textwrap

import shapely
from matplotlib.figure import Figure

from s_agent_ros.agent.answer import Answer
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.report.answer_marks import marks_of
from s_agent_ros.views.birds_eye import draw_birds_eye

_HIGHLIGHT = "#d6007e"
_TITLE_WIDTH_CHARACTERS = 95
_MAX_TITLE_LINES = 3


def draw_answer(question: str, answer: Answer, scene: Scene, keyframes: Keyframes) -> Figure:
    """Draw the map from above, with the answer's objects, lines, route and observer marked."""
    figure = draw_birds_eye(scene, keyframes)
    marks = marks_of(answer, scene)
    axes = figure.axes[min(marks.storey, len(figure.axes) - 1)]
    outcome = (
        f"Gap: {answer.gap}" if answer.gap else f"{answer.text} ({answer.confidence} confidence)"
    )
    parts = (
        textwrap.fill(text, _TITLE_WIDTH_CHARACTERS, max_lines=_MAX_TITLE_LINES)
        for text in (question, outcome)
    )
    axes.set_title("\n".join(parts), parse_math=False)
    for item in marks.objects:
        axes.plot(*shapely.get_coordinates(item.box.footprint).T, color=_HIGHLIGHT, linewidth=2.5)
    for line in marks.lines:
        axes.plot(*line.T, "o-", color=_HIGHLIGHT, linewidth=2.5, markersize=5)
    axes.plot(*marks.route.T, color=_HIGHLIGHT, linewidth=2.5, zorder=4)
    if len(marks.goal):
        start, tip = marks.goal
        axes.arrow(*start, *(tip - start), color=_HIGHLIGHT, width=0.04, zorder=4)
    tag = {"facecolor": "white", "edgecolor": _HIGHLIGHT, "boxstyle": "round"}
    if len(marks.lines):
        x, y = marks.lines[0].mean(axis=0)
        axes.text(x, y, marks.caption, ha="center", va="center", bbox=tag, parse_math=False)
    for name, (start, tip) in marks.axes.items():
        axes.arrow(*start, *(tip - start), color="black", head_width=0.08, zorder=4)
        x, y = tip + (tip - start) * 0.45
        axes.text(x, y, name, ha="center", va="center", weight="bold")
    return figure
