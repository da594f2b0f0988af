"""The account of a question's flags: each has reached the reading, or is idle there.

The grammar must match every symbol, so only a flag could be lost. `_ACCOUNTS` has a row for every
kind of flag. If its row is false for a reading, the reading is refused and the Gap names the word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import SEARCH_QUERIES, involves_asker, walk
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NounPhrase,
    Reading,
    SizeComparison,
    Superlative,
    Viewpoint,
)
from s_agent_ros.agent.language.space_queries import (
    ClearanceQuery,
    NextViewQuery,
    PlacementQuery,
    RoomQuery,
    RouteQuery,
    SeatQuery,
    SpaceQuery,
    TrailQuery,
)
from s_agent_ros.agent.language.symbols import NOUN_KINDS, Flag, Tokens
from s_agent_ros.tools.wording.names import ANY_CLASS, Names

_PLACE_KINDS = {
    "REL", "SITTING", "SIDE", "NEAREST", "LIMIT", "RANK", "AREA", "_AT", "_BETWEEN", "_ON_FLOOR",
    "_FACING", "_FACING_AWAY", "_TO", "_FROM", "_SAME_WAY", "_EITHER_WAY", "_NEAR_OR_FAR", "_NOT",
}  # fmt: skip
_HYPOTHETICAL_QUERIES = (RouteQuery, ClearanceQuery, PlacementQuery, SeatQuery, NextViewQuery)
_ABOVE_FLOOR = ("height_above_floor", "top_above_floor")


@dataclass
class _Use:
    """What one reading has made of the question."""

    reading: Reading
    tokens: Tokens
    names: Names
    has_viewpoint: bool

    @cached_property
    def parts(self) -> list[object]:
        return list(walk(self.reading))

    @cached_property
    def terms(self) -> set[str]:
        """The sizes and relations that occur anywhere in the reading."""
        terms: set[str] = set()
        for part in self.parts:
            match part:
                case (
                    queries.MeasureQuery(quantity=term)
                    | queries.PositionQuery(relation=term)
                    | Condition(relation=term)
                    | SizeComparison(size=term)
                    | Superlative(by=term)
                ):
                    terms.add(term)
        return terms

    def asks(self, *kinds: type[queries.Query]) -> bool:
        return isinstance(self.reading.query, kinds)

    def is_about(self, *terms: str) -> bool:
        return not self.terms.isdisjoint(terms)

    def has_flag(self, *kinds: str) -> bool:
        return not self.tokens.flags.keys().isdisjoint(kinds)

    def has_article(self, article: str) -> bool:
        return any(isinstance(part, NounPhrase) and part.article == article for part in self.parts)

    @property
    def combines_sizes(self) -> bool:
        return getattr(self.reading.query, "combine", None) in ("total", "mean")

    @property
    def asks_for_a_turn(self) -> bool:
        """Whether the question is like 'Which way should I turn to face the sink?'."""
        is_to_face = any(token.kind == "_FACING" for token in self.tokens.symbols)
        has_turn = self.has_flag("turning") or (is_to_face and not self.has_viewpoint)
        return has_turn and self.is_about("direction", "azimuth") and len(self.things) == 1

    @property
    def things(self) -> tuple[NounPhrase, ...]:
        return self.reading.query.things


def unaccounted_word(
    reading: Reading, tokens: Tokens, names: Names, *, has_viewpoint: bool
) -> str | None:
    """Return the first flag's words that the reading ignores, though they may matter."""
    use = _Use(reading, tokens, names, has_viewpoint)
    lost = (flag.text for flag in tokens.flag_phrases if not _ACCOUNTS[flag.kind](flag, use))
    return next(lost, None)


def _always(flag: Flag, use: _Use) -> bool:
    return True


