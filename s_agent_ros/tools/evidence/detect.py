"""Level 1: what Scene Memory has already seen."""

from collections.abc import Sequence

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject, UnplacedSighting
from s_agent_ros.tools.confidence import lowest
from s_agent_ros.tools.result import MAX_LISTED, Confidence, GapError, Result, ids_of, listed
from s_agent_ros.tools.tool import KnownName, Tool
from s_agent_ros.tools.wording.english import dictionary, singular
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.tools.workspace import Workspace
from s_agent_ros.vocabulary.vocabulary import plain_name

VIEWS_CITED = 3
_MIN_SEARCHES = 3
_CLEAR_FIT = 0.7


class UnknownWordError(GapError):
    """Nobody has looked for it, so that finding none says nothing."""


class Detect(Tool, use_attribute_docstrings=False):
    """Look a class or an object id up in the memory. "object" finds everything."""

    name = "detect"
    level = 1

    query: KnownName

    def run(self, workspace: Workspace) -> Result:
        names, scene = workspace.names, workspace.scene
        if not scene.objects and not scene.keyframe_count:
            raise GapError("The map is empty.", "Replay a recording or run the camera first.")
        workspace.consulted.add(self.query)
        subject, matches = self._match(names)
        index = scene.index
        if subject == ANY_CLASS:
            by_id, missing, doubtful = index.present_by_id, index.missing, []
        else:
            by_id = {item.object_id: item for item in matches if item.is_present}
            missing = [item for item in matches if item.confirmed and not item.is_present]
            doubtful = [it for it in matches if it.object_id == subject and not it.confirmed]
            doubtful += names.possible_members(subject)
        workspace.note_found((self.query, subject), by_id)
        found = index.present if subject == ANY_CLASS else tuple(by_id.values())
        details: dict[str, object] = {
            "class": subject,
            "detections": {item.object_id: _best_views(item) for item in found[:MAX_LISTED]},
            "doubtful": ids_of(doubtful),
            "worth_searching": is_worth_searching(subject, names),
        }
        gone = [f"{it.object_id} has gone from {point_text(it.box.center)}" for it in missing]
        if not found:
            gap = _departure(subject, gone) if gone else _absence(subject, doubtful, scene)
            details["mitigation"] = gap.mitigation
            if gone:
                return Result(gap.gap, details, confidence="medium", assumptions=(gap.gap,))
            if glimpses := scene.glimpses.get(subject):
                note = f"Keyframes that may show a {subject}, but without depth: {glimpses}."
                return Result(gap.gap, details, confidence="low", assumptions=(note,))
            if names.is_listed(subject) or names.by_id(subject):
                return Result(gap.gap, details)
            note = (
                f"'{subject}' is not in the vocabulary, so it is easily missed or named otherwise."
            )
            return Result(gap.gap, details, confidence="low", assumptions=(note,))
        # A broad word has no complete list, and the map may hold a narrower name for the same.
        is_open_ended = subject in workspace.vocabulary.groups or any(
            it.confirmed for it in doubtful
        )
        notes = [f"Left out: {listed(gone, VIEWS_CITED, '; ')}."] * bool(gone)
        named = found if subject != ANY_CLASS else ()
        notes += [
            f"{item.object_id} is taken as a {item.class_name}; it may be a {item.rival_class}."
            for item in named
            if item.rival_class
        ]
        return Result(
            f"Found {listed(workspace.groups[subject])}.",
            details,
            confidence=lowest(
                "medium" if is_open_ended else "high", _confidence_in_name(subject, named)
            ),
            objects=found,
            chosen=found,
            assumptions=tuple(notes if subject != ANY_CLASS else ()),
        )

    def _match(self, names: Names) -> tuple[str, Sequence[SceneObject]]:
        scene, class_name = names.scene, names.class_of(self.query)
        if named := names.by_id(self.query):
            return named.object_id, [named]
        if class_name is None and _is_plainly_absent(self.query, names):
            return singular(plain_name(self.query)), []
        if class_name is None:
            raise _unknown_word(self.query, names)
        members = names.members(class_name)
        if (
            members
            or not scene.keyframe_count
            or searched_count(class_name, names) >= _MIN_SEARCHES
        ):
            return class_name, members
        if class_name in scene.searches or class_name in scene.lookups or not scene.searches:
            raise GapError(
                f"Too few views with depth have been searched for '{class_name}' to tell.",
                "Move the camera around the room, and check that its depth is in range.",
            )
        raise _unknown_word(self.query, names)


