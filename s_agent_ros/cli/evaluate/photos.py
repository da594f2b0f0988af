"""`s-agent eval --photos`."""

import json
from collections import Counter
from pathlib import Path

from s_agent_ros.cli.evaluate.output import print_table, with_progress
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.photos.class_names import classes_by_name
from s_agent_ros.evaluation.photos.labelled_photos import read_labelled_photos
from s_agent_ros.evaluation.photos.naming import naming_figures, score_photo
from s_agent_ros.evaluation.sampling import evenly_spaced
from s_agent_ros.evaluation.share import Share
from s_agent_ros.perception.models.loading import LazyModels
from s_agent_ros.settings import Settings
from s_agent_ros.support.terminal import echo


def eval_photos(
    folder: Path, names_file: Path | None, sample: int | None, settings: Settings, *, as_json: bool
) -> None:
    photos = evenly_spaced(read_labelled_photos(folder), sample)
    vocabulary = settings.vocabulary()
    box_counts = Counter(box.name for photo in photos for box in photo.boxes)
    classes = classes_by_name(box_counts, vocabulary, names_file)
    if not classes:
        raise InputError(f"No box in {folder} has a class of the vocabulary. See --names.")
    unscored = {name: count for name, count in sorted(box_counts.items()) if name not in classes}

    models = LazyModels(settings.models, vocabulary).loaded()
    results = [
        result
        for photo in with_progress(photos, "Naming", len(photos))
        for result in score_photo(photo, classes, models, vocabulary, settings)
    ]
    total = naming_figures(results)
    by_name = {
        name: naming_figures([result for result in results if result.name == name])
        for name in sorted(classes)
    }
    if as_json:
        report = {"photos": len(photos), "total": total, "classes": by_name, "unscored": unscored}
        echo(json.dumps(report, default=Share.to_dict))
        return
    print_table(
        ("class", *(figure.replace("_", " ") for figure in total)),
        [(name, *figures.values()) for name, figures in [*by_name.items(), ("total", total)]],
    )
    if unscored:
        listing = ", ".join(f"{name} ({count})" for name, count in unscored.items())
        echo(f"\nNot scored, since the vocabulary maps no such class: {listing}.")
