"""Keeping each track's object up to date: its class, id and box, and whether it counts."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.arrays import vector3
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.memory.change.presence import status_of
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling import judge
from s_agent_ros.memory.labelling.box_fitting import shape_of
from s_agent_ros.memory.labelling.duplicates import (
    CO_VISIBLE_M,
    SAME_PLACE_SLACK_M,
    DuplicateResolver,
)
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import Event, SceneObject, VisualClue
from s_agent_ros.memory.scene.snapshot import view_name
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.tracking import identity
from s_agent_ros.memory.tracking.track import Track, TrackedSighting, Verdict
from s_agent_ros.perception.observation import best_label
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary


class ObjectUpdater:
    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._map = scene_map
        self._vocabulary = scene_map.usable_vocabulary(vocabulary)
        self._config = config

    def update(self, changed: Sequence[Track]) -> None:
        """Save these tracks, and any other that now gives way to one, or no longer does."""
        if not changed:
            return
        former_labels = {track.verdict.label for track in changed if track.verdict}
        for track in changed:
            track.verdict = None
        former = filter(None, (self._map.objects.get(track.object_id) for track in changed))
        former_places = [item.box.bounds for item in former]
        duplicates = self._rivalry()
        stacked = (tier for track in changed for tier in duplicates.stack_of(track))
        changed = list(dict.fromkeys([*changed, *stacked]))
        for track in changed:
            item = self._describe(track, duplicates.stack_of(track))
            if duplicates.label_of(track):
                self._note_returned_imports(item)
            self._save(track, replace(item, confirmed=self._counts(track, item, duplicates)))
        changed_labels = {*former_labels, *filter(None, map(duplicates.label_of, changed))}
        affected = {it.id for track in changed for it in duplicates.neighbours(track)}
        # A track that a correction has moved far off leaves behind those that gave way to it.
        for place in (*former_places, *(track.surface.bounds for track in changed)):
            affected.update(
                it.id for it in duplicates.labelled(changed_labels, place, CO_VISIBLE_M)
            )
        self._reconsider(
            self._map.tracks.with_ids(affected - {it.id for it in changed}), duplicates
        )

    def reconsider_all(self) -> None:
        """Decide again which tracks count, as an import requires."""
        self._reconsider(list(self._map.tracks.values()), self._rivalry())

    def shadowed_by(self, imported: SceneObject) -> list[Track]:
        """The tracks that do not count because this imported box stands for them."""
        seen = {track: self._map.objects[track.object_id] for track in self._map.tracks.values()}
        return [
            track
            for track, item in seen.items()
            if not item.confirmed and self._stands_for(imported, item)
        ]

    def _reconsider(self, tracks: Sequence[Track], duplicates: DuplicateResolver) -> None:
        for track in tracks:
            item = self._map.objects[track.object_id]
            if self._counts(track, item, duplicates) != item.confirmed:
                self._save(track, replace(item, confirmed=not item.confirmed))

    def _verdict(self, track: Track) -> Verdict:
        track.verdict = track.verdict or judge.judge(track, self._vocabulary, self._config)
        return track.verdict

    def _describe(self, track: Track, stack: list[Track]) -> SceneObject:
        verdict, history, keyframes = self._verdict(track), track.history, self._map.keyframes
        first, last = (keyframes.view(it(track.keyframe_ids)).stamp_ns for it in (min, max))
        history.first_seen_ns = first if history.first_seen_ns is None else history.first_seen_ns
        item = SceneObject(
            object_id=track.object_id,
            class_name=verdict.label,
            box=track.surface.box,
            visual_clues=tuple(map(_clue, track.best_sightings())),
            source="camera",
            label_agreement=verdict.agreement,
            rival_class=verdict.rival,
            also_called=track.query_labels.names,
            first_seen_ns=history.first_seen_ns,
            last_seen_ns=last,
            is_pinned=bool(track.edits.pinned_as),
        )
        whole = copy(track)
        if stack:
            whole.surface = Cloud(np.vstack([it.surface.points for it in (track, *stack)]))
        item = shaped(item, whole, self._vocabulary, keyframes)
        history.settle_at(vector3(item.box.center.round(3)))
        is_occluded = track.query_labels.is_occluded and not verdict.holds
        status = "occluded" if is_occluded else status_of(history) or item.status
        return replace(item, status=status, history=tuple(history.events))

    def _save(self, track: Track, item: SceneObject) -> None:
        identity.name(track, item.class_name if item.confirmed else None, self._map)
        named = replace(item, object_id=track.object_id, former_ids=tuple(track.history.former_ids))
        self._map.save_object(named, track)

    def _rivalry(self) -> DuplicateResolver:
        return DuplicateResolver(self._map.tracks, self._credible_label, self._vocabulary)

    def _credible_label(self, track: Track) -> str:
        is_judged = track.has_classifier_scores or track.query_labels.label or track.edits.is_any
        if not is_judged or track.history.is_missing or not (verdict := self._verdict(track)).holds:
            return ""
        is_thing = track.edits.is_any or verdict.label not in self._vocabulary.background
        return verdict.label if is_thing else ""

    def _counts(self, track: Track, item: SceneObject, duplicates: DuplicateResolver) -> bool:
        if track.edits.is_any:
            return not track.edits.deleted_as
        if track.history.is_missing:
            earlier = self._map.objects.get(track.object_id)
            return earlier is not None and earlier.confirmed
        # Leaves before a table pass for its top, which only their height above the floor belies.
        thing = self._vocabulary.object_class(item.class_name)
        if thing.stands and item.box.extent[2] > (thing.max_height_m or np.inf):
            return False
        return bool(duplicates.label_of(track)) and not (
            duplicates.gives_way(track) or self._is_imported(item)
        )

    def _note_returned_imports(self, seen: SceneObject) -> None:
        for item in self._imports_at(seen):
            if item.status != "missing" or not item.history:
                continue
            gone_ns, seen_ns = item.history[-1].stamp_ns, seen.last_seen_ns or 0
            if seen_ns > gone_ns and self._stands_for(item, seen):
                history = *item.history, Event("returned", gone_ns, seen_ns, item.history[-1].place)
                self._map.save_object(replace(item, status="tracked", history=history))

    def _is_imported(self, seen: SceneObject) -> bool:
        return any(it.is_present and self._stands_for(it, seen) for it in self._imports_at(seen))

    def _imports_at(self, seen: SceneObject) -> list[SceneObject]:
        return self._map.imports_near(seen.box.center, 2 * SAME_PLACE_SLACK_M)

    def _stands_for(self, imported: SceneObject, seen: SceneObject) -> bool:
        names = (seen.class_name, *self._vocabulary.object_class(seen.class_name).kinds)
        is_there = imported.box.contains(seen.box.center, SAME_PLACE_SLACK_M)
        return is_there and self._vocabulary.canonical(imported.class_name) in names


def shaped(
    item: SceneObject, track: Track, vocabulary: Vocabulary, keyframes: Keyframes
) -> SceneObject:
    """`item` with the box and facing that this track measures."""
    thing = vocabulary.things.get(item.class_name)
    if thing is None:
        # Of a word that a question taught, only the classes that it resembles say anything.
        akin = item.class_name.rpartition(" ")[2], best_label(track.detector_votes())
        thing = ObjectClass(stands=any(vocabulary.object_class(label).stands for label in akin))
    shape = shape_of(track, thing, keyframes)
    return replace(
        item,
        box=shape.box,
        orientation=shape.facing,
        status="tracked" if shape.is_whole else "partially_seen",
        is_whole=shape.is_whole,
        uncertainty_m=shape.uncertainty_m,
        depth_source=track.depth_source,
    )


def _clue(sighting: TrackedSighting) -> VisualClue:
    descriptor = f"{best_label(sighting.scores)} {sighting.score:.2f}"
    if opinion := sighting.classifier_scores:
        descriptor += f"; second opinion: {best_label(opinion)} {max(opinion.values()):.2g}"
    return VisualClue(view_name(sighting.keyframe_id), sighting.bbox, descriptor)
