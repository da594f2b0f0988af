"""Questions of where, which way and when."""

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    FOCUS,
    Options,
    Pivot,
    Sides,
    each,
    require,
    token,
)
from s_agent_ros.agent.language.meaning.phrases import Phrases
from s_agent_ros.agent.language.queries import ASKER, NounPhrase, Query
from s_agent_ros.agent.language.tokens import Token


class Places(Phrases):
    def where(self, *parts: object) -> Query:
        things = each(NounPhrase, parts)
        if not things:
            is_me = "follow" not in self.flags and "asker" in self.flags
            things = [ASKER if is_me else FOCUS]
        return queries.PositionQuery(tuple(things), "location")

    def which_area(self, thing: NounPhrase, word: Token | None = None) -> Query:
        require(thing != ASKER and (word is None or word.value == "inside"))
        return queries.RegionQuery((thing,))

    def direction(self, *parts: object) -> Query:
        (target,), offered = each(NounPhrase, parts), each(Sides, parts)
        require((word := token("REL", parts)) is None or word.value in ("on", "inside"))
        pivots = {it.thing for it in each(Pivot, parts)} | {it.pivot for it in offered if it.pivot}
        require(len(pivots) < 2 and target != ASKER)
        choices = offered[-1].choices if offered else {}
        return queries.PositionQuery((target, *pivots), "direction", choices)

    def which_side(self) -> Sides:
        return Sides({"left": "left", "right": "right"}, None)

    def near_or_far(self, *things: NounPhrase) -> Query:
        worded = next(it.text for it in self.tokens if it.kind == "_NEAR_OR_FAR")
        near = next(word for word in ("nearby", "near", "close") if word in worded)
        return queries.PositionQuery(things, "proximity", {"near": near, "far": "far"})

    def orientation(self, *parts: object) -> Query:
        require(all(it.thing == ASKER for it in each(Pivot, parts)))
        choices = {key: worded for it in each(Sides, parts) for key, worded in it.choices.items()}
        return queries.FacingQuery(tuple(each(NounPhrase, parts)), choices=choices)

    def either_way(self, *parts: object) -> Query:
        things = (ASKER, *each(NounPhrase, parts))[-2:]
        worded = " ".join(it.text for it in self.tokens)
        toward = next((word for word in ("towards", "toward") if word in worded), "facing")
        return queries.FacingQuery(things, "which", {"toward": toward, "away": "away"})

    def mutual(self, *parts: object) -> Query:
        things, kinds = tuple(each(NounPhrase, parts)), {it.kind for it in self.tokens}
        require(len(things) == 2 or things[0].is_plural or things[0].number == 2)
        if "_SAME_WAY" in kinds:
            return queries.FacingQuery(things, "same_way")
        if word := token("REL", parts):
            require(
                len(things) == 2
                and word.value in ("next_to", "near", "far", "touching", "level_with")
            )
            return queries.CheckQuery(things[:1], self.related(word, things[1]))
        require("apart" in self.flags and "_FACING_AWAY" not in kinds)
        return queries.FacingQuery(things, "each_other")

    def best_view(self, *parts: object) -> Query:
        return queries.ViewQuery(tuple(each(NounPhrase, parts)), "best_view")

    def order(self, *parts: object) -> Query:
        things = tuple(each(NounPhrase, parts)) or each(Options, parts)[0].things
        is_order = any(it.kind == "_ORDER" and "order" in it.text for it in self.tokens)
        require(is_order or "first" in parts)
        return queries.ViewQuery(things, "order" if is_order else "first")

    def first(self) -> str:
        return "first"

    def sooner(self, *things: NounPhrase) -> Query:
        return queries.ViewQuery(things, "sooner")

    def later(self, *things: NounPhrase) -> Query:
        return queries.ViewQuery(things[::-1], "sooner")