def _is_plainly_absent(words: str, names: Names) -> bool:
    """An object list has no images to search, so an everyday word that it lacks is not in it."""
    parts = plain_name(words).split()
    return (
        not names.scene.keyframe_count
        and 0 < len(parts) <= 2
        and not names.kind_of(words)
        and not parts[-1].endswith(("ed", "ly"))
        and all(part in dictionary() and not names.class_of(part) for part in parts)
    )


def searched_count(class_name: str, names: Names) -> int:
    scene = names.scene
    lookup = scene.lookups.get(class_name)
    streamed = (scene.searches.get(label, 0) for label in names.labels(class_name))
    return max(*streamed, lookup.searched_count if lookup else 0)


def is_worth_searching(class_name: str, names: Names) -> bool:
    """Whether vlm_ground has views or doubts that it has not been through."""
    scene = names.scene
    lookup = scene.lookups.get(class_name)
    if lookup and lookup.keyframe_count >= scene.keyframes_taken:
        return False
    if class_name not in scene.searches:
        return lookup is not None
    # The word joined the vocabulary after some keyframes were taken.
    if not lookup and scene.searches[class_name] < max(scene.searches.values()):
        return True
    if any(item.confirmed for item in names.members(class_name)):
        return False
    has_suspects = any(item.source == "camera" for item in names.possible_members(class_name))
    return has_suspects or scene.glimpses.get(class_name, 0) >= _MIN_SEARCHES


def glimpse_gap(subject: str, lead: UnplacedSighting) -> GapError:
    return GapError(
        f"No {subject} is confirmed. {lead.view} seems to show one, which could not be placed.",
        f"Go to {point_text(lead.seen_from)} and look along {point_text(lead.direction)}.",
    )


def _confidence_in_name(subject: str, found: tuple[SceneObject, ...]) -> Confidence:
    """A word from a question was checked in fewer views than a class from the stream."""
    fits = [
        it.also_called[subject]
        for it in found
        if it.source == "camera" and subject in it.also_called
    ]
    if not fits:
        return "high"
    return "medium" if min(fits) >= _CLEAR_FIT else "low"


def _unknown_word(words: str, names: Names) -> GapError:
    if kind := names.kind_of(words):
        return UnknownWordError(
            f"The map does not tell '{words}' from other things of the class '{kind[1]}'.",
            f"Ask about '{kind[1]}'.",
        )
    similar = [f"'{name}'" for name in names.similar(words) if name != names.class_of(words)]
    remedy = "Search the keyframes" if names.scene.keyframe_count else "Map the place with a camera"
    return UnknownWordError(
        f"Nothing called '{words}' is in the map, and no image has been searched for it.",
        f"{remedy}, or ask about {' or '.join(similar) or 'a thing that `objects` lists'}.",
    )


def _best_views(item: SceneObject) -> list[dict[str, object]]:
    return [{"view": clue.view, "bbox": clue.bbox} for clue in item.visual_clues[:VIEWS_CITED]]


def _departure(subject: str, gone: list[str]) -> GapError:
    return GapError(
        f"{listed(gone, VIEWS_CITED, '; ')}, and has not been seen since.",
        f"Look for it elsewhere, or ask where the {subject} was last seen.",
    )


def _absence(subject: str, doubtful: list[SceneObject], scene: Scene) -> GapError:
    lookup = scene.lookups.get(subject)
    if doubtful:
        likeliest = max(doubtful, key=lambda it: (it.status == "occluded", len(it.visual_clues)))
        doubt = "was seen in too few views, or its label is disputed"
        if likeliest.status == "occluded":
            doubt = "is occluded in the views that could confirm it"
        elif likeliest.confirmed:
            doubt = f"is mapped as a {likeliest.class_name}"
        return GapError(
            f"No {subject} is confirmed. The likeliest, {likeliest.object_id}, {doubt}.",
            f"Look at {point_text(likeliest.box.center)} from nearby and from another side.",
        )
    if lookup and lookup.lead:
        return glimpse_gap(subject, lookup.lead)
    count = scene.searches.get(subject) or (lookup and lookup.searched_count)
    return GapError(
        f"No {subject} was found in {f'{count} keyframes' if count else 'the map'}.",
        f"Point the camera at where the {subject} should be, or import its box.",
    )