def _placed(flag: Flag, use: _Use) -> bool:
    """'Stacked' is idle in 'stacked on the desk', but is the point of 'How many are stacked?'."""
    asks_for_a_place = use.asks(queries.PositionQuery, queries.MeasureQuery, queries.RegionQuery)
    is_fronted = use.asks(queries.RankingQuery) or (
        flag.previous_kind == "" and flag.next_kind in ("", "WHICH")
    )
    return flag.previous_kind == "_WHERE" or (
        flag.next_kind != "NAME"
        and (flag.next_kind in _PLACE_KINDS or asks_for_a_place or is_fronted)
    )


def _possible(flag: Flag, use: _Use) -> bool:
    """'Where could my bag be?' asks where it is. 'Where could my bag be put?' does not."""
    asks_where = use.is_about("location") and use.things[0] != ASKER
    is_location = asks_where and not use.has_flag("placed", "asker")
    return use.asks_for_a_turn or is_location or use.asks(*_HYPOTHETICAL_QUERIES)


def _future(flag: Flag, use: _Use) -> bool:
    """'Would' goes with a supposed place or exception. The order of past views is no forecast."""
    has_exception = flag.text == "would" and any(phrase.excluding for phrase in use.things)
    return use.has_viewpoint or has_exception or use.asks(queries.ViewQuery) or _possible(flag, use)


def _asker(flag: Flag, use: _Use) -> bool:
    if flag.text == "here":
        is_all = use.has_flag("total", "everywhere")
        return (
            is_all
            or use.asks(SpaceQuery)
            or _hereabouts(flag, use)
            or involves_asker(use.reading.query)
        )
    return (
        flag.text in ("me", "us")
        or use.has_viewpoint
        or involves_asker(use.reading.query)
        or use.has_flag("exists", "sight")
        or use.asks(queries.ViewQuery, queries.HistoryQuery, TrailQuery, *_HYPOTHETICAL_QUERIES)
        or any(token.kind in ("_FIND", "_COUNT") for token in use.tokens.symbols[:1])
        or (use.asks(queries.PositionQuery) and not use.is_about("location"))
    )


def _hereabouts(flag: Flag, use: _Use) -> bool:
    """'In this office' is the whole map, unless the map has regions."""
    return not use.names.scene.regions or not use.asks(*SEARCH_QUERIES)


def _total(flag: Flag, use: _Use) -> bool:
    """A count is always a total, and one object's 'overall length' is its length."""
    is_single = not any(phrase.is_plural or phrase.article == "all" for phrase in use.things)
    return (
        use.combines_sizes
        or use.asks(queries.CountQuery, queries.CountComparisonQuery, SeatQuery)
        or getattr(use.reading.query, "aspect", "") in ("count", "storeys")
        or (use.asks(queries.MeasureQuery) and is_single)
        or (flag.text == "overall" and (is_single or use.asks(*SEARCH_QUERIES)))
    )


def _apart(flag: Flag, use: _Use) -> bool:
    is_mutual = use.asks(queries.FacingQuery, queries.CheckQuery) and not involves_asker(
        use.reading.query
    )
    is_between_two = ASKER not in use.things and use.asks(queries.MeasureQuery)
    return (is_mutual and flag.next_kind == "") or (
        is_between_two and use.is_about("distance", "center_distance")
    )


def _every(flag: Flag, use: _Use) -> bool:
    # A count or a list takes in all that fit anyway, as 'the tallest of all' does.
    is_subject = flag.previous_kind in ("", "WHICH", "_COUNT", "_OF", "RANK", "NEAREST")
    return (
        use.has_article("all")
        or (use.asks(queries.CheckQuery) and len(use.things) > 1)
        # 'Both on the floor and near the sofa' only stresses its 'and'.
        or (flag.text == "both" and any(token.kind == "_AND" for token in use.tokens.symbols))
        or (
            is_subject
            and use.asks(queries.CountQuery, queries.IdentifyQuery, queries.RankingQuery, RoomQuery)
        )
        or (flag.next_kind in NOUN_KINDS and use.has_article("other"))
    )


