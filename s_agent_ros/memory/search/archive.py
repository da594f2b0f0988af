"""What a question can draw on beyond the objects: the keyframes, and models to read them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from s_agent_ros.geometry.arrays import Floats
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.object_updater import ObjectUpdater, shaped
from s_agent_ros.memory.scene.floor_map import FloorMap, survey
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.snapshot import (
    Scene,
    SceneObject,
    SearchRecord,
    keyframe_id_of,
    view_name,
)
from s_agent_ros.memory.search.word_hits import WordHits
from s_agent_ros.memory.search.word_search import WordSearch
from s_agent_ros.memory.storage.map_file import open_map
from s_agent_ros.memory.storage.store import SceneStore, read_surfaces, read_tracks
from s_agent_ros.memory.storage.stored_map import MapAccess
from s_agent_ros.memory.tracking.track import Track
from s_agent_ros.perception.observation import SearchModels
from s_agent_ros.vocabulary.vocabulary import Vocabulary

_VIEWS_DESCRIBED = 3


class Archive:
    def __init__(
        self, access: MapAccess, vision: SearchModels, vocabulary: Vocabulary, config: MemoryConfig
    ) -> None:
        self._map = access
        self._vision = vision
        self.vocabulary = vocabulary
        self._config = config
        self._db = open_map(access.path)
        self._keyframes: Keyframes | None = None
        self._state = 0, 0
        self._floor: tuple[Keyframes, FloorMap] | None = None

    def keyframes(self) -> Keyframes:
        scene = self._map.scene()
        state = scene.keyframes_taken, scene.correction_count
        if not self._keyframes or state != self._state:
            self._keyframes, self._state = Keyframes(self._db), state
        return self._keyframes

    def floor_map(self, floor_z_m: float) -> FloorMap:
        keyframes = self.keyframes()
        if not self._floor or self._floor[0] is not keyframes:
            self._floor = keyframes, survey(keyframes, floor_z_m)
        return self._floor[1]

    def surfaces(self, object_ids: Collection[str]) -> dict[str, Floats]:
        return read_surfaces(self._db, object_ids)

    def hits(self, word: str) -> WordHits:
        return WordHits(word, self._vision.encoder(word), self.keyframes())

    def find(self, word: str, must_stop: Callable[[], bool]) -> Scene:
        """Search the keyframes for a class of things, and return the scene with what was found."""
        embedding = self._vision.encoder(word)

        def search(store: SceneStore) -> None:
            hits, classifier = WordHits(word, embedding, store.keyframes), self._vision.classifier
            WordSearch(word, hits, classifier, store, self.vocabulary, self._config).run(must_stop)

        self._map.apply(search)
        return self._map.scene()

    def fit(self, item: SceneObject, contests: Sequence[Sequence[str]]) -> float:
        """The least share that the first phrase of any contest wins, over the best views."""
        crops = [
            self.keyframes().crop(keyframe_id_of(clue.view), clue.bbox)
            for clue in item.visual_clues[:_VIEWS_DESCRIBED]
        ]
        opinions = self._vision.classifier(crops, [it for phrases in contests for it in phrases])
        shares = []
        for phrases in contests:
            scores = np.array([[opinion[phrase] for phrase in phrases] for opinion in opinions])
            shares.append(np.mean(scores[:, 0] / (scores[:, 0] + scores[:, 1:].max(axis=1))))
        return round(float(min(shares)), 3)

    def note_fits(self, phrase: str, fits: Mapping[str, float]) -> Scene:
        """Keep how well a description fits each of these objects."""

        def note(store: SceneStore) -> None:
            tracks = [track for track in store.tracks.values() if track.object_id in fits]
            with store.transaction():
                for track in tracks:
                    names = track.query_labels.names | {phrase: fits[track.object_id]}
                    track.query_labels = track.query_labels.model_copy(update={"names": names})
                ObjectUpdater(store, self.vocabulary, self._config).update(tracks)
                keyframes = store.keyframes
                store.note_lookup(phrase, SearchRecord(keyframes.latest_id, len(keyframes.views)))

        self._map.apply(note)
        return self._map.scene()

    def without_views(self, item: SceneObject, views: Collection[str]) -> SceneObject | None:
        """The object as its other sightings measure it, if any are left. The map is unchanged."""
        keyframes = self.keyframes()
        parts = [
            Track.start(track.id, sighting, keyframes.depth(sighting.keyframe_id))
            for track in read_tracks(self._db, item.object_id)
            for sighting in track.sightings
            if view_name(sighting.keyframe_id) not in views
            and sighting.keyframe_id in keyframes.views
        ]
        if not parts:
            return None
        for part in parts[1:]:
            parts[0].absorb(part, keyframes.depth)
        clues = tuple(clue for clue in item.visual_clues if clue.view not in views)
        return shaped(replace(item, visual_clues=clues), parts[0], self.vocabulary, keyframes)

    def close(self) -> None:
        self._db.close()
