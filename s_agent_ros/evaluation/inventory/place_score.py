"""Scoring one map against its inventory, and pooling the scores of several."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.inventory.false_objects import (
    FalseObject,
    Mistake,
    explain_false_objects,
)
from s_agent_ros.evaluation.inventory.matching import MatchScore, match, named_objects
from s_agent_ros.evaluation.inventory.misses import Miss, Stage, explain_misses
from s_agent_ros.evaluation.inventory.places import Place
from s_agent_ros.evaluation.inventory.presence import presence_figures
from s_agent_ros.evaluation.scoring import ScoredAnswer
from s_agent_ros.evaluation.share import Share
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.settings import Settings


@dataclass(frozen=True)
class PlaceScore:
    """What a map got right and wrong. `sum(scores, PlaceScore())` pools several places."""

    matching: MatchScore = field(default_factory=MatchScore)
    misses: tuple[Miss, ...] = ()
    false_objects: tuple[FalseObject, ...] = ()
    answers: tuple[ScoredAnswer, ...] = ()
    """The answers to the presence questions, if they were asked."""

    def __add__(self, other: PlaceScore) -> PlaceScore:
        return PlaceScore(
            self.matching + other.matching,
            self.misses + other.misses,
            self.false_objects + other.false_objects,
            self.answers + other.answers,
        )

    def figures(self) -> dict[str, Share]:
        figures = vars(self.matching) | {"recall": self.matching.recall}
        return figures | (presence_figures(self.answers) if self.answers else {})

    def stage_counts(self) -> dict[Stage, int]:
        counts = Counter(miss.stage for miss in self.misses)
        return {stage: counts[stage] for stage in Stage}

    def mistake_counts(self) -> dict[Mistake, int]:
        counts = Counter(false.mistake for false in self.false_objects)
        return {mistake: counts[mistake] for mistake in Mistake}


def score_place(place: Place, scene: Scene, keyframes: Keyframes, settings: Settings) -> PlaceScore:
    """Score the objects of the place's map, which was read as `scene` and `keyframes`."""
    if not scene.provenance.has_scale:
        raise InputError(
            f"{place.map_path} has no scale, and an inventory is in metres. See `s-agent scale`."
        )
    labels, vocabulary = place.inventory.labels, settings.vocabulary()
    listed = named_objects(scene.objects)
    matches = match(labels, listed, vocabulary)
    max_range_m = settings.detection.max_range_m
    return PlaceScore(
        MatchScore.of(labels, listed, matches),
        tuple(explain_misses(labels, scene.objects, matches, keyframes, vocabulary, max_range_m)),
        tuple(explain_false_objects(labels, listed, matches, vocabulary)),
    )