def _other(flag: Flag, use: _Use) -> bool:
    """'What else is there, apart from the cup?' names what it leaves out."""
    others = [
        part for part in use.parts if isinstance(part, NounPhrase) and part.article == "other"
    ]
    if flag.text == "other" and flag.next_kind not in (*NOUN_KINDS, "NUMBER", "RANK", "SIZED"):
        return False
    has_exclusion = any(phrase.excluding for phrase in use.things)
    return len(use.tokens.flags["other"]) <= max(len(others), has_exclusion)


def _unit(flag: Flag, use: _Use) -> bool:
    units = set(use.tokens.flags["unit"])
    return (
        use.asks(queries.MeasureQuery)
        or getattr(use.reading.query, "asks_for_amount", False)
        or (units == {"degrees"} and use.is_about("azimuth", "elevation"))
        or (units == {"m"} and (use.is_about("location") or use.asks(queries.DepthQuery)))
    )


def _directly(flag: Flag, use: _Use) -> bool:
    """Every relation other than a side is direct already: 'above' means over the footprint."""
    if use.asks(SpaceQuery):
        return getattr(use.reading.query, "report", "") == "straight"
    if use.is_about("direction") or flag.next_kind in ("NUMBER", "LIMIT"):
        return use.asks_for_a_turn
    has_limit = any(getattr(part, "within_m", None) for part in use.parts) or any(
        isinstance(part, SizeComparison) for part in use.parts
    )
    # 'Just under 2 m' sets a second limit.
    return (flag.next_kind in _PLACE_KINDS and not has_limit) or use.is_about("distance", "side")


def _sight(flag: Flag, use: _Use) -> bool:
    if use.reading.in_sight or use.is_about("in_view") or use.asks(queries.ViewQuery):
        return True
    # 'Can you see a sofa?' asks the map, and not the camera.
    return "now" not in use.tokens.flags["sight"] and not use.has_viewpoint


def _ever(flag: Flag, use: _Use) -> bool:
    """The map knows whether a cup was ever seen, but not whether it was ever on the desk."""
    is_plain = use.asks(queries.ExistsQuery) and not use.things[0].conditions
    return use.asks(queries.HistoryQuery) or (flag.text == "ever" and is_plain)


def _is_general(use: _Use) -> bool:
    words = use.things[0].words if use.things else ""
    return words == ANY_CLASS or bool(use.names.group_classes(use.names.class_of(words) or ""))


def _kind(flag: Flag, use: _Use) -> bool:
    """'What kind of thing?' asks for a class. 'What kind of chair?' asks for more than that."""
    return flag.previous_kind not in ("WHICH", "_COUNT") or (
        _is_general(use) and flag.previous_kind == "WHICH"
    )


