"""Questions of when a thing was seen, and of what has changed."""

from typing import Any, NamedTuple, cast

from s_agent_ros.agent.language.meaning.parts import ANYTHING, each, require, token
from s_agent_ros.agent.language.meaning.phrases import Phrases
from s_agent_ros.agent.language.queries import ASKER, Condition, HistoryQuery, NounPhrase, Query
from s_agent_ros.agent.language.tokens import Token
from s_agent_ros.tools.spatial.history import Report

_MAX_SPAN_S = 1e10


class Period(NamedTuple):
    within_s: float | None = None
    since: Any = None


class Times(Phrases):
    def last_seen(self, *parts: object) -> Query:
        (thing,) = each(NounPhrase, parts)
        require(thing != ASKER and "today" not in self.flags)
        return HistoryQuery((thing,), None, "when" if self.has("_WHEN") else "where")

    def former_place(self, thing: NounPhrase) -> Query:
        require(thing != ASKER)
        return HistoryQuery((thing,), "moved", "where")

    def changes(self, *parts: object) -> Query:
        (thing,), word = each(NounPhrase, parts) or [ANYTHING], cast(Token, token("CHANGE", parts))
        self._check_plain(thing, is_named=bool(each(NounPhrase, parts)))
        # In 'who moved the chair' and 'what changed the room', the thing is not what is asked for.
        if which := token("WHICH", parts):
            is_object = bool(each(NounPhrase, parts)) and parts.index(word) < parts.index(thing)
            require(which.text != "who" and (not is_object or self.has("_OF", "_TO")))
        periods = each(Period, parts) + [Period(since="today")] * ("today" in self.flags)
        periods += [Period(since="last_visit")] * ("recently" in self.flags and not periods)
        require(len(periods) < 2 and not (self.has("_COUNT") and word.text == "changes"))
        thing = self.restricted(thing, tuple(each(Condition, parts)))
        report = self._report(word, bool(which))
        if word.value == "stayed":
            require(report == "whether" and not periods and thing.article == "the")
            return HistoryQuery((thing,), "displaced", report, is_negated=True)
        change: Any = (
            "went_missing" if word.value == "gone" and "past" in self.flags else word.value
        )
        return HistoryQuery((thing,), change, report, *next(iter(periods), ()))

    def move(self, thing: NounPhrase, word: Token) -> Query:
        self._check_plain(thing, is_named=True)
        require(word.value == "moved" and self.flags.keys().isdisjoint({"today", "unit"}))
        report: Report = "where" if self.tokens[-1].kind == "_FROM" else "where_to"
        return HistoryQuery((thing,), "moved", "how_far" if self.has("_DISTANCE") else report)

    def period(self, *parts: Token) -> Period:
        if since := token("SINCE", parts):
            return Period(since=since.value)
        number = token("NUMBER", parts)
        span_s = float(parts[-1].value) * (float(number.value) if number else 1)
        # 'In the last days' does not say how many.
        require(0 < span_s < _MAX_SPAN_S and (number or not parts[-1].text.endswith("s")))
        return Period(span_s)

    def _check_plain(self, thing: NounPhrase, *, is_named: bool) -> None:
        """The history says what has happened: not what may, nor whether it has to all, or twice."""
        require(thing != ASKER and thing.number is None and (is_named or "asker" not in self.flags))
        require(self.flags.keys().isdisjoint({"modal", "route", "supposing", "future", "again"}))
        require(
            not any(it.article in ("all", "other") or it.text == "everything" for it in self.tokens)
        )

    def _report(self, word: Token, asks_which: bool) -> Report:
        if self.has("_WHEN", "_COUNT"):
            return "when" if self.has("_WHEN") else "count"
        is_listing = word.text.startswith(("what", "history", "the history"))
        is_polar = self.tokens[0].kind != "CHANGE" or self.flags.keys() & {"polar", "any", "exists"}
        return "whether" if is_polar and not (asks_which or is_listing) else "which"
