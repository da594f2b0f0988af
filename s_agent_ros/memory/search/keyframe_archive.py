"""Giving tools the stored keyframes, and running their searches while mapping goes on."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from s_agent_ros.errors import InputError, ModelError
from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater, with_fitted_box
from s_agent_ros.memory.scene.floor_map import FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene, SearchRecord, keyframe_id_of, view_name
from s_agent_ros.memory.scene.structure import Storey
from s_agent_ros.memory.scene.word_hits import WordHits
from s_agent_ros.memory.scene_map import SceneMap
from s_agent_ros.memory.search.search_result import MapChangedError, store_result
from s_agent_ros.memory.search.word_search import WordSearch
from s_agent_ros.memory.storage.reader import MapReader
from s_agent_ros.memory.storage.stored_map import MapAccess
from s_agent_ros.memory.structure.builder import StructureBuilder
from s_agent_ros.memory.structure.numbering import store_anchors
from s_agent_ros.memory.surfaces.voxel_map import surface_voxels
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import SearchModels
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_VIEWS_COMPARED_WITH_A_DESCRIPTION = 3
_SEARCH_ATTEMPTS = 3


class KeyframeArchive:
    """Implements `Archive`, which describes its methods. Several threads may call it at once."""

    def __init__(
        self, access: MapAccess, models: SearchModels, vocabulary: Vocabulary, config: MemoryConfig
    ) -> None:
        self.vocabulary = vocabulary
        self._access = access
        self._models = models
        self._config = config
        self._reader = MapReader(access.path)
        self._keyframes: Keyframes | None = None
        self._keyframes_version = 0, 0
        self._structure = StructureBuilder(vocabulary)
        self._numbering_lock = threading.Lock()
        # Two searches at once could each add the same new object.
        self._search_lock = threading.Lock()

    def close(self) -> None:
        self._reader.close()

    def keyframes(self) -> Keyframes:
        scene = self._access.scene()
        version = scene.keyframes_taken, scene.correction_count
        if not self._keyframes or version != self._keyframes_version:
            self._keyframes, self._keyframes_version = self._reader.keyframes(), version
        return self._keyframes

    def floor_map(self, scene: Scene, index: int) -> FloorMap:
        return self._structure.floor_map(scene, self.keyframes(), index)

    def storeys(self, scene: Scene) -> tuple[Storey, ...]:
        with self._numbering_lock:
            scene = replace(scene, anchors=self._access.scene().anchors)
            storeys, anchors = self._structure.storeys(scene, self.keyframes())
            # A process that only reads numbers the new parts as the next writer will.
            if self._access.is_held and len(anchors) > len(scene.anchors):
                self._access.apply(partial(store_anchors, anchors))
        return storeys

    def surface_points(self, bounds: Floats) -> Floats:
        return surface_voxels(self.keyframes(), bounds).points

    def masks(self, item: SceneObject) -> dict[int, Mask]:
        return {
            sighting.keyframe_id: sighting.mask
            for track in self._reader.tracks(item.object_id)
            for sighting in track.sightings
            if not sighting.is_placed
        }

    def hits(self, word: str) -> WordHits:
        return WordHits(word, self._models.encoder(word), self.keyframes())

    def find(self, word: str, must_stop: Callable[[], bool]) -> Scene:
        embedding, classifier = self._models.encoder(word), self._models.classifier
        vocabulary, config = self.vocabulary, self._config
        with self._search_lock:
            for _ in range(_SEARCH_ATTEMPTS):
                # The search takes seconds, so it reads a copy on the asker's thread.
                with self._access.private_copy() as copy:
                    hits = WordHits(word, embedding, copy.keyframes)
                    search = WordSearch(word, hits, classifier, copy, vocabulary, config)
                    result = search.run(must_stop)
                # Only storing the result takes a turn between two observations.
                try:
                    self._access.apply(partial(store_result, result, vocabulary, config))
                except MapChangedError:
                    continue
                return self._access.scene()
        raise ModelError(f"Mapping kept changing what the search for '{word}' found. Ask again.")

    def fit(self, item: SceneObject, contests: Sequence[Sequence[str]]) -> float:
        keyframes = self.keyframes()
        clues = (
            clue for clue in item.visual_clues if keyframes.is_intact(keyframe_id_of(clue.view))
        )
        crops = [
            keyframes.crop(keyframe_id_of(clue.view), clue.bbox)
            for clue in islice(clues, _VIEWS_COMPARED_WITH_A_DESCRIPTION)
        ]
        if not crops:
            raise InputError(f"Every keyframe that shows {item.object_id} is damaged.")
        phrases = [phrase for contest in contests for phrase in contest]
        scores_by_crop = self._models.classifier(crops, phrases)
        shares = []
        for contest in contests:
            scores = np.array(
                [[of_crop[phrase] for phrase in contest] for of_crop in scores_by_crop]
            )
            shares.append(np.mean(scores[:, 0] / (scores[:, 0] + scores[:, 1:].max(axis=1))))
        return round(float(min(shares)), 3)

    def note_fits(self, phrase: str, fits: Mapping[str, float]) -> Scene:
        def store_fits(scene_map: SceneMap) -> None:
            tracks = [track for track in scene_map.tracks.values() if track.object_id in fits]
            keyframes = scene_map.keyframes
            with scene_map.transaction():
                for track in tracks:
                    names = track.query_labels.names | {phrase: fits[track.object_id]}
                    track.query_labels = track.query_labels.model_copy(update={"names": names})
                ObjectUpdater(scene_map, self.vocabulary, self._config).update(tracks)
                record = SearchRecord(keyframes.latest_id, len(keyframes.views))
                scene_map.record_search(phrase, record)

        self._access.apply(store_fits)
        return self._access.scene()

    def without_views(self, item: SceneObject, views: Collection[str]) -> SceneObject | None:
        keyframes = self.keyframes()
        single_view_tracks = [
            Track.start(track.id, sighting, keyframes.depth(sighting.keyframe_id))
            for track in self._reader.tracks(item.object_id)
            for sighting in track.sightings
            if view_name(sighting.keyframe_id) not in views
            and keyframes.is_intact(sighting.keyframe_id)
        ]
        if not single_view_tracks:
            return None
        rebuilt, *others = single_view_tracks
        for other in others:
            rebuilt.absorb(other, keyframes.depth)
        clues = tuple(clue for clue in item.visual_clues if clue.view not in views)
        return with_fitted_box(
            replace(item, visual_clues=clues), rebuilt, self.vocabulary, keyframes
        )
