"""Object ids. An id names its object's class, is never reused, and still resolves once replaced."""

from collections.abc import Sequence

from s_agent_ros.memory.scene_map import SceneMap, id_stem
from s_agent_ros.memory.tracking.history import Edits
from s_agent_ros.memory.tracking.track import Track

_CANDIDATE_STEM = "candidate"
_MIN_SIGHTINGS_TO_BE_ESTABLISHED = 3
_MAX_FORMER_IDS = 100


def has_class_id(track: Track) -> bool:
    """Return whether the track has an id such as 'chair_1', which it gets when first confirmed."""
    return bool(track.object_id) and not track.object_id.startswith(f"{_CANDIDATE_STEM}_")


def assign_id(track: Track, confirmed_class: str | None, scene_map: SceneMap) -> None:
    """Give the track an id that fits its class, reusing one of its own ids where possible."""
    if confirmed_class is None:
        track.object_id = track.object_id or scene_map.new_object_id(_CANDIDATE_STEM)
        return
    own_ids = class_ids(track)
    stem = id_stem(confirmed_class)
    fitting_ids = [own_id for own_id in own_ids if own_id.rpartition("_")[0] == stem]
    track.object_id = fitting_ids[0] if fitting_ids else scene_map.new_object_id(confirmed_class)
    former_ids = [own_id for own_id in own_ids if own_id != track.object_id]
    track.history.former_ids = former_ids[-_MAX_FORMER_IDS:]


def merge_identities(kept: Track, others: Sequence[Track]) -> None:
    """Give `kept` the ids of all these tracks, and the history and edits that take precedence.

    Call this before `kept` absorbs the other tracks' sightings.
    """
    tracks = sorted([*others, kept], key=_precedence)
    object_ids = [object_id for track in tracks for object_id in class_ids(track)]
    edits = [track.edits for track in tracks if track.is_edited]
    history = tracks[0].history.model_copy(deep=True)
    # Without an inspection, a listed object would be a candidate until its next label check.
    inspected = next((track.history for track in tracks if track.history.inspection), history)
    history.inspection = inspected.inspection
    history.has_provisional_inspection = inspected.has_provisional_inspection
    kept.object_id, *history.former_ids = dict.fromkeys(object_ids or [kept.object_id])
    kept.history = history
    kept.edits = edits[0] if edits else Edits()


def class_ids(track: Track) -> list[str]:
    """Return the track's current id, unless that is a candidate's, and then its former ids."""
    current_ids = [track.object_id] if has_class_id(track) else []
    return current_ids + track.history.former_ids


def _precedence(track: Track) -> tuple[bool, int, int]:
    """Return a sort key that puts established tracks first, and older tracks before newer."""
    is_established = bool(track.object_id or track.history.former_ids) and (
        has_class_id(track) or len(track.sightings) >= _MIN_SIGHTINGS_TO_BE_ESTABLISHED
    )
    return not is_established, min(track.keyframe_ids), track.id
