"""Renders seeded rooms, maps each variant with the real models, and scores the maps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.benchmark.map_scores import Tally, Truth, score_changes, score_objects
from s_agent_ros.evaluation.benchmark.object_mix import object_mix
from s_agent_ros.evaluation.benchmark.room_inventory import save_inventory
from s_agent_ros.evaluation.benchmark.room_questions import change_questions, room_questions
from s_agent_ros.evaluation.benchmark.seeded_room import seeded_room
from s_agent_ros.evaluation.drift import Drift, write_drifted
from s_agent_ros.evaluation.furnished_room import furnish
from s_agent_ros.evaluation.furniture_catalogue import FurnitureModel
from s_agent_ros.evaluation.render_room import render_room
from s_agent_ros.evaluation.room_layout import RoomLayout
from s_agent_ros.evaluation.run import evaluate
from s_agent_ros.evaluation.scoring import ScoredAnswer, summary
from s_agent_ros.mapping.replay import replay
from s_agent_ros.memory.scene.object_list import ObjectList
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.perception.models.loading import Models
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.settings import Settings

Variant = Literal["change", "drift"]

_MAX_DRIFT_START_SHARE = 0.4
_MAX_DRIFT_TURN_DEG = 5


@dataclass
class RoomScores:
    """The results of one room. Adding two of these pools their cases."""

    objects: Tally = field(default_factory=Tally)
    changes: Tally = field(default_factory=Tally)
    changed_places: Tally = field(default_factory=Tally)
    after_drift: Tally = field(default_factory=Tally)
    answers: list[ScoredAnswer] = field(default_factory=list)

    def __add__(self, other: RoomScores) -> RoomScores:
        return RoomScores(
            self.objects + other.objects,
            self.changes + other.changes,
            self.changed_places + other.changed_places,
            self.after_drift + other.after_drift,
            self.answers + other.answers,
        )

    def figures(self) -> dict[str, Any]:
        tallies = {
            "objects": self.objects,
            "changes": self.changes,
            "changed_places": self.changed_places,
            "after_drift": self.after_drift,
        }
        figures = {name: tally.figures() for name, tally in tallies.items() if tally.truths_found}
        return figures | {"questions": summary(self.answers)}


class Benchmark:
    """Maps and scores seeded rooms. Recordings are rendered into `folder`, or reused from there."""

    def __init__(
        self,
        folder: Path,
        catalogue: Mapping[str, FurnitureModel],
        settings: Settings,
        models: Models,
        announce: Callable[[str], None],
    ) -> None:
        self._folder = folder
        self._settings = settings
        self._vocabulary = settings.vocabulary()
        self._models = models
        self._announce = announce
        self._catalogue = catalogue

    def run(self, seed: int, variants: Collection[Variant]) -> RoomScores:
        room, scores = seeded_room(seed, self._catalogue), RoomScores()
        folder = self._folder / f"room_{seed}"
        with TemporaryDirectory() as scratch:
            map_path = Path(scratch, "map.db")
            first = self._render(room.first, folder / "first")
            save_inventory(first, folder / "inventory.json")
            scene = self._map(folder / "first/bag", map_path)
            scores.objects = score_objects(scene, first, self._vocabulary)
            cases = room_questions(first.objects, seed)
            scores.answers += evaluate(cases, map_path, self._settings, self._models)
            if "change" in variants:
                second = self._render(room.second, folder / "second")
                scenes = scene, self._map(folder / "second/bag", map_path)
                compared = scenes, (first, second), room.hidden_ids, self._vocabulary
                scores.changes = score_changes(*compared)
                scores.changed_places = score_changes(*compared, needs_class=False)
                cases = change_questions(first.objects, second.objects)
                scores.answers += evaluate(cases, map_path, self._settings, self._models)
            if "drift" in variants:
                write_drifted(folder / "first/bag", Path(scratch, "drift"), seeded_drift(seed))
                scene = self._map(Path(scratch, "drift"), Path(scratch, "drift.db"))
                scores.after_drift = score_objects(scene, first, self._vocabulary)
        return scores

    def _render(self, layout: RoomLayout, folder: Path) -> Truth:
        """Render the layout unless `folder` already holds it, and return its ground truth."""
        if not (folder / "bag").exists():
            self._announce(f"Rendering {folder}")
            try:
                render_room(layout, folder)
            except OSError as error:
                raise InputError(f"Cannot write {folder}: {error.strerror}.") from error
        truth = ObjectList.model_validate(furnish(layout, self._catalogue).object_list())
        if ObjectList.read(folder / "truth.json") != truth:
            raise InputError(f"{folder} holds another room than its seed gives. Remove it.")
        parts = {
            piece.object_id: object_mix().template_of_model(piece.model).parts
            for piece in layout.furniture
        }
        return Truth([record.to_object() for record in truth.objects], parts)

    def _map(self, bag: Path, map_path: Path) -> Scene:
        self._announce(f"Mapping {bag}")
        recording = open_recording(bag, self._settings.input)
        return replay(recording, map_path, self._settings, self._models).scene


def seeded_drift(seed: int) -> Drift:
    """Choose the seed's drift. SLAM publishes a path for even seeds, and only a jump for odd."""
    random = np.random.default_rng(seed)
    return Drift(
        bearing_deg=random.uniform(0, 360),
        turn_deg=random.uniform(-_MAX_DRIFT_TURN_DEG, _MAX_DRIFT_TURN_DEG),
        starts_at=random.uniform(0, _MAX_DRIFT_START_SHARE),
        has_path=seed % 2 == 0,
    )
