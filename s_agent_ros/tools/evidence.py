"""Level 1: what the images show."""

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene import Scene, SceneObject
from s_agent_ros.tools.names import Names
from s_agent_ros.tools.tool import GapError, Result, Tool, Workspace

VIEWS_CITED = 3
_MIN_SEARCHES = 3
_CONNECTIVES = {"a", "and", "are", "at", "from", "in", "is", "near", "not", "on", "or", "the", "to"}


class Detect(Tool):
    """The detections of a class, or of one object, that Scene Memory holds."""

    name = "detect"
    level = 1

    query: str
    required: bool = True
    """Finding none is a gap. For a count it is an answer."""

    def run(self, workspace: Workspace) -> Result:
        names = Names(workspace.scene, workspace.vocabulary)
        subject, matches = self._match(names, workspace.scene)
        found = tuple(item for item in matches if item.confirmed)
        doubtful = [] if found else [it for it in matches if it.object_id == subject]
        doubtful += names.possible_members(subject)
        if self.required and not found:
            raise _not_found(subject, doubtful, workspace.scene)
        workspace.detected_names.add(subject)
        workspace.detected.update({item.object_id: item for item in found})
        listed = ", ".join(item.object_id for item in found)
        return Result(
            f"Found {listed}." if found else f"Found no {subject}.",
            details={
                "class": subject,
                "detections": {item.object_id: _best_views(item) for item in found},
                "doubtful": [item.object_id for item in doubtful],
            },
            objects=found,
            assumptions=tuple(
                f"{item.object_id} is taken as a {item.class_name}; it may be a {item.rival_class}."
                for item in found
                if item.rival_class
            ),
        )

    def _match(self, names: Names, scene: Scene) -> tuple[str, list[SceneObject]]:
        if not scene.objects and not scene.keyframe_count:
            raise GapError("The map is empty.", "Replay a recording or run the camera first.")
        if named := names.by_id(self.query):
            return named.object_id, [named]
        if class_name := names.class_of(self.query):
            members = names.members(class_name)
            if (
                members
                or scene.searches.get(class_name, 0) >= _MIN_SEARCHES
                or not scene.keyframe_count
            ):
                return class_name, members
            if class_name in scene.searches or not scene.searches:
                raise GapError(
                    f"Too few views with depth have been searched for '{class_name}' to tell.",
                    "Move the camera around the room, and check that its depth is in range.",
                )
        raise _unknown_word(self.query, names)


def _unknown_word(words: str, names: Names) -> GapError:
    if parent := names.parent_of(words):
        return GapError(
            f"The map does not tell '{words}' from other things of the class '{parent}'.",
            f"Ask about '{parent}'.",
        )
    if _CONNECTIVES & set(words.split()):
        return GapError(
            f"The words '{words}' were not understood.",
            "Name a thing by its class or id, with no further condition.",
        )
    similar = " or ".join(
        f"'{name}'" for name in names.similar(words) if name != names.class_of(words)
    )
    advice = f"Ask about {similar}, or add" if similar else "Add"
    return GapError(
        f"Nothing called '{words}' is in the map, and the detector has not looked for it.",
        f"{advice} it to the vocabulary and map the room again.",
    )


def _best_views(item: SceneObject) -> list[dict[str, object]]:
    return [{"view": clue.view, "bbox": clue.bbox} for clue in item.visual_clues[:VIEWS_CITED]]


def _not_found(subject: str, doubtful: list[SceneObject], scene: Scene) -> GapError:
    if doubtful:
        likeliest = max(doubtful, key=lambda item: len(item.visual_clues))
        doubt = "was seen in too few views, or its label is disputed"
        if likeliest.confirmed:
            doubt = f"is mapped as a {likeliest.class_name}"
        return GapError(
            f"No {subject} is confirmed. The likeliest, {likeliest.object_id}, {doubt}.",
            f"Look at {point_text(likeliest.box.center)} from nearby and from another side.",
        )
    searched = (
        f"in {scene.searches[subject]} keyframes" if subject in scene.searches else "in the map"
    )
    return GapError(
        f"No {subject} was found {searched}.",
        f"Point the camera at where the {subject} should be, or import its box.",
    )
