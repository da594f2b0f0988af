"""The meanings of the parts of a question: viewpoints, noun phrases, conditions and lists."""

import re
from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    UNSTATED,
    Exclusion,
    InvalidReadingError,
    Options,
    Reference,
    Sides,
    Topic,
    find_token,
    first_of_type,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NounPhrase,
    Reading,
    SizeComparison,
    Superlative,
    Viewpoint,
)
from s_agent_ros.agent.language.tokens import Token, Tokens
from s_agent_ros.tools.relations.filters import Relation
from s_agent_ros.tools.relations.sectors import Sector
from s_agent_ros.tools.spatial.measure import METRES_PER_UNIT, Unit
from s_agent_ros.tools.tool import MAX_PHRASE_CHARACTERS
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.vocabulary.attributes import split_attributes

_MAX_NAME_WORDS = 5


class PhraseRules:
    """The grammar rules for parts of questions, and the context that every rule can consult."""

    def __init__(self, tokens: Tokens, names: Names, previous: Reading | None) -> None:
        self.tokens = tokens.symbols
        self.flags = tokens.flags
        self.names = names
        self.previous = previous
        self.rejection_reason = ""
        """Why a grammatical reading was rejected, if the asker can do something about that."""

    def has(self, *kinds: str) -> bool:
        """Return whether the question has a token of one of these kinds, anywhere."""
        return any(word.kind in kinds for word in self.tokens)

    def require_with_reason(self, condition: bool, rejection_reason: str) -> None:
        """Reject the current reading unless the condition holds, with a reason for the asker."""
        if not condition:
            self.rejection_reason = rejection_reason
            raise InvalidReadingError

    def follow_up(self, part: object) -> Reading:
        """Return the previous question's reading, changed to use `part`."""
        rejection_reason = (
            "It reads as a follow-up, but no question came before it in this conversation."
        )
        self.require_with_reason(self.previous is not None, rejection_reason)
        return follow_ups.apply_follow_up(cast(Reading, self.previous), part, self.names)

    # Viewpoints

    def viewpoint(self, first: Viewpoint, second: Viewpoint | None = None) -> Viewpoint:
        """Combine where the asker stands with what they face, in either order."""
        if second is None:
            return first
        place, heading = sorted((first, second), key=lambda part: part.face is not None)
        require(place.face is None and heading.face and not place.turned_away)
        return replace(place, face=heading.face, turned_away=heading.turned_away)

    def stand(self, phrase: NounPhrase) -> Viewpoint:
        return Viewpoint(phrase)

    def own_view(self, phrase: NounPhrase) -> Viewpoint:
        require(phrase == ASKER)
        return Viewpoint()

    def seat(self, *parts: object) -> Viewpoint:
        sitting = find_token("SITTING", parts)
        return Viewpoint(
            parts_of_type(NounPhrase, parts)[0],
            is_seated=not (sitting and sitting.text.startswith("st")),
        )

    def turned(self) -> Viewpoint:
        return Viewpoint(turned_away=True)

    def face(self, phrase: NounPhrase) -> Viewpoint:
        return Viewpoint(face=phrase)

    def back_to(self, phrase: NounPhrase, side: Token | None = None, _: object = None) -> Viewpoint:
        require(side is None or side.value in ("back", "front"))
        return Viewpoint(face=phrase, turned_away=side is None or side.value == "back")

    # Noun phrases

    def noun_phrase(self, noun: NounPhrase, *parts: object) -> NounPhrase:
        require(noun != ASKER or not parts)
        return self.restricted(noun, parts)

    def restricted(self, noun: NounPhrase, parts: tuple[object, ...]) -> NounPhrase:
        """Add the conditions and the superlative among `parts` to a noun phrase."""
        superlatives = parts_of_type(Superlative, (noun.superlative, *parts))
        require(len(superlatives) < 2)
        conditions = [
            self.anchored(part) for part in parts if isinstance(part, Condition | SizeComparison)
        ]
        superlative = superlatives[0] if superlatives else None
        return replace(noun, conditions=(*noun.conditions, *conditions), superlative=superlative)

    def anchored(self, condition: Condition | SizeComparison) -> Condition | SizeComparison:
        """Make the asker the anchor of a condition that has none, such as 'nearby'."""
        if isinstance(condition, Condition) and condition.relation != "between":
            # The tools take any one anchor to be enough, which 'on both tables' does not mean.
            require(all(anchor.article != "all" for anchor in condition.anchors))
        if isinstance(condition, Condition) and condition.anchors == (UNSTATED,):
            require(condition.relation in ("near", "side", "within"))
            return replace(condition, anchors=(ASKER,))
        return condition

    def name(self, *parts: Token) -> NounPhrase:
        number = find_token("NUMBER", parts)
        nouns = [part for part in parts if part.kind != "NUMBER"]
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
        """Return the noun that 'one' stands for, as in 'the big table or the small one'."""
        for word in reversed(self.tokens[: self._index_of(before)]):
            if word.kind == "NAME":
                return NounPhrase(word.text, as_worded=word.text)
        return NounPhrase("one", "focus", as_worded="one")

    def superlative_noun(self, *parts: object) -> NounPhrase:
        """Read a noun phrase that begins with a superlative, such as 'the second tallest chair'."""
        word = parts_of_type(Token, parts)[-1]
        noun = first_of_type(NounPhrase, parts)
        if noun is None:
            # 'The tallest' can stand without a noun, but 'the tall' cannot.
            require(word.kind != "SIZED" and not self._precedes_a_name(word))
            noun = self.last_named(word)
        else:
            # In 'which is bigger, the cup or the sofa', there is no bigger cup.
            require(noun != ASKER and not self.tokens[self._index_of(word) + 1].follows_a_pause)
        words = parts_of_type(Token, parts)
        superlative = self.nearest(*words) if word.kind == "NEAREST" else self.ranked(*words)
        return replace(
            noun, superlative=superlative, article="the", as_worded=f"{word.text} {noun.as_worded}"
        )

    def nearest_to(self, *parts: object) -> NounPhrase:
        return replace(
            self.superlative_noun(*parts[:-1]),
            superlative=self.nearest(*parts_of_type(Token, parts), parts[-1]),
        )

    def nearest(self, *parts: object) -> Superlative:
        word = parts_of_type(Token, parts)[-1]
        anchor = first_of_type(NounPhrase, parts)
        return Superlative(
            "distance", "least" if word.value == "closest" else "most", anchor, _rank(parts)
        )

    def trailing_nearest(self, *parts: object) -> Superlative:
        # 'The sofa, the nearest table' names two objects.
        require(not parts_of_type(Token, parts)[0].follows_a_pause)
        return self.nearest(*parts)

    def trailing_superlative(self, *parts: Token) -> Superlative:
        require(not self._precedes_a_name(parts[-1]))
        return self.ranked(*parts)

    def _precedes_a_name(self, word: Token) -> bool:
        following = self.tokens[self._index_of(word) + 1 :]
        return bool(following) and following[0].kind == "NAME" and following[0].is_attached

    def _index_of(self, word: Token) -> int:
        return next(index for index, other in enumerate(self.tokens) if other is word)

    def ranked(self, *parts: object) -> Superlative:
        size, is_more = self.size_and_direction(parts_of_type(Token, parts)[-1])
        return Superlative(size, "most" if is_more else "least", rank=_rank(parts))

    def size_and_direction(self, word: Token) -> tuple[Any, bool]:
        """Return the size that a word such as 'taller' is about, and whether it means more."""
        size = word.value[:-1]
        require(size not in ("dimensions", "high"))
        if "elevated" in self.flags and size in ("height", "top_above_floor"):
            size = "height_above_floor"
        return size, word.value.endswith("+")

    # Conditions

    def condition(self, relation: Condition | SizeComparison) -> Condition | SizeComparison:
        return relation

    def negated(self, relation: Condition | SizeComparison) -> Condition | SizeComparison:
        return replace(relation, negate=not relation.negate)

    def at(self) -> Token:
        return Token("REL", "next_to", "at")

    def related(self, word: Token, anchor: NounPhrase = UNSTATED) -> Condition:
        relation = "on" if word.kind == "SITTING" else word.value
        if relation == "far":
            return Condition("near", (anchor,), negate=True, as_worded="far")
        return Condition(cast(Relation, relation), (anchor,), as_worded=word.text)

    def reversed_relation(
        self, phrase: NounPhrase, word: Token | None = None, _: object = None
    ) -> Condition:
        """Read a reversed relation, as in 'with a lamp on it' or 'that the lamp is on'."""
        return replace(self.related(word or Token("REL", "on", "on"), phrase), reverse=True)

    def between(self, *ends: NounPhrase) -> Condition:
        return Condition("between", ends)

    def distance_limit(
        self, word: Token, metres: float, anchor: NounPhrase = UNSTATED
    ) -> Condition | SizeComparison:
        """Read a limit on a distance or on a height above the floor, such as 'within 2 m'."""
        if anchor == UNSTATED and "from_floor" in self.flags:
            return SizeComparison(
                "height_above_floor", "more" if _is_lower_limit(word) else "less", metres
            )
        # 'Is the fridge over 2 m?' is not about its distance.
        require(anchor != UNSTATED or word.text.startswith("within") or "away" in self.flags)
        return Condition("within", (anchor,), negate=_is_lower_limit(word), within_m=metres)

    def on_side(self, side: Token, anchor: NounPhrase = UNSTATED) -> Condition:
        # In 'How many chairs are left?', 'left' is not a direction.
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

    def size_comparison(
        self, word: Token, than: NounPhrase | float, *rest: Token
    ) -> SizeComparison:
        if not rest:
            size, is_more = self.size_and_direction(word)
            return SizeComparison(size, "more" if is_more else "less", than, as_worded=word.text)
        size = rest[-1].value.rstrip("+")
        require(size in ("length", "width", "depth", "height", "thickness"))
        return SizeComparison(cast(Any, size), "more" if _is_lower_limit(word) else "less", than)

    def amount(self, number: Token, unit: Token) -> float:
        """Return a length in metres."""
        require(
            unit.value in METRES_PER_UNIT
            and "area" not in self.flags
            and 0 <= float(number.value) < 1e9
        )
        return float(number.value) * METRES_PER_UNIT[cast(Unit, unit.value)]

    # Lists

    def options(self, *phrases: NounPhrase) -> Options:
        require(all(phrase.refers_to != "focus" or phrase.words == "it" for phrase in phrases))
        require(all(phrase.words != ANY_CLASS for phrase in phrases))
        return Options(phrases)

    anchor_options = options

    def side(self, word: Token, reference: NounPhrase | None = None) -> Sides:
        core = re.findall(r"(?:front|ahead|forward|back|behind|rear|left|right)[- ]?", word.text)
        worded = "".join(core).strip("- ") or word.text
        return Sides({word.value: worded}, reference)

    def sides(self, *parts: Sides) -> Sides:
        references = list(dict.fromkeys(part.reference for part in parts if part.reference))
        # In 'left of the sofa or right of it', 'it' is the sofa again.
        require(references[1:] in ([], [FOCUS]))
        choices = {sector: worded for part in parts for sector, worded in part.choices.items()}
        require(len(choices) == len(parts))
        return Sides(choices, references[0] if references else None)

    def topic(self, phrase: NounPhrase) -> Topic:
        require(
            phrase.refers_to == "name" and self.names.is_known(split_attributes(phrase.words)[1])
        )
        return Topic(phrase)

    def exclusion(self, *phrases: NounPhrase) -> Exclusion:
        return Exclusion(phrases)

    def category(self, word: Token) -> Token:
        """Accept a category, such as 'appliance' in 'Which appliance is taller, X or Y?'."""
        return word

    def reference(self, phrase: NounPhrase) -> Reference:
        return Reference(phrase)


def _rank(parts: tuple[object, ...]) -> int:
    ordinal = find_token("ORDINAL", parts)
    return int(ordinal.value) if ordinal else 1


def _is_lower_limit(word: Token) -> bool:
    """Tell a lower limit ('more than 2 m', 'over 2 m') from an upper limit ('within 2 m')."""
    require(word.kind == "LIMIT" or word.value in ("above", "under"))
    return word.value in (">", ">=", "above")
