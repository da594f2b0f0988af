"""Printing the scores of maps against their inventories, as tables or as JSON."""

import json
from collections.abc import Mapping

from s_agent_ros.cli.evaluate.output import print_table
from s_agent_ros.evaluation.inventory.false_objects import FalseObject, Mistake
from s_agent_ros.evaluation.inventory.misses import Miss, Stage
from s_agent_ros.evaluation.inventory.place_score import PlaceScore
from s_agent_ros.evaluation.share import Share
from s_agent_ros.memory.scene.snapshot import view_name
from s_agent_ros.support.terminal import echo


def print_tables(scores: Mapping[str, PlaceScore]) -> None:
    """Print a column for each place, and one for the total if there are several."""
    total = sum(scores.values(), PlaceScore())
    names, columns = [*scores], [*scores.values()]
    if len(scores) > 1:
        names, columns = [*names, "total"], [*columns, total]
    figures = [
        (name.replace("_", " "), *(column.figures().get(name, Share()) for column in columns))
        for name in total.figures()
    ]
    stages = [
        (stage.value, *(column.stage_counts()[stage] for column in columns)) for stage in Stage
    ]
    mistakes = [
        (mistake.value, *(column.mistake_counts()[mistake] for column in columns))
        for mistake in Mistake
    ]
    print_table(("", *names), figures)
    for heading, rows in (("missed things", stages), ("false objects", mistakes)):
        echo()
        print_table((heading, *names), rows)


def print_json(scores: Mapping[str, PlaceScore]) -> None:
    places = {
        name: _summary(score)
        | {
            "misses": [_miss_entry(miss) for miss in score.misses],
            "false_objects": [_false_object_entry(false) for false in score.false_objects],
        }
        for name, score in scores.items()
    }
    total = _summary(sum(scores.values(), PlaceScore()))
    echo(json.dumps({"places": places, "total": total}, default=Share.to_dict))


def _summary(score: PlaceScore) -> dict[str, object]:
    return {
        **score.figures(),
        "stages": {stage.name.lower(): count for stage, count in score.stage_counts().items()},
        "mistakes": {kind.name.lower(): count for kind, count in score.mistake_counts().items()},
    }


def _miss_entry(miss: Miss) -> dict[str, object]:
    return {
        "class": miss.label.class_name,
        "size": miss.label.size,
        "center_3d": miss.label.center_3d,
        "stage": miss.stage.name.lower(),
        "detail": miss.detail,
        "view": view_name(miss.sight.keyframe_id) if miss.sight else None,
        "object_id": miss.item.object_id if miss.item else None,
        "reasons": miss.item.reasons if miss.item else (),
    }


def _false_object_entry(false: FalseObject) -> dict[str, object]:
    return {
        "object_id": false.item.object_id,
        "class": false.item.class_name,
        "center_3d": false.item.box.center.round(3).tolist(),
        "probability": false.item.label_agreement,
        "mistake": false.mistake.name.lower(),
        "detail": false.detail,
        "reasons": false.item.reasons,
    }
