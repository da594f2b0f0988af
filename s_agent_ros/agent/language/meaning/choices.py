"""Questions of which and whether."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    FOCUS,
    UNSTATED,
    Options,
    each,
    require,
    token,
)
from s_agent_ros.agent.language.meaning.phrases import Phrases
from s_agent_ros.agent.language.queries import (
    ASKER,
    Bar,
    Condition,
    FacingQuery,
    NounPhrase,
    Pick,
    Query,
    Reading,
)
from s_agent_ros.agent.language.tokens import Token
from s_agent_ros.tools.wording.names import ANY_CLASS

_LEVELS = {"above": "above", "under": "below", "level_with": "level-with"}


class Choices(Phrases):
    def identify(self, *parts: object) -> Query:
        (noun,) = each(NounPhrase, parts) or [ANYTHING]
        if (
            not each(NounPhrase, parts)
            and "follow" in self.flags
            and each(Token, parts)[0].text == "which"
        ):
            noun = replace(FOCUS, words="one")
        subject = self.restricted(noun, parts)
        is_listing = subject.is_plural or subject.words == ANY_CLASS
        require(subject != ASKER and (subject.conditions or subject.pick or is_listing))
        # 'Find the chair by the door' asks where it is.
        require(token("WHICH", parts) or is_listing)
        return queries.IdentifyQuery((subject,))

    def identify_by(self, *parts: object) -> Query:
        """'Which table is the lamp on?', 'What is the sofa facing?', 'What am I closest to?'"""
        *nouns, anchor = each(NounPhrase, parts) or [ASKER]
        word = next(it for it in each(Token, parts) if it.kind != "WHICH")
        restriction: object = (
            self.carrying(anchor, word) if word.kind != "NEAREST" else self.nearest(word, anchor)
        )
        if word.value == "faced_by":
            restriction = Condition("faced_by", (anchor,))
        return queries.IdentifyQuery(
            (self.restricted(nouns[0] if nouns else ANYTHING, (restriction,)),)
        )

    def faced(self) -> Token:
        return Token("REL", "faced_by", "facing")

    def check(self, *parts: Any) -> Query | Reading:
        *subjects, predicate = parts
        if not subjects and ("polar" not in self.flags or "asker" not in self.flags):
            require("follow" in self.flags or self.flags.keys().isdisjoint({"polar", "exists"}))
            return self.follow_up(predicate)
        subject = subjects[0] if subjects else ASKER
        if isinstance(predicate, NounPhrase):
            # 'Is the fridge the tallest thing?'
            kind = predicate.words if predicate.refers_to == "name" else subject.words
            return queries.CheckQuery(
                (subject, replace(predicate, words=kind, refers_to="name")),
                cast(Pick, predicate.pick),
            )
        if isinstance(predicate, Pick):
            require("polar" in self.flags and subject != ASKER)
            return queries.CheckQuery((subject,), predicate)
        # These are for `alone`, which takes the condition as part of the thing.
        require(subject.article != "a" and subject.number is None and "exists" not in self.flags)
        predicate = self.anchored(predicate)
        tests = {"facing": "toward", "facing_away": "away"}
        if isinstance(predicate, Condition) and predicate.relation in tests:
            is_single = not subject.is_plural and predicate.anchors[0].article != "a"
            if is_single and not predicate.negate:
                return FacingQuery(
                    (subject, *predicate.anchors), cast(Any, tests[predicate.relation])
                )
        return queries.CheckQuery((subject,), predicate)

    def choice(self, subject: NounPhrase, *parts: Any) -> Query:
        if isinstance(parts[0], Token):
            return queries.ChoiceQuery(
                (subject,), tuple(self.exceeding(it, parts[2]) for it in parts[:2])
            )
        require(
            all(
                isinstance(it, Condition) and it.relation != "side"
                for it in each(Condition, parts) + each(Bar, parts)
            )
        )
        if isinstance(parts[1], NounPhrase):
            parts = parts[0], replace(parts[0], anchors=(parts[1],))
        anchors = list(
            dict.fromkeys(a for it in parts for a in it.anchors if a not in (UNSTATED, FOCUS))
        )
        if len(anchors) > 1 or any(it.relation == "on_floor" for it in parts):
            require(all(UNSTATED not in it.anchors and FOCUS not in it.anchors for it in parts))
            alternatives = (
                replace(it, as_worded=it.anchors[0].as_worded) if it.anchors else it for it in parts
            )
            return queries.ChoiceQuery((subject,), tuple(alternatives))
        anchor = anchors[0] if anchors else ASKER
        if all(it.relation in _LEVELS for it in parts):
            choices = {_LEVELS[it.relation]: it.as_worded for it in parts}
            return queries.PositionQuery((subject, anchor), "vertical", choices)
        if all(it.relation == "near" for it in parts):
            choices = {"far" if it.negate else "near": it.as_worded.split()[0] for it in parts}
            return queries.PositionQuery((subject, anchor), "proximity", choices)
        return queries.ChoiceQuery(
            (subject,), tuple(replace(it, anchors=(anchor,)) for it in parts)
        )

    def choice_of_anchor(self, *parts: object) -> Query:
        word = token("REL", parts) or token("SITTING", parts)
        anchors = each(Options, parts)[0].things
        conditions = (self.related(word, it) if word else self.facing(it) for it in anchors)
        return self.choice(each(NounPhrase, parts)[0], *conditions)

    def among(self, *parts: Any) -> Query:
        (options,), (condition,) = each(Options, parts), each(Condition, parts) + each(Bar, parts)
        require(self.has("_OR") or token("WHICH", parts))
        # 'Is there a cup or a plate on the table?' wants a yes or a no.
        require("exists" not in self.flags)
        return queries.AmongQuery(options.things, self.anchored(condition))

    def contest(self, *parts: object) -> Query:
        (options,) = each(Options, parts)
        pick = next(iter(each(Pick, parts)), None)
        if word := token("NEAREST", parts):
            pick = self.nearest(word, *each(NounPhrase, parts))
            # In 'closer to the sofa, the sink or the bed', the sofa is no option.
            require(pick.anchor or len(options.things) == 2 or "asker" in self.flags)
        return queries.ContestQuery(options.things, cast(Pick, pick))

    def sorted_contest(self, *parts: object) -> Query:
        rank, nearest = token("RANK", parts), token("NEAREST", parts)
        pick = self.ranked(rank) if rank else self.nearest(nearest, *each(NounPhrase, parts))
        return queries.ContestQuery(each(Options, parts)[0].things, pick)

    def closer_than(self, *parts: object) -> Query:
        word, things = cast(Token, token("NEAREST", parts)), each(NounPhrase, parts)
        subject, *rest = things if parts[0] is not word else [ASKER, *things]
        # 'Closer to the sink than to the door' compares the places, not the subjects.
        if "to" in parts or subject == ASKER:
            require(len(rest) == 2)
            return queries.ContestQuery(
                tuple(rest), self.nearest(word, subject), asks_if_first=True
            )
        return queries.ContestQuery(
            (subject, rest[-1]), self.nearest(word, *rest[:-1]), asks_if_first=True
        )

    def toward(self) -> str:
        return "to"
