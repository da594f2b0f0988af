"""Things, conditions, lists and the asker's stance."""

import re
from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    UNSTATED,
    Exclusion,
    Nonsense,
    Options,
    Pivot,
    Sides,
    Topic,
    each,
    require,
    token,
)
from s_agent_ros.agent.language.queries import (
    ASKER,
    Bar,
    Condition,
    NounPhrase,
    Pick,
    Reading,
    Stance,
)
from s_agent_ros.agent.language.tokens import Token, Tokens
from s_agent_ros.tools.relations.filters import Relation
from s_agent_ros.tools.relations.sectors import Sector
from s_agent_ros.tools.spatial.measure import METRES_PER_UNIT, Unit
from s_agent_ros.tools.tool import MAX_PHRASE_CHARACTERS
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.vocabulary.attributes import split_attributes

_MAX_NAME_WORDS = 5


class Phrases:
    def __init__(self, tokens: Tokens, names: Names, previous: Reading | None) -> None:
        self.tokens = tokens.symbols
        self.flags = tokens.flags
        self.names = names
        self.previous = previous
        self.complaint = ""
        """Why a reading that fitted the grammar was dropped, where the asker can mend that."""

    def has(self, *kinds: str) -> bool:
        """Whether the question holds such a symbol, even one that is left out of the parts."""
        return any(it.kind in kinds for it in self.tokens)

    def insist(self, condition: bool, complaint: str) -> None:
        if not condition:
            self.complaint = complaint
            raise Nonsense

    def follow_up(self, part: object) -> Reading:
        complaint = "It reads as a follow-up, but no question came before it in this conversation."
        self.insist(self.previous is not None, complaint)
        return follow_ups.amended(cast(Reading, self.previous), part, self.names)

    # Where the asker is

    def stance(self, first: Stance, second: Stance | None = None) -> Stance:
        if second is None:
            return first
        place, heading = sorted((first, second), key=lambda part: part.face is not None)
        require(place.face is None and heading.face and not place.turned_away)
        return replace(place, face=heading.face, turned_away=heading.turned_away)

    def stand(self, thing: NounPhrase) -> Stance:
        return Stance(thing)

    def own_view(self, thing: NounPhrase) -> Stance:
        require(thing == ASKER)
        return Stance()

    def seat(self, *parts: object) -> Stance:
        sitting = token("SITTING", parts)
        return Stance(
            each(NounPhrase, parts)[0], is_seated=not (sitting and sitting.text.startswith("st"))
        )

    def turned(self) -> Stance:
        return Stance(turned_away=True)

    def face(self, thing: NounPhrase) -> Stance:
        return Stance(face=thing)

    def back(self, thing: NounPhrase, side: Token | None = None, _: object = None) -> Stance:
        require(side is None or side.value in ("back", "front"))
        return Stance(face=thing, turned_away=side is None or side.value == "back")

    # Things

    def thing(self, noun: NounPhrase, *parts: object) -> NounPhrase:
        require(noun != ASKER or not parts)
        return self.restricted(noun, parts)

    def restricted(self, noun: NounPhrase, parts: tuple[object, ...]) -> NounPhrase:
        picks = [*filter(None, [noun.pick]), *each(Pick, parts)]
        require(len(picks) < 2)
        conditions = [self.anchored(it) for it in parts if isinstance(it, Condition | Bar)]
        return replace(
            noun, conditions=(*noun.conditions, *conditions), pick=next(iter(picks), None)
        )

    def anchored(self, condition: Condition | Bar) -> Condition | Bar:
        """'Nearby' and 'on the left' are said of the asker."""
        if isinstance(condition, Condition) and condition.relation != "between":
            # The tools take any one anchor to be enough, which 'on both tables' does not mean.
            require(all(anchor.article != "all" for anchor in condition.anchors))
        if isinstance(condition, Condition) and condition.anchors == (UNSTATED,):
            require(condition.relation in ("near", "side", "within"))
            return replace(condition, anchors=(ASKER,))
        return condition

    def name(self, *parts: Token) -> NounPhrase:
        number, nouns = token("NUMBER", parts), [it for it in parts if it.kind != "NUMBER"]
        head, words = nouns[0], " of ".join(noun.text for noun in nouns)
        require(not number or float(number.value).is_integer())
        base = {"ME": ASKER, "IT": FOCUS, "ANYTHING": ANYTHING}.get(head.kind)
        if head.kind == "ONE":
            base = self.last_named(head)
        elif base is None:
            require(len(words.split()) <= _MAX_NAME_WORDS and len(words) <= MAX_PHRASE_CHARACTERS)
            base = NounPhrase(words, is_plural=self.names.is_plural(words), as_worded=words)
        if base in (ASKER, FOCUS):
            return replace(
                base,
                is_plural=base == FOCUS and head.text in ("them", "they", "these", "those", "ones"),
            )
        article = base.article if head.article == "the" else head.article
        return replace(
            base, article=cast(Any, article), number=int(float(number.value)) if number else None
        )

    def last_named(self, before: Token) -> NounPhrase:
        """What 'one' stands for in 'the big table or the small one'."""
        named = [it.text for it in self.tokens[: self._place_of(before)] if it.kind == "NAME"]
        return (
            NounPhrase(named[-1], as_worded=named[-1])
            if named
            else NounPhrase("one", "focus", as_worded="one")
        )

    def picked(self, *parts: object) -> NounPhrase:
        word = each(Token, parts)[-1]
        # Only 'the tallest' stands without a noun; 'the tall' does not.
        require(each(NounPhrase, parts) or not (word.kind == "SIZED" or self._leads_a_name(word)))
        noun = next(iter(each(NounPhrase, parts)), None) or self.last_named(word)
        # In 'which is bigger, the cup or the sofa', there is no bigger cup.
        following = self.tokens[self._place_of(word) + 1 :]
        require(noun != ASKER and not (each(NounPhrase, parts) and following[0].follows_a_pause))
        pick = (
            self.nearest(*parts[:-1] if each(NounPhrase, parts) else parts)
            if word.kind == "NEAREST"
            else self.ranked(*parts)
        )
        return replace(noun, pick=pick, article="the", as_worded=f"{word.text} {noun.as_worded}")

    def nearest_to(self, *parts: object) -> NounPhrase:
        return replace(self.picked(*parts[:-1]), pick=self.nearest(*each(Token, parts), parts[-1]))

    def nearest(self, *parts: object) -> Pick:
        word, anchor = each(Token, parts)[-1], next(iter(each(NounPhrase, parts)), None)
        return Pick(
            "distance", "least" if word.value == "closest" else "most", anchor, _rank(parts)
        )

    def close_by(self, *parts: object) -> Pick:
        # 'The sofa, the nearest table' is two things.
        require(not each(Token, parts)[0].follows_a_pause)
        return self.nearest(*parts)

    def outdoing(self, *parts: Token) -> Pick:
        require(not self._leads_a_name(parts[-1]))
        return self.ranked(*parts)

    def _leads_a_name(self, word: Token) -> bool:
        following = self.tokens[self._place_of(word) + 1 :]
        return bool(following) and following[0].kind == "NAME" and following[0].is_attached

    def _place_of(self, word: Token) -> int:
        return next(at for at, it in enumerate(self.tokens) if it is word)

    def ranked(self, *parts: object) -> Pick:
        size, is_more = self.graded(each(Token, parts)[-1])
        return Pick(size, "most" if is_more else "least", rank=_rank(parts))

    def graded(self, word: Token) -> tuple[Any, bool]:
        """The size that 'taller' or 'tall' is about, and whether it means more of it."""
        size = word.value[:-1]
        require(size not in ("dimensions", "high"))
        if "elevated" in self.flags and size in ("height", "top_above_floor"):
            size = "height_above_floor"
        return size, word.value.endswith("+")

    # Conditions

    def condition(self, relation: Condition | Bar) -> Condition | Bar:
        return relation

    def negated(self, relation: Condition | Bar) -> Condition | Bar:
        return replace(relation, negate=not relation.negate)

    def at(self) -> Token:
        return Token("REL", "next_to", "at")

    def related(self, word: Token, anchor: NounPhrase = UNSTATED) -> Condition:
        relation = "on" if word.kind == "SITTING" else word.value
        if relation == "far":
            return Condition("near", (anchor,), negate=True, as_worded="far")
        return Condition(cast(Relation, relation), (anchor,), as_worded=word.text)

    def carrying(self, thing: NounPhrase, word: Token | None = None, _: object = None) -> Condition:
        """'With a lamp on it', or 'that the lamp is on'."""
        return replace(self.related(word or Token("REL", "on", "on"), thing), reverse=True)

    def between(self, *ends: NounPhrase) -> Condition:
        return Condition("between", ends)

    def limited(self, word: Token, metres: float, anchor: NounPhrase = UNSTATED) -> Condition | Bar:
        if anchor == UNSTATED and "from_floor" in self.flags:
            return Bar("height_above_floor", "more" if _is_above(word) else "less", metres)
        # 'Is the fridge over 2 m?' is not about its distance.
        require(anchor != UNSTATED or word.text.startswith("within") or "away" in self.flags)
        return Condition("within", (anchor,), negate=_is_above(word), within_m=metres)

    def sided(self, side: Token, anchor: NounPhrase = UNSTATED) -> Condition:
        # 'How many chairs are left?'
        require(anchor != UNSTATED or side.text not in ("left", "right", "back"))
        return Condition("side", (anchor,), sector=cast(Sector, side.value))

    def facing(self, anchor: NounPhrase) -> Condition:
        return Condition("facing", (anchor,), as_worded="facing")

    def facing_away(self, anchor: NounPhrase) -> Condition:
        return Condition("facing_away", (anchor,), as_worded="away")

    def on_floor(self) -> Condition:
        return Condition("on_floor", as_worded="floor")

    def in_region(self, *numbers: Token) -> Condition:
        return Condition("in_region", region=tuple(float(number.value) for number in numbers))

    def in_area(self, area: Token) -> Condition:
        return Condition("in_region", region_name=area.value, as_worded=area.value)

    def in_view(self, word: Token, view: Token) -> Condition:
        require(word.value in ("inside", "on"))
        return Condition("in_view", view=view.value)

    def exceeding(self, word: Token, than: NounPhrase | float, *rest: Token) -> Bar:
        if not rest:
            size, is_more = self.graded(word)
            return Bar(size, "more" if is_more else "less", than, as_worded=word.text)
        size = rest[-1].value.rstrip("+")
        require(size in ("length", "width", "depth", "height", "thickness"))
        return Bar(cast(Any, size), "more" if _is_above(word) else "less", than)

    def amount(self, number: Token, unit: Token) -> float:
        require(
            unit.value in METRES_PER_UNIT
            and "area" not in self.flags
            and 0 <= float(number.value) < 1e9
        )
        return float(number.value) * METRES_PER_UNIT[cast(Unit, unit.value)]

    # Lists

    def options(self, *things: NounPhrase) -> Options:
        require(all(thing.refers_to != "focus" or thing.words == "it" for thing in things))
        require(all(thing.words != ANY_CLASS for thing in things))
        return Options(things)

    rivals = options

    def side(self, word: Token, pivot: NounPhrase | None = None) -> Sides:
        core = re.findall(r"(?:front|ahead|forward|back|behind|rear|left|right)[- ]?", word.text)
        worded = "".join(core).strip("- ") or word.text
        return Sides({word.value: worded}, pivot)

    def sides(self, *parts: Sides) -> Sides:
        pivots = list(dict.fromkeys(it.pivot for it in parts if it.pivot))
        # In 'left of the sofa or right of it', the second is the first again.
        require(pivots[1:] in ([], [FOCUS]))
        choices = {sector: worded for part in parts for sector, worded in part.choices.items()}
        require(len(choices) == len(parts))
        return Sides(choices, next(iter(pivots), None))

    def topic(self, thing: NounPhrase) -> Topic:
        require(thing.refers_to == "name" and self.names.is_known(split_attributes(thing.words)[1]))
        return Topic(thing)

    def exception(self, *things: NounPhrase) -> Exclusion:
        return Exclusion(things)

    def sort(self, word: Token) -> Token:
        """The 'appliance' of 'which appliance is taller, the fridge or the oven?'."""
        return word

    def pivot(self, thing: NounPhrase) -> Pivot:
        return Pivot(thing)


def _rank(parts: tuple[object, ...]) -> int:
    return int(ordinal.value) if (ordinal := token("ORDINAL", parts)) else 1


def _is_above(word: Token) -> bool:
    """For 'more than 2 m' and 'over 2 m', as against 'within' and 'under'."""
    require(word.kind == "LIMIT" or word.value in ("above", "under"))
    return word.value in (">", ">=", "above")
