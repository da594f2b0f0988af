"""The JSON schema of a model's next move: only calls that can be made, on names that exist."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import permutations
from typing import Any, NamedTuple, get_args

from s_agent_ros.agent.model.endings import ENDINGS
from s_agent_ros.support.user_files import StrictModel
from s_agent_ros.tools.registry import TOOLS
from s_agent_ros.tools.relations.filters import Relation
from s_agent_ros.tools.relations.sizes import Size
from s_agent_ros.tools.tool import REFERS_TO

MOVES: Mapping[str, type[StrictModel]] = {**TOOLS, **ENDINGS}
MAX_THOUGHT_CHARACTERS = 160
_MAX_ITEMS, _MAX_TUPLES = 6, 60

Schema = dict[str, Any]
Choices = Mapping[str, Sequence[str | int]]
"""What each kind of reference may be, at this step."""


class Ids(NamedTuple):
    """Exactly this many single objects."""

    length: int


class Form(NamedTuple):
    """One sensible combination of a tool's arguments."""

    required: dict[str, tuple[str, ...] | Ids | None]
    """Each with the values that it is narrowed to, if it is. What sets a form apart comes first."""
    optional: tuple[str, ...] = ()


_SIZES = get_args(Size)
_SPECIAL = {"within": "within_m", "side": "choices", "in_region": "region", "in_view": "view"}
_PLAIN = tuple(it for it in get_args(Relation) if it not in (*_SPECIAL, "between", "on_floor"))


def _filters(subject: str) -> list[Form]:
    anchored = {subject: None, "anchors": None}
    return [
        Form({"relation": _PLAIN, **anchored}, ("negate", "reverse")),
        Form({"relation": ("between",), subject: None, "anchors": Ids(2)}),
        Form({"relation": ("within",), **anchored, "within_m": None}, ("negate",)),
        Form({"relation": ("side",), **anchored, "choices": Ids(1)}, ("directly",)),
        Form({"relation": ("on_floor",), subject: None}, ("negate",)),
        Form({"relation": ("in_region",), subject: None, "region": None}),
        Form({"relation": ("in_region",), subject: None, "region_name": None}),
        Form({"relation": ("in_view",), subject: None, "view": None}),
    ]


_FORMS: dict[str, list[Form]] = {
    "camera_pose": [
        Form({}, ("view",)),
        Form({"stand_at": None}, ("face", "turned_away")),
        Form({"face": None}, ("turned_away",)),
    ],
    "count": [Form({"things": None}), *_filters("things")],
    "measure": [
        Form({"quantity": (*_SIZES, "dimensions"), "things": Ids(1)}, ("unit",)),
        Form({"quantity": ("distance", "center_distance"), "things": Ids(2)}, ("unit",)),
        Form({"quantity": ("angle",), "things": Ids(3)}),
        Form({"quantity": ("room_area",)}, ("unit",)),
        Form({"quantity": _SIZES, "compare": ("most", "least"), "things": None}),
        Form({"quantity": _SIZES, "compare": ("difference",), "things": Ids(2)}, ("unit",)),
        Form(
            {"quantity": _SIZES, "compare": ("more", "less"), "things": None, "than": None},
            ("unit",),
        ),
    ],
    "relpos": [
        Form({"relation": ("closest", "farthest"), "targets": None, "anchors": Ids(1)}),
        Form(
            {
                "relation": ("direction", "azimuth", "elevation", "vertical", "proximity"),
                "targets": Ids(1),
                "anchors": Ids(1),
            },
            ("choices",),
        ),
        Form({"relation": ("location",), "targets": Ids(1)}),
        *_filters("targets"),
    ],
    "history": [
        Form({"report": ("where", "when"), "things": None}),
        Form({"change": None, "report": None}, ("things", "within_s", "since", "region_name")),
    ],
    "obj_view": [
        Form({"aspect": ("best_view",), "things": Ids(1)}),
        Form({"aspect": ("visible",), "things": None, "seen_from": None}),
        Form({"aspect": ("first_seen",), "things": None}),
    ],
}


@cache
def schema_of(name: str) -> Schema:
    return MOVES[name].model_json_schema()


def reply_schema(names: Sequence[str], choices: Choices) -> Schema:
    moves = []
    for name in names:
        if forms := list(_forms(name, choices)):
            thought = {"type": "string", "maxLength": MAX_THOUGHT_CHARACTERS}
            parts = {"thought": thought, "tool": {"const": name}, "arguments": {"anyOf": forms}}
            moves.append(_closed_object(parts, list(parts)))
    return {"type": "object", "anyOf": moves}


def _forms(name: str, choices: Choices) -> Iterator[Schema]:
    properties, required = (
        schema_of(name).get("properties", {}),
        schema_of(name).get("required", []),
    )
    whole = Form(dict.fromkeys(required), tuple(it for it in properties if it not in required))
    for form in _FORMS.get(name, [whole]):
        wanted = form.required | dict.fromkeys(form.optional)
        narrowed = {
            key: _narrowed(properties[key], limit, choices) for key, limit in wanted.items()
        }
        required = list(form.required)
        # A question that names its unit leaves no choice of one.
        if "unit" in narrowed and choices["unit"]:
            narrowed["unit"], required = {"enum": list(choices["unit"])}, [*required, "unit"]
        if all(narrowed[key] for key in required):
            yield _closed_object({key: it for key, it in narrowed.items() if it}, required)


def _narrowed(
    schema: Schema, limit: tuple[str, ...] | Ids | None, choices: Choices
) -> Schema | None:
    """None where the argument could have no valid value."""
    if isinstance(limit, tuple) and not isinstance(limit, Ids):
        return {"enum": list(limit)}
    if "anyOf" in schema:
        options = [
            _narrowed(it, limit, choices) for it in schema["anyOf"] if it.get("type") != "null"
        ]
        return {"anyOf": list(filter(None, options))} if any(options) else None
    if kind := schema.get(REFERS_TO):
        names = choices["placed" if limit and kind == "things" else kind]
        return {"enum": list(names)} if names else None
    if "prefixItems" in schema:
        length = len(schema["prefixItems"])
        return {"type": "array", "items": _NUMBER, "minItems": length, "maxItems": length}
    if "items" in schema:
        items = _narrowed(schema["items"], limit, choices)
        least, most = (limit.length,) * 2 if limit else (1, schema.get("maxItems", _MAX_ITEMS))
        # An enum of arrays is the one way for a schema to ask for different items.
        if items and least > 1 and 0 < math.perm(len(items.get("enum", ())), least) <= _MAX_TUPLES:
            return {"enum": list(map(list, permutations(items["enum"], least)))}
        most = min(most, len(items.get("enum", range(most)))) if items else 0
        is_possible = most >= least
        return (
            {"type": "array", "items": items, "minItems": least, "maxItems": most}
            if is_possible
            else None
        )
    if schema.get("type") == "number":
        return _NUMBER | {"minimum": schema.get("minimum", _NUMBER["minimum"])}
    return {
        key: value
        for key, value in schema.items()
        if key not in ("title", "description", "default")
    }


_NUMBER: Schema = {"type": "number", "minimum": -100_000, "maximum": 100_000, "multipleOf": 0.01}


def _closed_object(properties: Mapping[str, Any], required: list[str]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }
