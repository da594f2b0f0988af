"""The meanings of questions about when an object was seen, and about what has changed."""

from typing import Any, NamedTuple, cast

from s_agent_ros.agent.language.meaning.parts import (
    ANYTHING,
    find_token,
    first_of_type,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.meaning.phrases import PhraseRules
from s_agent_ros.agent.language.queries import ASKER, Condition, HistoryQuery, NounPhrase, Query
from s_agent_ros.agent.language.symbols import Token
from s_agent_ros.tools.spatial.history import Report

_MAX_SPAN_S = 1e10


class Period(NamedTuple):
    """A time window that ends now: either a duration, or the name of its starting point."""

    within_s: float | None = None
    since: Any = None


class TimeRules(PhraseRules):
    """The grammar rules that build a HistoryQuery."""

    def last_seen(self, *parts: object) -> Query:
        (phrase,) = parts_of_type(NounPhrase, parts)
        require(phrase != ASKER and "today" not in self.flags)
        return HistoryQuery((phrase,), None, "when" if self.has("_WHEN") else "where")

    def former_place(self, phrase: NounPhrase) -> Query:
        require(phrase != ASKER)
        return HistoryQuery((phrase,), "moved", "where")

    def changes(self, *parts: object) -> Query:
        subject = first_of_type(NounPhrase, parts)
        phrase = subject or ANYTHING
        word = cast(Token, find_token("CHANGE", parts))
        self._require_supported(phrase, is_named=subject is not None)
        # 'Who moved the chair?' and 'What changed the room?' ask for a cause, which is unknown.
        which = find_token("WHICH", parts)
        if which:
            follows_verb = subject is not None and parts.index(word) < parts.index(subject)
            require(which.text != "who" and (not follows_verb or self.has("_OF", "_TO")))
        periods = parts_of_type(Period, parts)
        if "today" in self.flags:
            periods.append(Period(since="today"))
        if "recently" in self.flags and not periods:
            periods.append(Period(since="last_visit"))
        require(len(periods) < 2 and not (self.has("_COUNT") and word.text == "changes"))
        phrase = self.restricted(phrase, tuple(parts_of_type(Condition, parts)))
        report = self._report(word, asks_which=which is not None)
        if word.value == "stayed":
            require(report == "whether" and not periods and phrase.article == "the")
            return HistoryQuery((phrase,), "displaced", report, is_negated=True)
        change: Any = word.value
        if change == "gone" and "past" in self.flags:
            change = "went_missing"
        period = periods[0] if periods else Period()
        return HistoryQuery((phrase,), change, report, period.within_s, period.since)

    def move(self, phrase: NounPhrase, word: Token) -> Query:
        self._require_supported(phrase, is_named=True)
        require(word.value == "moved" and self.flags.keys().isdisjoint({"today", "unit"}))
        report: Report = "where" if self.tokens[-1].kind == "_FROM" else "where_to"
        return HistoryQuery((phrase,), "moved", "how_far" if self.has("_DISTANCE") else report)

    def period(self, *parts: Token) -> Period:
        since = find_token("SINCE", parts)
        if since:
            return Period(since=since.value)
        number = find_token("NUMBER", parts)
        span_s = float(parts[-1].value) * (float(number.value) if number else 1)
        # 'In the last days' does not say how many.
        require(0 < span_s < _MAX_SPAN_S and (number or not parts[-1].text.endswith("s")))
        return Period(span_s)

    def _require_supported(self, phrase: NounPhrase, *, is_named: bool) -> None:
        """Reject what the history cannot tell: what may happen, happened to all, or recurred."""
        require(
            phrase != ASKER and phrase.number is None and (is_named or "asker" not in self.flags)
        )
        require(
            self.flags.keys().isdisjoint({"possible", "needed", "supposing", "future", "again"})
        )
        require(
            not any(
                word.article in ("all", "other") or word.text == "everything"
                for word in self.tokens
            )
        )

    def _report(self, word: Token, asks_which: bool) -> Report:
        if self.has("_WHEN", "_COUNT"):
            return "when" if self.has("_WHEN") else "count"
        is_listing = word.text.startswith(("what", "history", "the history"))
        is_yes_or_no = self.tokens[0].kind != "CHANGE" or self.flags.keys() & {
            "polar",
            "any",
            "exists",
        }
        return "whether" if is_yes_or_no and not (asks_which or is_listing) else "which"
