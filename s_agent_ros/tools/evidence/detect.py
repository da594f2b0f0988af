"""Level 1: looking up the objects that are already in the map."""

from collections.abc import Sequence

from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene.objects import UNKNOWN, SceneObject
from s_agent_ros.tools.confidence import MEDIUM_PROBABILITY, lowest
from s_agent_ros.tools.evidence import absence
from s_agent_ros.tools.result import MAX_LISTED, Confidence, GapError, Result, ids_of, listed
from s_agent_ros.tools.tool import KnownName, Tool
from s_agent_ros.tools.wording.english import dictionary, singular
from s_agent_ros.tools.wording.labels import guesses_text
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.tools.workspace import Workspace
from s_agent_ros.vocabulary.vocabulary import plain_name

VIEWS_CITED = 3


class UnknownWordError(GapError):
    """No image has been searched for the word, so its absence from the map proves nothing."""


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
            by_id, missing, doubtful = index.named_by_id, index.missing, []
        else:
            by_id = {item.object_id: item for item in matches if item.is_present}
            missing = [item for item in matches if item.confirmed and not item.is_present]
            doubtful = [
                item for item in matches if item.object_id == subject and not item.confirmed
            ]
            doubtful += absence.doubtful_objects(subject, names)
        workspace.record_found((self.query, subject), by_id)
        found = index.named if subject == ANY_CLASS else tuple(by_id.values())
        judged = [item for item in found[:MAX_LISTED] if item.source == "camera"]
        details: dict[str, object] = {
            "class": subject,
            "detections": {item.object_id: _best_views(item) for item in found[:MAX_LISTED]},
            "probabilities": {item.object_id: _probabilities(item) for item in judged},
            "reasons": {item.object_id: item.reasons for item in judged if item.reasons},
            "doubtful": ids_of(doubtful),
            "worth_searching": is_worth_searching(subject, names),
        }
        departures = [
            f"{item.object_id} has gone from {point_text(item.box.center)}" for item in missing
        ]
        if not found:
            return _nothing_found(subject, departures, details, names)
        # A broad word has no complete list of classes, and a doubtful object that is confirmed
        # under another label may be the one meant.
        is_open_ended = subject in workspace.vocabulary.groups or any(
            item.is_named for item in doubtful
        )
        named = found if subject != ANY_CLASS else ()
        notes = []
        if departures and subject != ANY_CLASS:
            notes.append(f"Left out: {listed(departures, VIEWS_CITED, '; ')}.")
        notes += [
            f"{item.object_id} is taken as a {item.class_name}; it may be a {item.rival_class}."
            for item in named
            if item.rival_class and not item.is_unknown
        ]
        notes += [
            f"{item.object_id} has no name; best guesses: {guesses_text(item)}."
            for item in named[:MAX_LISTED]
            if item.is_unknown and guesses_text(item)
        ]
        if subject == ANY_CLASS and index.unknown:
            notes.append(f"Only named objects are meant, and not the {len(index.unknown)} unknown.")
        return Result(
            f"Found {listed(workspace.groups[subject])}.",
            details,
            confidence=lowest(
                "medium" if is_open_ended else "high", _confidence_in_name(subject, named)
            ),
            objects=found,
            chosen=found,
            assumptions=tuple(notes),
        )

    def _match(self, names: Names) -> tuple[str, Sequence[SceneObject]]:
        """Return the id or class that the query means, and the objects that match it."""
        scene, class_name = names.scene, names.class_of(self.query)
        named = names.by_id(self.query)
        if named:
            return named.object_id, [named]
        if class_name is None and _is_plainly_absent(self.query, names):
            return singular(plain_name(self.query)), []
        if class_name is None:
            raise _unknown_word_gap(self.query, names)
        members = names.members(class_name)
        if (
            members
            or class_name == UNKNOWN
            or not scene.keyframe_count
            or absence.searched_count(class_name, names) >= absence.MIN_KEYFRAMES_SEARCHED
        ):
            return class_name, members
        if (
            class_name in scene.detector_pass_counts
            or class_name in scene.word_searches
            or not scene.detector_pass_counts
        ):
            raise absence.too_few_views_gap(class_name)
        raise _unknown_word_gap(self.query, names)


