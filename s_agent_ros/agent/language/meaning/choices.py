"""The meanings of questions that ask which."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning import follow_ups
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    UNSTATED,
    Options,
    conditions_among,
    find_token,
    first_of_type,
    has_anchor_for_all,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NounPhrase,
    Query,
    Superlative,
)
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.wording.names import ANY_CLASS

_VERTICAL_RELATIONS = {"above": "above", "under": "below", "level_with": "level-with"}


class ChoiceRules(PhraseRules):
    """The grammar rules that identify objects, or choose between options."""

    def identify(self, *parts: object) -> Query:
        (noun,) = parts_of_type(NounPhrase, parts) or [ANYTHING]
        subject = self.restricted(noun, parts)
        if (
            subject.article == "other"
            and self.previous
            and not (subject.conditions or subject.superlative)
        ):
            # 'What else is there?' is about the place of the question before.
            subject = replace(subject, conditions=follow_ups.places_of(self.previous.query))
            require(subject.conditions or isinstance(self.previous.query, queries.IdentifyQuery))
        # 'What is on both tables?' may ask for two lists.
        is_held = any(
            getattr(part, "relation", "") in ("on", "inside", "under")
            for part in subject.conditions
        )
        require(not (is_held and has_anchor_for_all(subject)))
        is_listing = subject.is_plural or subject.words == ANY_CLASS or subject.article == "all"
        # 'What furniture is there?' asks for all of a group.
        is_listing |= "exists" in self.flags and bool(self.names.group_classes(subject.words))
        is_narrowed = subject.conditions or subject.superlative or self.names.by_id(subject.words)
        require(subject != ASKER and (is_narrowed or is_listing))
        # 'Find the chair by the door' asks where it is.
        require(find_token("WHICH", parts) or is_listing)
        return queries.IdentifyQuery((subject,))

    def identify_by(self, *parts: object) -> Query:
        """Read 'Which table is the lamp on?', 'What is the sofa facing?' and the like."""
        *nouns, anchor = parts_of_type(NounPhrase, parts) or [ASKER]
        word = next(word for word in parts_of_type(Token, parts) if word.kind != "WHICH")
        restriction: Condition | Superlative
        if word.value == "faced_by":
            restriction = Condition("faced_by", (anchor,))
        elif word.kind == "NEAREST":
            restriction = self.nearest(word, anchor)
        else:
            restriction = self.reversed_relation(anchor, word)
        noun = nouns[0] if nouns else ANYTHING
        return queries.IdentifyQuery((self.restricted(noun, (restriction,)),))

    def had(self, *parts: Any) -> Query:
        """Read 'What does the desk have on it?' and 'How many cups has it got on top?'."""
        require("having" in self.flags)
        *nouns, holder = parts_of_type(NounPhrase, parts)
        word = cast(Token, find_token("REL", parts))
        require(holder.article != "a" and self.is_said_before_having(word))
        subject = self.restricted(nouns[0] if nouns else ANYTHING, (self.related(word, holder),))
        return (queries.CountQuery if self.has("_COUNT") else queries.IdentifyQuery)((subject,))

    def faced(self) -> Token:
        return Token("REL", "faced_by", "facing")

    def choice(self, subject: NounPhrase, *parts: Any) -> Query:
        """Read 'taller or shorter than the sofa', 'on or under the table' and the like."""
        require(subject.article not in ("a", "all", "most") and "either" not in self.flags)
        if isinstance(parts[0], Token):
            comparisons = tuple(self.larger_than(word, parts[2]) for word in parts[:2])
            return queries.ChoiceQuery((subject,), comparisons)
        require(all(isinstance(part, Condition | NounPhrase) for part in parts))
        require(all(len(part.anchors) < 2 for part in parts_of_type(Condition, parts)))
        require(all(condition.relation != "side" for condition in parts_of_type(Condition, parts)))
        options: tuple[Condition, ...] = parts
        if isinstance(parts[1], NounPhrase):
            # In 'on the sofa or the table', the second option repeats the relation of the first.
            options = parts[0], replace(parts[0], anchors=(parts[1],))
        all_anchors = dict.fromkeys(anchor for option in options for anchor in option.anchors)
        anchors = [anchor for anchor in all_anchors if anchor not in (UNSTATED, FOCUS)]
        if len(anchors) > 1 or any(option.relation == "on_floor" for option in options):
            require(len(anchors) == len(all_anchors))
            named_by_anchor = tuple(
                replace(option, as_worded=option.anchors[0].as_worded) if option.anchors else option
                for option in options
            )
            return queries.ChoiceQuery((subject,), named_by_anchor)
        require(not any(option.negate and option.as_worded != "far" for option in options))
        anchor = anchors[0] if anchors else ASKER
        if all(option.relation in _VERTICAL_RELATIONS for option in options):
            choices = {_VERTICAL_RELATIONS[option.relation]: option.as_worded for option in options}
            return queries.PositionQuery((subject, anchor), "vertical", choices)
        if all(option.relation == "near" for option in options):
            choices = {
                "far" if option.negate else "near": option.as_worded.split()[0]
                for option in options
            }
            return queries.PositionQuery((subject, anchor), "proximity", choices)
        anchored = tuple(replace(option, anchors=(anchor,)) for option in options)
        return queries.ChoiceQuery((subject,), anchored)

    def choice_of_anchor(self, *parts: object) -> Query:
        word = find_token("REL", parts) or find_token("SITTING", parts)
        anchors = parts_of_type(Options, parts)[0].things
        conditions = (
            self.related(word, anchor) if word else self.facing(anchor) for anchor in anchors
        )
        return self.choice(parts_of_type(NounPhrase, parts)[0], *conditions)

    def which_option(self, *parts: Any) -> Query:
        (options,) = parts_of_type(Options, parts)
        condition, *others = conditions_among(parts)
        require(not others and "either" not in self.flags)
        require(self.has("_OR") or find_token("WHICH", parts))
        # 'Is there a cup or a plate on the table?' wants a yes or a no.
        require("exists" not in self.flags)
        return queries.WhichOptionQuery(options.things, self.anchored(condition))

    def ranking(self, *parts: object) -> Query:
        (options,) = parts_of_type(Options, parts)
        superlative = first_of_type(Superlative, parts)
        word = find_token("NEAREST", parts)
        if word:
            superlative = self.nearest(word, *parts_of_type(NounPhrase, parts))
            # In 'closer to the sofa, the sink or the bed', the sofa is not one of the options.
            require(superlative.anchor or len(options.things) == 2 or "asker" in self.flags)
        return queries.RankingQuery(options.things, cast(Superlative, superlative))

    def ranking_in_category(self, *parts: object) -> Query:
        rank, nearest = find_token("RANK", parts), find_token("NEAREST", parts)
        superlative = (
            self.ranked(rank) if rank else self.nearest(nearest, *parts_of_type(NounPhrase, parts))
        )
        return queries.RankingQuery(parts_of_type(Options, parts)[0].things, superlative)

    def closer_than(self, *parts: object) -> Query:
        word, phrases = cast(Token, find_token("NEAREST", parts)), parts_of_type(NounPhrase, parts)
        require(not word.text.split()[0].endswith("est"))
        subject, *rest = phrases if parts[0] is not word else [ASKER, *phrases]
        # 'Closer to the sink than to the door' compares the places, not the subjects.
        if "to" in parts or subject == ASKER:
            require(len(rest) == 2)
            return queries.RankingQuery(
                tuple(rest), self.nearest(word, subject), asks_if_first=True
            )
        return queries.RankingQuery(
            (subject, rest[-1]), self.nearest(word, *rest[:-1]), asks_if_first=True
        )

    def toward(self) -> str:
        return "to"
