"""Object ids: each names its class, none is given out twice, and every former one resolves."""

from collections.abc import Sequence

from s_agent_ros.memory.scene_map import SceneMap, id_stem
from s_agent_ros.memory.tracking.history import Edits
from s_agent_ros.memory.tracking.track import Track

_CANDIDATE = "candidate"
_ESTABLISHED_SIGHTINGS = 3
_MAX_FORMER_IDS = 100


def is_named(track: Track) -> bool:
    """Whether it has ever counted as an object."""
    return bool(track.object_id) and not track.object_id.startswith(f"{_CANDIDATE}_")


def name(track: Track, confirmed_class: str | None, scene_map: SceneMap) -> None:
    if confirmed_class is None:
        track.object_id = track.object_id or scene_map.new_object_id(_CANDIDATE)
        return
    own_ids = [track.object_id] * is_named(track) + track.history.former_ids
    fitting = (it for it in own_ids if it.rpartition("_")[0] == id_stem(confirmed_class))
    track.object_id = next(fitting, None) or scene_map.new_object_id(confirmed_class)
    track.history.former_ids = [it for it in own_ids if it != track.object_id][-_MAX_FORMER_IDS:]


def inherit(heir: Track, others: Sequence[Track]) -> None:
    """Give `heir` the ids and edits of tracks that turn out to be it, and the eldest's past.

    Call it before `heir` absorbs them.
    """
    family = sorted([*others, heir], key=_seniority)
    ids = [
        it for kin in family for it in (*[kin.object_id] * is_named(kin), *kin.history.former_ids)
    ]
    history = family[0].history.model_copy(deep=True)
    heir.object_id, *history.former_ids = dict.fromkeys(ids or [heir.object_id])
    heir.history = history
    heir.edits = next((kin.edits for kin in family if kin.edits.is_any), Edits())


def _seniority(track: Track) -> tuple[bool, int, int]:
    is_established = bool(track.object_id or track.history.former_ids) and (
        is_named(track) or len(track.sightings) >= _ESTABLISHED_SIGHTINGS
    )
    return not is_established, min(track.keyframe_ids), track.id
