"""`s-agent eval INVENTORY.json`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from s_agent_ros.cli.evaluate.answers import collect, create_details
from s_agent_ros.cli.evaluate.inventory_report import print_json, print_tables
from s_agent_ros.cli.evaluate.output import with_progress
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.inventory.place_score import PlaceScore, score_place
from s_agent_ros.evaluation.inventory.places import Place, read_places
from s_agent_ros.evaluation.inventory.presence import presence_cases
from s_agent_ros.evaluation.map_copies import temporary_map
from s_agent_ros.evaluation.run import evaluate
from s_agent_ros.memory.storage.reader import read_scene_and_keyframes
from s_agent_ros.perception.models.loading import LazyModels
from s_agent_ros.settings import Settings


def eval_inventories(
    inventories: Sequence[Path],
    maps: Sequence[Path],
    crops: Path | None,
    details: Path | None,
    settings: Settings,
    *,
    asks_questions: bool,
    as_json: bool,
) -> None:
    places = read_places(inventories, maps)
    if crops:
        _create_empty_folder(crops)
    vocabulary = settings.vocabulary()
    models = LazyModels(settings.models, vocabulary)
    with create_details(details) as details_file:
        # The questions are slow, so every map is read before the first one is asked.
        scores = {place.name: _score_objects(place, crops, settings) for place in places}
        for place in places if asks_questions else ():
            cases = presence_cases(place.inventory, place.name, vocabulary)
            asked = evaluate(cases, place.map_path, settings, models)
            answers = collect(with_progress(asked, "Asking", len(cases)), details_file)
            scores[place.name] = replace(scores[place.name], answers=tuple(answers))
    if as_json:
        print_json(scores)
    else:
        print_tables(scores)


def _score_objects(place: Place, crops: Path | None, settings: Settings) -> PlaceScore:
    with (
        temporary_map(place.map_path, settings.vocabulary(), settings.memory) as path,
        read_scene_and_keyframes(path) as (scene, keyframes),
    ):
        score = score_place(place, scene, keyframes, settings)
        if crops:
            # matplotlib is slow to import.
            from s_agent_ros.evaluation.inventory.crop_sheets import save_crop_sheets

            save_crop_sheets(score, keyframes, crops, place.name)
    return score


def _create_empty_folder(folder: Path) -> None:
    """The folder must be empty, since the sheets of an earlier run would pass for this one's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty. Give --crops a new folder.")
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}.") from error
