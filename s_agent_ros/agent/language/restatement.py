"""Putting a reading back into words, so that the asker can see how the question was understood.

The sentence is built from the query alone. A word that did not reach the query cannot appear in it.
"""

from collections.abc import Collection, Iterable

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NounPhrase,
    Reading,
    SizeComparison,
    Superlative,
    Viewpoint,
)
from s_agent_ros.agent.language.space_queries import SpaceQuery
from s_agent_ros.agent.language.space_restatement import restate_space
from s_agent_ros.tools.relations.ranking import ordinal
from s_agent_ros.tools.relations.regions import CURRENT_REGION, is_storey_name
from s_agent_ros.tools.relations.sizes import POWERS
from s_agent_ros.tools.wording.names import ANY_CLASS, Names
from s_agent_ros.tools.workspace import is_point_name

_LIMITS = {"==": "exactly", "<": "fewer than", "<=": "at most", ">": "more than", ">=": "at least"}
_COMPARISONS = {
    "more": "more than",
    "less": "less than",
    "no_more": "at most",
    "no_less": "at least",
    "same": "the same as",
}
_SIZES = {
    "short": "height",
    "high": "height, or height above the floor,",
    "height_above_floor": "height above the floor",
    "top_above_floor": "height of the top above the floor",
    "center_distance": "distance from centre to centre",
}
_RELATIONS = {
    "facing_away": "facing away from",
    "faced_by": "straight ahead of",
    "on_floor": "on the floor",
    "same_region": "in the same named region as",
}
_POSITIONS = {
    "direction": "In which direction is {} from {}",
    "azimuth": "What is the bearing of {} from {}",
    "elevation": "What is the angle of elevation of {} from {}",
    "vertical": "Is {} higher or lower than {}",
    "proximity": "Is {} near to or far from {}",
}
_FACING_TESTS = {
    "toward": "Is {} facing {}",
    "away": "Is {} facing away from {}",
    "which": "Is {} facing toward or away from {}",
}
_VIEW_ASPECTS = {
    "best_view": "Which is the best view of {}",
    "order": "In what order were these first seen: {}",
    "first": "Which of these was seen first: {}",
    "sooner": "Were these first seen in this order: {}",
}
_REGION_QUESTIONS = {
    "which": "Which named region holds {}",
    "all": "Does every named region hold {}",
    "some": "Does any named region hold {}",
    "only": "Is this the only named region that holds {}",
    "count": "How many named regions hold {}",
    "most": "Which named region holds the most {}",
    "least": "Which named region holds the fewest {}",
}
_CHANGES = {"any": "changed", "new": "appeared", "went_missing": "gone missing"}
_HISTORY_REPORTS = {
    "whether": "Is it true of {} that it has {}",
    "which": "Which of {} have {}",
    "count": "How many of {} have {}",
    "when": "When has {} {}",
    "where": "Where was {} before it {}",
    "where_to": "Where to has {} {}",
    "how_far": "How far has {} {}",
}


def restate(reading: Reading, names: Names) -> str:
    """Return the question that the reading stands for, in plain and explicit words."""
    return _Restater(reading, names).sentence()


