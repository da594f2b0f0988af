"""Keeping each track's object up to date: its class, id and box, and whether it is confirmed."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.arrays import vector3
from s_agent_ros.geometry.cloud import Cloud
from s_agent_ros.memory.change.change_detector import status_of
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.box_fitting import fit_box
from s_agent_ros.memory.labelling.duplicates import (
    CO_VISIBLE_M,
    SAME_PLACE_SLACK_M,
    DuplicateResolver,
)
from s_agent_ros.memory.labelling.label_decision import decide_label
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import UNKNOWN, Event, SceneObject, VisualClue
from s_agent_ros.memory.scene.snapshot import view_name
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.surfaces.owners import hand_over_to_tracks
from s_agent_ros.memory.tracking import identity
from s_agent_ros.memory.tracking.track import LabelDecision, Track, TrackedSighting
from s_agent_ros.perception.observation import best_label
from s_agent_ros.vocabulary.vocabulary import ObjectClass, Vocabulary


class ObjectUpdater:
    """Builds the object that describes each track, and saves both in the map."""

    def __init__(self, scene_map: SceneMap, vocabulary: Vocabulary, config: MemoryConfig) -> None:
        self._map = scene_map
        self._vocabulary = scene_map.usable_vocabulary(vocabulary)
        self._config = config

    def update(self, changed: Sequence[Track]) -> None:
        """Save these tracks, and any other track that they now suppress or no longer suppress."""
        if not changed:
            return
        former_labels, former_places = set(), []
        for track in changed:
            if track.label_decision:
                former_labels.add(track.label_decision.label)
            track.label_decision = None
            if track.object_id in self._map.objects:
                former_places.append(self._map.objects[track.object_id].box.bounds)

        # Rebuild the changed tracks' objects. Stacked tiers share one box, so they change too.
        duplicates = self._duplicate_resolver()
        tiers = [tier for track in changed for tier in duplicates.other_tiers(track)]
        changed = list(dict.fromkeys([*changed, *tiers]))
        for track in changed:
            item = self._build_object(track, duplicates.other_tiers(track))
            if duplicates.label_of(track):
                self._mark_returned_imports(item)
            is_confirmed = self._is_confirmed(track, item, duplicates)
            self._save(track, replace(item, confirmed=is_confirmed))

        # Decide again whether the tracks around them are confirmed. That includes their former
        # places, since a pose correction may have moved a track away from those it suppressed.
        changed_labels = {*former_labels, *filter(None, map(duplicates.label_of, changed))}
        affected: set[Track] = set()
        for track in changed:
            affected.update(duplicates.labelled_neighbours(track))
        for place in (*former_places, *(track.surface.bounds for track in changed)):
            affected.update(duplicates.with_labels(changed_labels, place, CO_VISIBLE_M))
        affected_ids = {track.id for track in affected} - {track.id for track in changed}
        self._update_confirmations(self._map.tracks.with_ids(affected_ids), duplicates)

        # A segment gives way as soon as an object owns its surface, so nothing is listed twice.
        hand_over_to_tracks(changed, self._map)

    def update_all_confirmations(self) -> None:
        """Decide again which tracks are confirmed, as is needed when imported objects change."""
        self._update_confirmations(list(self._map.tracks.values()), self._duplicate_resolver())

    def tracks_suppressed_by(self, imported: SceneObject) -> list[Track]:
        """Return the unconfirmed tracks that show this imported object."""
        tracks = []
        for track in self._map.tracks.values():
            seen = self._map.objects[track.object_id]
            if not seen.confirmed and self._is_same_object(imported, seen):
                tracks.append(track)
        return tracks

    def _update_confirmations(self, tracks: Sequence[Track], duplicates: DuplicateResolver) -> None:
        for track in tracks:
            item = self._map.objects[track.object_id]
            if self._is_confirmed(track, item, duplicates) != item.confirmed:
                self._save(track, replace(item, confirmed=not item.confirmed))

    def _label_decision(self, track: Track) -> LabelDecision:
        if track.label_decision is None:
            track.label_decision = decide_label(track, self._vocabulary, self._config)
        return track.label_decision

    def _build_object(self, track: Track, other_tiers: list[Track]) -> SceneObject:
        decision = self._label_decision(track)
        history, keyframes = track.history, self._map.keyframes
        if history.first_seen_ns is None:
            history.first_seen_ns = keyframes.view(min(track.keyframe_ids)).stamp_ns
        item = SceneObject(
            object_id=track.object_id,
            class_name=UNKNOWN if _is_unknown(track, decision) else decision.label,
            box=track.surface.box,
            visual_clues=tuple(map(_visual_clue, track.best_sightings())),
            source="camera",
            label_agreement=decision.agreement,
            label_probabilities={decision.label: round(decision.agreement, 3)},
            rival_class=decision.rival,
            also_called=track.query_labels.names,
            first_seen_ns=history.first_seen_ns,
            last_seen_ns=keyframes.view(max(track.keyframe_ids)).stamp_ns,
            is_pinned=bool(track.edits.pinned_as),
        )
        all_tiers = copy(track)
        if other_tiers:
            surfaces = [tier.surface.points for tier in (track, *other_tiers)]
            all_tiers.surface = Cloud(np.vstack(surfaces))
        is_candidate = not (decision.is_accepted or item.is_unknown or track.is_edited)
        item = with_fitted_box(item, all_tiers, self._vocabulary, keyframes, is_rough=is_candidate)
        history.refine_latest_place(vector3(item.box.center.round(3)))
        is_occluded = track.query_labels.is_occluded and not decision.is_accepted
        status = "occluded" if is_occluded else status_of(history) or item.status
        return replace(item, status=status, history=tuple(history.events))

    def _save(self, track: Track, item: SceneObject) -> None:
        identity.assign_id(track, item.class_name if item.confirmed else None, self._map)
        item = replace(item, object_id=track.object_id, former_ids=tuple(track.history.former_ids))
        self._map.save_object(item, track)

    def _duplicate_resolver(self) -> DuplicateResolver:
        return DuplicateResolver(self._map.tracks, self._accepted_label, self._vocabulary)

    def _accepted_label(self, track: Track) -> str:
        """Return "" for a missing track, and for an unchecked, rejected or background label."""
        is_checked = track.has_classifier_scores or track.query_labels.label or track.is_edited
        if not is_checked or track.history.is_missing:
            return ""
        decision = self._label_decision(track)
        is_background = not track.is_edited and decision.label in self._vocabulary.background
        return decision.label if decision.is_accepted and not is_background else ""

    def _is_confirmed(self, track: Track, item: SceneObject, duplicates: DuplicateResolver) -> bool:
        if track.is_edited:
            return not track.edits.deleted_as
        if track.history.is_missing:
            earlier = self._map.objects.get(track.object_id)
            return earlier is not None and earlier.confirmed
        if item.is_unknown:
            return True
        # Leaves in front of a table can pass for its top. Only their height shows the mistake.
        object_class = self._vocabulary.object_class(item.class_name)
        if object_class.stands and item.box.extent[2] > (object_class.max_height_m or np.inf):
            return False
        return bool(duplicates.label_of(track)) and not (
            duplicates.is_suppressed(track) or self._is_already_imported(item)
        )

    def _mark_returned_imports(self, seen: SceneObject) -> None:
        """Mark a missing imported object as returned, if the camera has now seen it again."""
        for imported in self._imports_at(seen):
            if imported.status != "missing" or not imported.history:
                continue
            departure, seen_ns = imported.history[-1], seen.last_seen_ns or 0
            if seen_ns > departure.stamp_ns and self._is_same_object(imported, seen):
                event = Event("returned", departure.stamp_ns, seen_ns, departure.place)
                history = (*imported.history, event)
                self._map.save_object(replace(imported, status="tracked", history=history))

    def _is_already_imported(self, seen: SceneObject) -> bool:
        return any(
            imported.is_present and self._is_same_object(imported, seen)
            for imported in self._imports_at(seen)
        )

    def _imports_at(self, seen: SceneObject) -> list[SceneObject]:
        return self._map.imports_near(seen.box.center, 2 * SAME_PLACE_SLACK_M)

    def _is_same_object(self, imported: SceneObject, seen: SceneObject) -> bool:
        names = (seen.class_name, *self._vocabulary.object_class(seen.class_name).kinds)
        is_there = imported.box.contains(seen.box.center, SAME_PLACE_SLACK_M)
        return is_there and self._vocabulary.canonical(imported.class_name) in names


def with_fitted_box(
    item: SceneObject,
    track: Track,
    vocabulary: Vocabulary,
    keyframes: Keyframes,
    *,
    is_rough: bool = False,
) -> SceneObject:
    """Return `item` with the box and facing direction that this track measures."""
    object_class = vocabulary.things.get(item.class_name)
    if object_class is None:
        # A class outside the vocabulary stands on the floor if a similar class does.
        similar_labels = item.class_name.rpartition(" ")[2], best_label(track.detector_votes())
        stands = any(vocabulary.object_class(label).stands for label in similar_labels)
        object_class = ObjectClass(stands=stands)
    fitted = fit_box(track, object_class, keyframes, is_rough=is_rough)
    return replace(
        item,
        box=fitted.box,
        orientation=fitted.facing,
        status="tracked" if fitted.is_whole else "partially_seen",
        is_whole=fitted.is_whole,
        lower_bound_sides=fitted.lower_bound_sides,
        whole_side_uncertainty_m=round(fitted.whole_side_uncertainty_m, 3),
        uncertainty_m=fitted.uncertainty_m,
        depth_source=track.depth_source,
    )


def _is_unknown(track: Track, decision: LabelDecision) -> bool:
    return track.history.is_segment and not decision.is_accepted


def _visual_clue(sighting: TrackedSighting) -> VisualClue:
    descriptor = f"{best_label(sighting.scores)} {sighting.score:.2f}"
    scores = sighting.classifier_scores
    if scores:
        descriptor += f"; second opinion: {best_label(scores)} {max(scores.values()):.2g}"
    return VisualClue(view_name(sighting.keyframe_id), sighting.bbox, descriptor)