def _nothing_found(
    subject: str, departures: list[str], details: dict[str, object], names: Names
) -> Result:
    """Return the result for a query that matches no object that is present."""
    gap = _departure_gap(subject, departures) if departures else _not_found_gap(subject, names)
    details = details | {"mitigation": gap.mitigation}
    if departures:
        return Result(gap.gap, details, confidence="medium", assumptions=(gap.gap,))
    if names.is_listed(subject) or names.by_id(subject):
        return Result(gap.gap, details)
    note = f"'{subject}' is not in the vocabulary, so it is easily missed or named otherwise."
    return Result(gap.gap, details, confidence="low", assumptions=(note,))


def _is_plainly_absent(words: str, names: Names) -> bool:
    """Return whether `words` is an ordinary noun that a map without images does not list.

    Such a map has nothing more to search, so the object can be reported as absent.
    """
    parts = plain_name(words).split()
    return (
        not names.scene.keyframe_count
        and 0 < len(parts) <= 2
        and not names.kind_of(words)
        and not parts[-1].endswith(("ed", "ly"))
        and all(part in dictionary() and not names.class_of(part) for part in parts)
    )


def is_worth_searching(class_name: str, names: Names) -> bool:
    """Return whether vlm_ground has keyframes or doubtful objects left to check for the class."""
    scene = names.scene
    search_record = scene.word_searches.get(class_name)
    if search_record and search_record.keyframe_count >= scene.keyframes_taken:
        return False
    if class_name not in scene.detector_pass_counts:
        return search_record is not None
    # The word joined the vocabulary after some keyframes were taken.
    if not search_record and scene.detector_pass_counts[class_name] < max(
        scene.detector_pass_counts.values()
    ):
        return True
    if any(item.confirmed for item in names.members(class_name)):
        return False
    return absence.could_be_found(class_name, names)


def _confidence_in_name(subject: str, found: tuple[SceneObject, ...]) -> Confidence:
    """Rate a searched word lower than a mapped class, since it was checked in fewer views."""
    fits = [
        item.also_called[subject]
        for item in found
        if item.source == "camera" and subject in item.also_called
    ]
    if not fits:
        return "high"
    return "medium" if min(fits) >= MEDIUM_PROBABILITY else "low"


def _unknown_word_gap(words: str, names: Names) -> GapError:
    kind = names.kind_of(words)
    if kind:
        _, class_name = kind
        return UnknownWordError(
            f"The map does not tell '{words}' from other things of the class '{class_name}'.",
            f"Ask about '{class_name}'.",
        )
    similar = [f"'{name}'" for name in names.similar(words) if name != names.class_of(words)]
    remedy = "Search the keyframes" if names.scene.keyframe_count else "Map the place with a camera"
    return UnknownWordError(
        f"Nothing called '{words}' is in the map, and no image has been searched for it.",
        f"{remedy}, or ask about {' or '.join(similar) or 'a thing that `objects` lists'}.",
    )


def _probabilities(item: SceneObject) -> dict[str, float]:
    return dict(item.label_probabilities) or {item.class_name: item.label_agreement}


def _best_views(item: SceneObject) -> list[dict[str, object]]:
    return [{"view": clue.view, "bbox": clue.bbox} for clue in item.visual_clues[:VIEWS_CITED]]


def _departure_gap(subject: str, departures: list[str]) -> GapError:
    return GapError(
        f"{listed(departures, VIEWS_CITED, '; ')}, and has not been seen since.",
        f"Look for it elsewhere, or ask where the {subject} was last seen.",
    )


def _not_found_gap(subject: str, names: Names) -> GapError:
    scene, candidate = names.scene, names.by_id(subject)
    if candidate and not candidate.confirmed:
        return GapError(
            f"No {subject} is confirmed. It is a candidate, and may be a {candidate.class_name}.",
            f"Look at {point_text(candidate.box.center)} from nearby and from another side.",
        )
    possible = absence.suspects(subject, names)
    if absence.prevent_no(possible, subject, names):
        return absence.suspects_gap(subject, possible)
    search_record = scene.word_searches.get(subject)
    if search_record and search_record.lead:
        return absence.glimpse_gap(subject, search_record.lead)
    count = scene.detector_pass_counts.get(subject) or (
        search_record.searched_count if search_record else 0
    )
    searched = f"{count} keyframes" if count else "the map"
    return GapError(
        f"No {subject} was found in {searched}.",
        f"Point the camera at where the {subject} should be, or import its box.",
    )