class _Restater:
    def __init__(self, reading: Reading, names: Names) -> None:
        self._reading = reading
        self._names = names

    def sentence(self) -> str:
        reading = self._reading
        question = self._question(reading.query)
        if reading.in_sight:
            question += ", in the observer's line of sight"
        if reading.viewpoint != Viewpoint():
            question += f", with the observer {self._viewpoint(reading.viewpoint)}"
        return f"{question}?"

    def _question(self, query: queries.Query) -> str:
        if isinstance(query, SpaceQuery):
            return restate_space(query, self._nested)
        things = [self._noun(phrase) for phrase in query.things]
        return (
            self._search(query, things) or self._test(query, things) or self._other(query, things)
        )

    def _search(self, query: queries.Query, things: list[str]) -> str | None:
        match query:
            case queries.CountQuery(counts_classes=True):
                return f"What is the number of classes among {self._counted(query.things)}"
            case queries.CountQuery(test=None):
                return f"What is the number of {self._counted(query.things)}"
            case queries.CountQuery(test=(limit, number)):
                return f"Is the number of {self._counted(query.things)} {_LIMITS[limit]} {number:g}"
            case queries.CountComparisonQuery():
                first, second = (self._counted([phrase]) for phrase in query.things)
                more = "more" if query.operator == ">" else "fewer"
                limit = _LIMITS[query.operator]
                return {
                    "whether": f"Is the number of {first} {limit} that of {second}",
                    "which": f"Are there {more} {first} or {second}",
                    "by_how_many": f"How many {more} {first} are there than {second}",
                }[query.asks]
            case queries.ExistsQuery():
                return (
                    f"{'Are' if query.things[0].is_plural else 'Is'} there {_joined(things, 'or')}"
                )
            case queries.IdentifyQuery(things=(phrase,)):
                return f"Which {'are' if phrase.is_plural else 'is'} {self._noun(phrase, 'the')}"
        return None

    def _test(self, query: queries.Query, things: list[str]) -> str | None:
        match query:
            case queries.OnlyQuery():
                return f"Among {self._counted(query.things[1:])}, is there only {things[0]}"
            case queries.MeasureQuery():
                return self._measurement(query, things)
            case queries.CheckQuery(condition=Superlative() as superlative):
                group = self._counted(query.things[1:]) or "all objects"
                return f"Of {group}, is {things[0]} the one {self._superlative(superlative)}"
            case queries.CheckQuery(condition=Condition() | SizeComparison() as condition):
                verb = "Are" if len(things) > 1 or query.things[0].is_plural else "Is"
                conditions = _joined(map(self._condition, (condition, *query.further)))
                return f"{verb} {_joined(things)} {conditions}"
            case queries.ChoiceQuery():
                return f"Is {things[0]} {_joined(map(self._condition, query.alternatives), 'or')}"
            case queries.WhichOptionQuery():
                return f"Which of {_joined(things)} is {self._condition(query.condition)}"
            case queries.RankingQuery():
                winner = things[0] if query.asks_if_first else "which"
                verb = f"is {winner}" if query.asks_if_first else f"{winner} is"
                return (
                    f"Of {_joined(things)}, {verb} the one {self._superlative(query.superlative)}"
                )
        return None

    def _other(self, query: queries.Query, things: list[str]) -> str:
        match query:
            case queries.PositionQuery(relation="location"):
                return f"Where is {things[0]}"
            case queries.PositionQuery():
                question = _POSITIONS[query.relation].format(*things, self._noun(ASKER))
                return question + _choices(query.choices)
            case queries.FacingQuery():
                return _facing(query, things)
            case queries.ViewQuery():
                return _VIEW_ASPECTS[query.aspect].format(_joined(things))
            case queries.RegionQuery():
                is_ranked = query.asks in ("most", "least")
                thing = self._counted(query.things) if is_ranked else things[0]
                return _REGION_QUESTIONS[query.asks].format(thing) + _choices(query.options)
            case queries.JointQuery():
                return "? And: ".join(map(self._question, query.parts))
            case queries.HistoryQuery():
                return self._history(query, things[0])
            case queries.DepthQuery():
                return f"How far from the camera is {things[0]}"
        raise AssertionError(query)

    def _measurement(self, query: queries.MeasureQuery, things: list[str]) -> str:
        unit = query.unit + ["", "²", "³"][POWERS.get(query.quantity, 1) - 1]
        size = _size(query.quantity)
        if query.quantity == "angle":
            return f"What is the angle at {things[1]} between {things[0]} and {things[2]}"
        if "distance" in query.quantity and query.combine:
            return (
                f"By how much is the {size} from {things[2]} to {things[0]} {query.presumes} "
                f"than that to {things[1]}, in {unit}"
            )
        if query.combine == "ratio":
            return f"What is the {size} of {things[0]}, divided by that of {things[1]}"
        if "distance" in query.quantity:
            return f"What is the straight {size} between {_joined(things)}, in {unit}"
        if query.combine == "difference" and len(things) == 1:
            return f"What is the difference in {size} between {things[0]}, in {unit}"
        if query.combine == "difference":
            differs = f"{query.presumes} than" if query.presumes else "different from"
            return (
                f"By how much is the {size} of {things[0]} {differs} that of {things[1]}, in {unit}"
            )
        amount = f"{query.combine} {size}" if query.combine else size
        return f"What is the {amount} of {_joined(things)}, in {unit}"

    def _history(self, query: queries.HistoryQuery, thing: str) -> str:
        if query.change is None:
            return f"{query.report.capitalize()} was {thing} last seen"
        if query.is_negated:
            return f"Is {thing} still in its place"
        if query.report in ("which", "count"):
            thing = self._counted(query.things)
        change = _CHANGES.get(query.change, query.change)
        question = _HISTORY_REPORTS[query.report].format(thing, change)
        if query.within_s:
            return f"{question} in the last {query.within_s / 60:g} minutes"
        if query.since:
            start = {"today": "the start of today", "last_visit": "the last visit"}
            return f"{question} since {start.get(query.since, query.since)}"
        return question

    def _viewpoint(self, viewpoint: Viewpoint) -> str:
        parts = []
        if viewpoint.stand_at != ASKER:
            parts.append(
                f"{'on' if viewpoint.is_seated else 'at'} {self._noun(viewpoint.stand_at)}"
            )
        if viewpoint.face:
            facing = "facing away from" if viewpoint.turned_away else "facing"
            parts.append(f"{facing} {self._noun(viewpoint.face)}")
        if viewpoint.turn_deg:
            side = "left" if viewpoint.turn_deg > 0 else "right"
            parts.append(f"then turned {abs(viewpoint.turn_deg):g}° to the {side}")
        return _joined(parts)

    def _counted(self, phrases: Iterable[NounPhrase]) -> str:
        return _joined(self._noun(phrase, "") for phrase in phrases)

    def _noun(self, phrase: NounPhrase, article: str | None = None) -> str:
        """Describe a noun phrase. `article` replaces 'the' or 'a', and is empty in a count."""
        if phrase == ASKER:
            return "the observer"
        if is_point_name(phrase.words):
            return f"the point {phrase.words}"
        parts = [self._head(phrase, article), "(of those that people carry)" * phrase.is_portable]
        if phrase.excluding:
            parts.append(f"(other than {_joined(map(self._nested, phrase.excluding))})")
        parts.append(_joined(map(self._condition, phrase.conditions)))
        if phrase.superlative:
            parts.append("and" * bool(phrase.conditions))
            parts.append(self._superlative(phrase.superlative))
        return " ".join(filter(None, parts))

    def _nested(self, phrase: NounPhrase) -> str:
        """Describe a noun within another's description. Brackets show what is said of which."""
        is_described = phrase.conditions or phrase.superlative or phrase.excluding
        return f"[{self._noun(phrase)}]" if is_described else self._noun(phrase)

    def _head(self, phrase: NounPhrase, article: str | None) -> str:
        item = self._names.by_id(phrase.words)
        if item and phrase.article != "other":
            return item.object_id
        words = phrase.words
        if phrase.refers_to == "focus":
            is_plural = phrase.is_plural or article == ""
            words = f"{'objects' if is_plural else 'object'} meant before"
        elif words == ANY_CLASS and article == "":
            words = "objects"
        if phrase.is_counted:
            return f"{_LIMITS[phrase.number_limit]} {phrase.number} {words}"
        if phrase.article in ("the", "a") and article is not None:
            determiner = article
        elif phrase.article == "a":
            determiner = "any"
        else:
            determiner = {"all": "all of the", "most": "most of the", "other": "the other"}.get(
                phrase.article, phrase.article
            )
        return " ".join(filter(None, [determiner, str(phrase.number or ""), words]))

    def _superlative(self, superlative: Superlative) -> str:
        rank = f"{superlative.count} " if superlative.count > 1 else ordinal(superlative.rank)
        if superlative.counted:
            (counted,), extreme = (
                superlative.counted.anchors,
                superlative.compare.replace("least", "fewest"),
            )
            relation = self._relation(superlative.counted)
            return f"with the {extreme} {self._counted([counted])} {relation} it"
        if superlative.by != "distance":
            extreme = "greatest" if superlative.compare == "most" else "least"
            return f"with the {rank}{extreme} {_size(superlative.by)}"
        is_nearest = superlative.compare == "least"
        if superlative.anchor is None:
            return f"that is {rank}{'nearest' if is_nearest else 'farthest'}"
        extreme = "nearest to" if is_nearest else "farthest from"
        return f"{rank}{extreme} {self._nested(superlative.anchor)}"

    def _condition(self, condition: Condition | SizeComparison) -> str:
        if isinstance(condition, SizeComparison):
            than = condition.than
            if isinstance(than, NounPhrase):
                limit = (
                    f"the {_size(condition.than_size or condition.size)} of {self._nested(than)}"
                )
                limit = f"{condition.factor:g} times {limit}" if condition.factor != 1 else limit
                if condition.margin_m:
                    sign = "plus" if condition.margin_m > 0 else "minus"
                    limit += f" {sign} {abs(condition.margin_m):g} m"
            else:
                limit = f"{than:g} m"
            return f"of a {_size(condition.size)} {_COMPARISONS[condition.compare]} {limit}"
        anchors = _joined(
            map(self._nested, condition.anchors), "and" if condition.relation == "between" else "or"
        )
        relation = self._relation(condition)
        if condition.reverse:
            return f"{'without' if condition.negate else 'with'} {anchors} {relation} it"
        return f"{'not ' * condition.negate}{relation} {anchors}".strip()

    def _relation(self, condition: Condition) -> str:
        match condition.relation:
            case "within":
                limit = "less than" if condition.is_strict else "at most"
                return f"{limit} {condition.within_m:g} m from"
            case "side":
                reading = self._reading
                adverb = "just " if reading.close_by else "directly " * reading.directly
                return f"{adverb}to the {condition.sector} of"
            case "in_region" if condition.region_name == CURRENT_REGION:
                return "in the observer's region"
            case "in_region" if is_storey_name(condition.region_name or ""):
                return f"on {condition.region_name}".replace("on up", "up").replace(
                    "on down", "down"
                )
            case "in_region":
                return f"in the region {condition.region_name or condition.region}"
            case "in_view":
                return f"in {condition.view}"
            case relation:
                return _RELATIONS.get(relation, relation.replace("_", " "))


def _facing(query: queries.FacingQuery, things: list[str]) -> str:
    if query.test in ("each_other", "same_way"):
        way = "each other" if query.test == "each_other" else "the same way"
        return f"Are {_joined(things)} facing {way}"
    if len(things) == 1:
        return f"Which way is {things[0]} facing{_choices(query.choices)}"
    return _FACING_TESTS[query.test].format(*things)


def _choices(choices: Collection[str]) -> str:
    return f": {_joined(choices, 'or')}" if choices else ""


def _size(size: str) -> str:
    return _SIZES.get(size, size.replace("_", " "))


def _joined(parts: Iterable[str], conjunction: str = "and") -> str:
    *earlier, last = list(parts) or [""]
    return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last
