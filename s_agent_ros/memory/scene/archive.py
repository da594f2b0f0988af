"""What a tool can draw on beyond the snapshot: the keyframes, and the models that read them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

from s_agent_ros.geometry.arrays import Floats, Mask
from s_agent_ros.memory.scene.floor_map import FloorMap
from s_agent_ros.memory.scene.keyframes import Keyframes
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.memory.scene.snapshot import Scene
from s_agent_ros.memory.scene.structure import Storey
from s_agent_ros.memory.scene.word_hits import WordHits


class Archive(Protocol):
    """`KeyframeArchive` implements this. It is the only way in which tools add to the map."""

    def keyframes(self) -> Keyframes: ...

    def floor_map(self, scene: Scene, index: int) -> FloorMap:
        """Return the floor map of the storey that has this index in `scene.floors_m`."""

    def storeys(self, scene: Scene) -> tuple[Storey, ...]:
        """Return the storeys with their rooms, walls and doorways, the lowest first."""

    def surface_points(self, bounds: Floats) -> Floats:
        """Return the points of the surface map between a low and a high corner."""

    def masks(self, item: SceneObject) -> dict[int, Mask]:
        """Return the masks that depth gave an object, on the depth grid, by keyframe id."""

    def hits(self, word: str) -> WordHits:
        """Score a word against the detector's stored boxes, with no label check."""

    def find(self, word: str, must_stop: Callable[[], bool]) -> Scene:
        """Search the keyframes for a class of objects, and return the scene with what was found."""

    def fit(self, item: SceneObject, contests: Sequence[Sequence[str]]) -> float:
        """Return how well a description fits an object, from 0 to 1.

        Each contest is a phrase followed by its alternatives, such as a red, a green and a blue
        backpack. The result is the first phrase's share in the contest where it does worst.
        """

    def note_fits(self, phrase: str, fits: Mapping[str, float]) -> Scene:
        """Store how well a description fits each of these object ids, and return the new scene."""

    def without_views(self, item: SceneObject, views: Collection[str]) -> SceneObject | None:
        """Measure an object from its other views, if it has any. The map does not change."""
