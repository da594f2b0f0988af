"""Finding the stage of mapping at which each missed thing was lost, from the stored map alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import chain

from s_agent_ros.evaluation.inventory.labels import Label
from s_agent_ros.evaluation.inventory.matching import match
from s_agent_ros.evaluation.inventory.nearness import could_be, holds, is_near
from s_agent_ros.evaluation.inventory.sight import Exposure, Sight, sights_of
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import view_name
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class Stage(Enum):
    """Where a thing was lost, in the order of the pipeline."""

    NOT_IN_VIEW = "in no keyframe's view"
    OUT_OF_RANGE = "out of range"
    NO_DEPTH = "no depth there"
    NOT_TRACKED = "nothing tracked there"
    UNKNOWN = "held by an unknown object"
    OTHER_LABEL = "tracked under another label"
    REFUSED = "right label, not confirmed"
    GONE = "taken to have gone"
    MERGED = "merged with a neighbour"
    TOO_FAR = "listed too far off"


_STAGE_OF_EXPOSURE = {
    Exposure.HIDDEN: Stage.NOT_IN_VIEW,
    Exposure.OUT_OF_RANGE: Stage.OUT_OF_RANGE,
    Exposure.NO_DEPTH: Stage.NO_DEPTH,
    Exposure.MEASURED: Stage.NOT_TRACKED,
}


@dataclass(frozen=True)
class Miss:
    """A required label that no listed object matches."""

    label: Label
    stage: Stage
    detail: str
    item: SceneObject | None = None
    """The object or candidate that came closest to being the thing."""
    sight: Sight | None = None
    """The best sight of the thing's place, if any keyframe points at it."""


def explain_misses(
    labels: Sequence[Label],
    objects: Sequence[SceneObject],
    matches: Mapping[int, SceneObject],
    keyframes: Keyframes,
    vocabulary: Vocabulary,
    max_range_m: float,
) -> list[Miss]:
    """Explain each missed label by the furthest stage that it reached.

    `objects` are all those of the map, including the candidates and the missing.
    """
    unmatched = [label for index, label in enumerate(labels) if index not in matches]
    # The candidates are matched too, so that one candidate never explains two misses.
    unlisted = match(unmatched, [item for item in objects if not item.is_present], vocabulary)
    taken = {*matches.values(), *unlisted.values()}
    spare = [item for item in objects if item not in taken]
    misses = []
    for index, sights in enumerate(sights_of(unmatched, keyframes, max_range_m)):
        label = unmatched[index]
        if label.optional:
            continue
        nearby = sorted((item for item in spare if is_near(item, label)), key=label.distance_m)
        leads = chain(
            _rightly_named_leads(label, nearby, unlisted.get(index), matches.values(), vocabulary),
            _otherwise_named_leads(label, nearby, unmatched, vocabulary),
        )
        lead = next(leads, None)
        if lead:
            stage, item = lead
            detail = _describe_object(item, label, vocabulary)
            misses.append(Miss(label, stage, detail, item, _best_sight_of(item, sights)))
        elif sights:
            stage = _STAGE_OF_EXPOSURE[sights[0].exposure]
            misses.append(Miss(label, stage, _describe_sights(sights), sight=sights[0]))
        else:
            misses.append(Miss(label, Stage.NOT_IN_VIEW, "No keyframe points at it."))
    return sorted(misses, key=lambda miss: list(Stage).index(miss.stage))


def _rightly_named_leads(
    label: Label,
    nearby: Sequence[SceneObject],
    unlisted: SceneObject | None,
    matched: Iterable[SceneObject],
    vocabulary: Vocabulary,
) -> Iterator[tuple[Stage, SceneObject]]:
    """Yield the objects of the right class that may be the thing, from the furthest stage back.

    `nearby` match no label. `unlisted` would match this one if it were listed.
    """
    rightly_named = [item for item in nearby if label.accepts(item.class_name, vocabulary)]
    for item in rightly_named:
        if item.is_present:
            yield Stage.TOO_FAR, item
    if unlisted:
        yield Stage.GONE if unlisted.confirmed else Stage.REFUSED, unlisted
    for item in matched:
        if holds(item, label) and label.accepts(item.class_name, vocabulary):
            yield Stage.MERGED, item
    for item in rightly_named:
        if holds(item, label) and not item.confirmed:
            yield Stage.REFUSED, item


def _otherwise_named_leads(
    label: Label, nearby: Sequence[SceneObject], unmatched: Sequence[Label], vocabulary: Vocabulary
) -> Iterator[tuple[Stage, SceneObject]]:
    """An unknown object may hold several things, but a named one is only the nearest of them."""
    for item in nearby:
        if item.is_unknown:
            if item.is_present and holds(item, label):
                yield Stage.UNKNOWN, item
        elif could_be(item, label, vocabulary) and not label.accepts(item.class_name, vocabulary):
            rivals = [other for other in unmatched if could_be(item, other, vocabulary)]
            if label.distance_m(item) <= min(other.distance_m(item) for other in rivals):
                yield Stage.OTHER_LABEL, item


def _best_sight_of(item: SceneObject, sights: Sequence[Sight]) -> Sight | None:
    """Prefer the item's own best keyframe, which shows what the models were given."""
    by_view = {view_name(sight.keyframe_id): sight for sight in sights}
    own = (by_view[clue.view] for clue in item.visual_clues if clue.view in by_view)
    return next(chain(own, sights), None)


def _describe_object(item: SceneObject, label: Label, vocabulary: Vocabulary) -> str:
    facts = [] if item.is_unknown else [f"{item.class_name} at {item.label_agreement:.2f}"]
    right_names = [name for name in item.label_probabilities if label.accepts(name, vocabulary)]
    if right_names and right_names[0] != item.class_name:
        facts.append(f"{right_names[0]} at {item.label_probabilities[right_names[0]]:.2f}")
    facts += [f"views: {len(item.visual_clues)}", f"{label.distance_m(item):.2f} m off"]
    return f"{item.object_id}: {', '.join(facts)}."


def _describe_sights(sights: Sequence[Sight]) -> str:
    if sights[0].exposure is Exposure.HIDDEN:
        return "Something nearer hides it."
    alike = [sight.range_m for sight in sights if sight.exposure is sights[0].exposure]
    return f"Keyframes that show it: {len(alike)}, the nearest from {min(alike):.1f} m."
