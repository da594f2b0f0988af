"""Keeping each track's object up to date: its class, id and box, and whether it counts."""

from collections.abc import Sequence
from dataclasses import replace

from s_agent_ros.memory import association, labels
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.keyframes import Keyframes
from s_agent_ros.memory.scene import SceneObject, VisualClue, view_name
from s_agent_ros.memory.shape import shape_of
from s_agent_ros.memory.store import SceneStore, id_stem
from s_agent_ros.memory.track import CANDIDATE, Track, TrackedSighting
from s_agent_ros.perception.observation import best_label
from s_agent_ros.perception.vocabulary import Thing, Vocabulary

_SAME_PLACE_SLACK_M = 0.1


class ObjectWriter:
    def __init__(self, store: SceneStore, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._store = store
        self._vocabulary = vocabulary
        self._config = config

    def update(self, changed: Sequence[Track]) -> None:
        """Save these tracks, and any other that now gives way to one, or no longer does."""
        credible = self._credible_tracks()
        for track in changed:
            item = self._describe(track)
            self._save(track, replace(item, confirmed=self._counts(track, item, credible)))
        nearby = {it for track in changed for it in association.neighbours(track, credible)}
        changed_labels = {credible.get(track) for track in changed}
        affected = [it for it, label in credible.items() if it in nearby or label in changed_labels]
        self._reconsider([track for track in affected if track not in changed], credible)

    def reconsider_all(self) -> None:
        """Decide again which tracks count, as an import requires."""
        self._reconsider(list(self._store.tracks.values()), self._credible_tracks())

    def _reconsider(self, tracks: Sequence[Track], credible: dict[Track, str]) -> None:
        for track in tracks:
            item = self._store.objects[track.object_id]
            if self._counts(track, item, credible) != item.confirmed:
                self._save(track, replace(item, confirmed=not item.confirmed))

    def retire(self, merged: Track, heir: Track) -> None:
        self._store.remove_track(merged)
        if _is_named(merged) and not _is_named(heir):
            heir.object_id = merged.object_id

    def _describe(self, track: Track) -> SceneObject:
        verdict = labels.judge(track, self._vocabulary, self._config)
        item = SceneObject(
            object_id=track.object_id,
            class_name=verdict.label,
            box=track.surface.box,
            visual_clues=tuple(map(_clue, track.best_sightings())),
            source="camera",
            label_agreement=verdict.agreement,
            rival_class=verdict.rival,
            also_called=track.lessons.names,
        )
        item = shaped(item, track, self._vocabulary, self._store.keyframes)
        is_occluded = track.lessons.is_occluded and not verdict.holds
        return replace(item, status="occluded") if is_occluded else item

    def _save(self, track: Track, item: SceneObject) -> None:
        store = self._store
        # An id names its class, so a corrected class takes a new one.
        if item.confirmed and track.object_id.rpartition("_")[0] != id_stem(item.class_name):
            track.object_id = store.new_object_id(item.class_name)
        track.object_id = track.object_id or store.new_object_id(CANDIDATE)
        store.save_object(replace(item, object_id=track.object_id), track)

    def _credible_tracks(self) -> dict[Track, str]:
        """The tracks whose label holds, with that label."""
        return {
            track: verdict.label
            for track in self._store.tracks.values()
            if (track.has_second_opinion or track.lessons.label)
            and (verdict := labels.judge(track, self._vocabulary, self._config)).holds
            and verdict.label not in self._vocabulary.background
        }

    def _counts(self, track: Track, item: SceneObject, credible: dict[Track, str]) -> bool:
        return track in credible and not (
            self._gives_way(track, credible) or self._is_imported(item)
        )

    def _is_imported(self, seen: SceneObject) -> bool:
        """Whether an imported box already stands for what the camera saw."""
        names = (seen.class_name, *self._vocabulary.thing(seen.class_name).kinds)
        return any(
            item.source == "import"
            and item.confirmed
            and item.box.contains(seen.box.center, _SAME_PLACE_SLACK_M)
            and self._vocabulary.canonical(item.class_name) in names
            for item in self._store.objects.values()
        )

    def _gives_way(self, track: Track, credible: dict[Track, str]) -> bool:
        def outranks(other: Track) -> bool:
            return (other.evidence, track.id) > (track.evidence, other.id)

        neighbours = association.neighbours(track, credible)
        if any(outranks(it) and self._is_part_of(track, it, credible) for it in neighbours):
            return True
        # The classifier takes a cabinet for the chair that stands before it in every crop.
        label = credible[track]
        return label != best_label(track.detector_votes()) and any(
            other_label == label and outranks(other) and association.encloses_in_views(track, other)
            for other, other_label in credible.items()
        )

    def _is_part_of(self, track: Track, other: Track, credible: dict[Track, str]) -> bool:
        """A sheet of paper may share its surface with a table, but a chair never with a sofa."""
        both = credible[track], credible[other]
        are_rivals = (
            both[0] == both[1]
            or all(self._vocabulary.thing(label).stands for label in both)
            or association.look_alike(track, other)
        )
        return are_rivals and association.share_a_surface(track, other)


def shaped(
    item: SceneObject, track: Track, vocabulary: Vocabulary, keyframes: Keyframes
) -> SceneObject:
    """`item` with the box and facing that this track measures."""
    thing = vocabulary.things.get(item.class_name)
    if thing is None:
        # Of a word that a question taught, only the classes that it resembles say anything.
        akin = item.class_name.rpartition(" ")[2], best_label(track.detector_votes())
        thing = Thing(stands=any(vocabulary.thing(label).stands for label in akin))
    shape = shape_of(track, thing, keyframes)
    return replace(
        item,
        box=shape.box,
        orientation=shape.facing,
        status="tracked" if shape.is_whole else "partially_seen",
        uncertainty_m=shape.uncertainty_m,
    )


def _is_named(track: Track) -> bool:
    return bool(track.object_id) and not track.object_id.startswith(f"{CANDIDATE}_")


def _clue(sighting: TrackedSighting) -> VisualClue:
    descriptor = f"{best_label(sighting.scores)} {sighting.score:.2f}"
    if opinion := sighting.second_opinion:
        descriptor += f"; second opinion: {best_label(opinion)} {max(opinion.values()):.2g}"
    return VisualClue(view_name(sighting.keyframe_id), sighting.bbox, descriptor)