_ACCOUNTS: dict[str, Callable[[Flag, _Use], bool]] = {
    # These words only make a sentence of the others, or are fields of every reading.
    "filler": _always,
    "filler_before_noun": _always,
    "polar": _always,
    "exists": _always,
    "any": _always,
    "indefinite": _always,
    "past": _always,
    "today": _always,
    "again": _always,
    "having": _always,
    "either": lambda flag, use: (
        any(token.kind == "_OR" for token in use.tokens.symbols) or use.has_article("a")
    ),
    # These are idle only in some places of a clause.
    "exclamation": lambda flag, use: not flag.previous_kind and flag.next_kind != "NAME",
    "follow": lambda flag, use: (
        flag.text == "and" or not (flag.previous_kind or flag.text in ("plus", "as well as"))
    ),
    "opener": lambda flag, use: not flag.previous_kind,
    "link": lambda flag, use: (
        bool(flag.next_kind or not flag.previous_kind)
        or (flag.text == "about" and use.asks(queries.MeasureQuery))
    ),
    "closer": lambda flag, use: not flag.next_kind,
    "roughly": lambda flag, use: (
        flag.next_kind not in ("NUMBER", "_AS", "_SAME") or flag.previous_kind == "LIMIT"
    ),
    "exactly": lambda flag, use: (
        flag.next_kind not in ("SIDE", "_BETWEEN", "_FACING", "LIMIT")
        and (flag.text in ("exactly", "precisely") or flag.previous_kind != "LIMIT")
        and len(use.tokens.flags["exactly"]) == 1
    ),
    "really": lambda flag, use: (
        flag.next_kind not in ("REL", "SIZED") or not use.is_about("near", "proximity")
    ),
    "upward": lambda flag, use: (
        use.asks(PlacementQuery) or flag.next_kind in _PLACE_KINDS or use.is_about(*_ABOVE_FLOOR)
    ),
    "placed": _placed,
    "kind": _kind,
    "kinds": lambda flag, use: (
        (getattr(use.reading.query, "counts_classes", False) and _is_general(use))
        or (flag.previous_kind == "WHICH" and _kind(flag, use))
    ),
    "by_size": lambda flag, use: use.is_about(*use.tokens.flags["by_size"]),
    "majority": lambda flag, use: use.has_article("most"),
    # These are idle only in some kinds of question.
    "whole": lambda flag, use: use.asks(queries.MeasureQuery, RoomQuery) or not flag.next_kind,
    "distinct": lambda flag, use: use.asks(queries.CountQuery) and flag.next_kind in NOUN_KINDS,
    "covering": lambda flag, use: (
        use.is_about("footprint", "volume") or getattr(use.reading.query, "aspect", "") == "area"
    ),
    "measure": lambda flag, use: not use.asks(queries.ExistsQuery) or not flag.previous_kind,
    "turning": lambda flag, use: use.asks_for_a_turn,
    "needed": lambda flag, use: (
        use.asks_for_a_turn or getattr(use.reading.query, "report", "") == "length"
    ),
    "possible": _possible,
    "future": _future,
    "supposing": lambda flag, use: use.has_viewpoint or use.reading.viewpoint != Viewpoint(),
    "perfect": lambda flag, use: use.has_flag("placed", "exists") or use.asks(queries.HistoryQuery),
    "ever": _ever,
    "recently": lambda flag, use: use.asks(queries.HistoryQuery),
    "hereabouts": _hereabouts,
    "everywhere": _always,
    "asker": _asker,
    "apart": _apart,
    "together": lambda flag, use: (
        use.combines_sizes
        or _apart(flag, use)
        or (use.asks(queries.CountQuery) and len(use.things) > 1)
    ),
    "away": lambda flag, use: (
        use.is_about("distance", "center_distance", "within", "near", "proximity")
        or use.asks(queries.DepthQuery, queries.HistoryQuery)
        or getattr(use.reading.query, "report", "") == "length"
    ),
    # These must show in the reading. SentenceRules.start puts 'there' in, or refuses it.
    "there": _always,
    "every": _every,
    "both": _every,
    "other": _other,
    "total": _total,
    "mean": lambda flag, use: use.combines_sizes,
    "unit": _unit,
    "area": lambda flag, use: use.asks(queries.MeasureQuery, SpaceQuery),
    "volume": lambda flag, use: use.asks(queries.MeasureQuery),
    "axis": lambda flag, use: use.asks(queries.MeasureQuery),
    "centers": lambda flag, use: (
        use.is_about("center_distance")
        or (use.asks(queries.PositionQuery) and not use.is_about("proximity"))
    ),
    "top": lambda flag, use: use.is_about("top_above_floor", "footprint", "perimeter"),
    "from_floor": lambda flag, use: use.is_about(*_ABOVE_FLOOR),
    "elevated": lambda flag, use: (
        use.is_about(*_ABOVE_FLOOR) or (" of" not in flag.text and _placed(flag, use))
    ),
    "directly": _directly,
    "sight": _sight,
}

ACCOUNTED_FLAGS = frozenset(_ACCOUNTS)
