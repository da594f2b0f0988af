"""Answering questions that ask how many objects there are, whether there are any, and which."""

import operator
from dataclasses import replace
from typing import cast, get_args

from s_agent_ros.agent.language import queries
from s_agent_ros.agent.language.queries import ASKER, Condition, NounPhrase, State, Superlative
from s_agent_ros.agent.planning import Moves, Proposal
from s_agent_ros.agent.rules.conditions import condition_arguments
from s_agent_ros.agent.rules.conversation import Referents
from s_agent_ros.agent.rules.grounder import Grounder
from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.tools.evidence import absence
from s_agent_ros.tools.lifting.structure import WALL, part_named
from s_agent_ros.tools.relations.boxes import is_upright_sheet
from s_agent_ros.tools.result import GapError, Result, ids_of, listed
from s_agent_ros.tools.spatial.count import Count
from s_agent_ros.tools.spatial.history import History, known_objects
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.wording.labels import guesses_text
from s_agent_ros.tools.wording.names import ANY_CLASS

OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


def answer_count(query: queries.CountQuery, grounder: Grounder) -> Moves[Proposal]:
    for phrase in query.things:
        if grounder.workspace.names.by_id(phrase.words):
            raise GapError(f"'{phrase.words}' is one object, not a class.", "Count its class.")
        if part_named(phrase.words, grounder.workspace) == WALL:
            raise GapError(
                "Walls are found in pieces, so they have no count.", "Ask for the nearest."
            )
    result = yield from count_objects(query.things, grounder)
    if query.counts_classes and result.chosen:
        call = Count(things=ids_of(result.chosen), by_class=True)
        result = yield from grounder.call_tool("Count their classes.", call, "How many there are.")
    if query.test is None:
        return Proposal.of(result, focus=result.chosen)
    symbol, number = query.test
    if symbol == "==" and 0 < number < len(result.chosen) and not grounder.reading.is_exact:
        grounder.assume("The number is taken as exact, and not as the least.", "low")
    return yes_or_no(OPERATORS[symbol](len(result.chosen), number), result)


def answer_count_comparison(
    query: queries.CountComparisonQuery, grounder: Grounder
) -> Moves[Proposal]:
    first = yield from count_objects(query.things[:1], grounder)
    second = yield from count_objects(query.things[1:], grounder)
    difference = len(first.chosen) - len(second.chosen)
    first_wins = OPERATORS[query.operator](difference, 0)
    names = [phrase.as_worded for phrase in query.things]
    text = f"{names[0]}, {first.conclusion} {names[1]}, {second.conclusion}"
    if query.asks == "by_how_many":
        if difference and not first_wins:
            raise GapError(f"It is the other way round: {text}", "Ask it that way.")
        more, fewer = (first, second) if difference > 0 else (second, first)
        call = Count(things=ids_of(more.chosen), minus=len(fewer.chosen))
        result = yield from grounder.call_tool("Subtract the counts.", call, "Their difference.")
        return Proposal((result, first, second), result.value, f"{result.conclusion} {text}")
    if query.asks == "whether":
        return Proposal((first, second), first_wins, f"{'Yes' if first_wins else 'No'}: {text}")
    if difference == 0:
        return Proposal((first, second), names, text)
    return Proposal((first, second), names[0] if first_wins else names[1], text)


def answer_exists(query: queries.ExistsQuery, grounder: Grounder) -> Moves[Proposal]:
    phrase = query.things[0]
    if grounder.reading.in_sight and phrase.article != "a" and not phrase.is_plural:
        object_id = yield from grounder.ground_one(phrase)
        return Proposal.of((yield from grounder.test_visibility((object_id,))))
    if grounder.reading.is_past and not phrase.conditions and len(query.things) == 1:
        present = grounder.workspace.placed((yield from grounder.ground_noun(phrase)))
        if not present and known_objects(phrase.words, grounder.workspace):
            call = History(things=(phrase.words,), report="where")
            last = yield from grounder.call_tool("It has gone since.", call, "Its last sighting.")
            return yes_or_no(True, last)
    result = yield from count_objects(query.things, grounder, whether=True)
    if not result.chosen:
        return Proposal.of(result, text=f"No{result.conclusion.removeprefix('0')}", focus=())
    if result.chosen[0].object_id in result.details["doubtful"]:
        return Proposal.of(result, text=f"Yes, probably: {result.conclusion}")
    if len(result.chosen) > 1 or phrase.conditions:
        return yes_or_no(True, result)
    place = yield from locate(result.chosen[0].object_id, grounder)
    return Proposal((result, place), True, f"Yes: {place.conclusion}", result.chosen)


def answer_joint(query: queries.JointQuery, grounder: Grounder) -> Moves[Proposal]:
    """Answer each part, and say yes only if all do."""
    answers = []
    for part in query.parts:
        if isinstance(part, queries.CountQuery):
            answers.append((yield from answer_count(part, grounder)))
        elif isinstance(part, queries.ExistsQuery):
            answers.append((yield from answer_exists(part, grounder)))
        else:
            raise queries.NotUnderstoodError(
                "The question was not understood.", "Ask for each in turn."
            )
        if not answers[-1].value:
            return answers[-1]
    basis = tuple(result for answer in answers for result in answer.basis)
    return Proposal(basis, True, " ".join(answer.text for answer in answers))


def answer_identify(query: queries.IdentifyQuery, grounder: Grounder) -> Moves[Proposal]:
    (phrase,) = query.things
    if grounder.workspace.names.by_id(phrase.words) and not (
        phrase.conditions or phrase.superlative
    ):
        return (yield from _name_object(phrase, grounder))
    looks_ahead = phrase.words == ANY_CLASS and phrase.conditions == (
        Condition("side", (ASKER,), sector="front"),
    )
    if looks_ahead and grounder.reading.directly:
        phrase = replace(phrase, conditions=(Condition("faced_by", (ASKER,)),))
    faced_by = [
        condition
        for condition in phrase.conditions
        if isinstance(condition, Condition) and condition.relation == "faced_by"
    ]
    if phrase.superlative is None and faced_by:
        (anchor,) = faced_by[0].anchors
        ahead = yield from count_objects((phrase,), grounder)
        if not ahead.chosen:
            return Proposal.of(ahead, value=[], focus=())
        grounder.assume("Only the nearest thing in that line is named.", "medium")
        phrase = replace(phrase, superlative=Superlative("distance", "least", anchor))
    if phrase.superlative and phrase.superlative.count == 1:
        names = yield from grounder.ground_some(replace(phrase, superlative=None))
        if phrase.refers_to == "focus" and len(grounder.workspace.placed(names)) < 2:
            raise queries.NotUnderstoodError(
                "It is not clear which things are to be compared.", "Name them, or their class."
            )
        result = yield from grounder.rank(names, phrase.superlative)
    else:
        # If the map has no object of the class at all, the outcome is a Gap and not 'nothing'.
        yield from grounder.ground_some(replace(phrase, conditions=()))
        result = yield from count_objects((phrase,), grounder)
        if not result.chosen:
            yield from _check_asks_what_rests_there(phrase, grounder)
    class_name = grounder.workspace.names.class_of(phrase.words)
    is_general = class_name == ANY_CLASS or class_name in grounder.workspace.vocabulary.groups
    expects_one = phrase.refers_to == "name" and not is_general and not phrase.is_plural
    classes = [phrase.words if expects_one else item.class_name for item in result.chosen]
    if expects_one and len(classes) > 1:
        grounder.assume(f"The question expects one {phrase.words}, but several fit.", "low")
    return Proposal.of(
        result, value=classes[0] if len(classes) == 1 else classes, focus=result.chosen
    )


def _check_asks_what_rests_there(phrase: NounPhrase, grounder: Grounder) -> Moves[None]:
    """'What is on the tv?' asks what it shows, so 'nothing' would be no answer."""
    match phrase.conditions:
        case (Condition("on", (anchor,), negate=False, reverse=False),):
            for item in grounder.workspace.placed((yield from grounder.ground_all(anchor))):
                if is_upright_sheet(item.box):
                    raise GapError(
                        f"Nothing rests on {item.object_id}, and the map cannot read what is "
                        "shown or hung 'on' it.",
                        "Ask for its best view, and look.",
                    )


def _name_object(phrase: NounPhrase, grounder: Grounder) -> Moves[Proposal]:
    """Answer a question such as 'What is chair_2?'."""
    item = grounder.workspace.one((yield from grounder.ground_one(phrase)))
    if item.is_unknown:
        guesses = guesses_text(item)
        raise GapError(
            f"{item.object_id}, at {point_text(item.box.center)}, fits no label well enough."
            + (f" Best guesses: {guesses}." if guesses else ""),
            "Ask whether there is what you take it for, or name it with `s-agent edit rename`.",
        )
    place = yield from locate(item.object_id, grounder)
    text = f"It is mapped as '{item.class_name}'. {place.conclusion}"
    return Proposal.of(place, value=item.class_name, text=text)


def count_objects(
    phrases: tuple[NounPhrase, ...], grounder: Grounder, *, whether: bool = False
) -> Moves[Result]:
    """Count the objects that fit any of the phrases, or only find `whether` there are any."""
    shared = None if grounder.reading.in_sight else _shared_last_condition(phrases)
    names: Referents = ()
    for phrase in phrases:
        fitting = yield from grounder.ground_noun(phrase, for_counting=not phrase.superlative)
        rest = replace(phrase, conditions=phrase.conditions[:-1]) if shared else phrase
        if rest.conditions or rest.superlative:
            fitting = yield from grounder.ground_all(rest, is_exact=True)
        names += fitting
    if grounder.reading.in_sight and grounder.workspace.placed(names):
        visible = yield from grounder.test_visibility(names)
        names = ids_of(visible.chosen)
    arguments = (
        (yield from condition_arguments(grounder, shared, names, is_exact=True)) if shared else {}
    )
    call = Count(things=names, whether=whether, **arguments)
    thought = "Views of one place are one object, so count objects and not detections."
    result = yield from grounder.call_tool(thought, call, "The distinct objects.")
    if not result.chosen and grounder.workspace.scene.keyframe_count:
        for phrase in phrases:
            yield from _confirm_none_fits(phrase, names, grounder)
    return result


def _confirm_none_fits(phrase: NounPhrase, counted: Referents, grounder: Grounder) -> Moves[None]:
    """Raise GapError if a doubtful object fits a phrase that Count was given only the ids for."""
    workspace = grounder.workspace
    if phrase.refers_to != "name" or workspace.names.by_id(phrase.words):
        return
    class_name = (yield from grounder.detect(phrase.words)).details["class"]
    if class_name in counted:
        return
    if class_name == ANY_CLASS:
        yield from _confirm_nothing_else(phrase, grounder)
    doubtful = {
        item.object_id: item for item in absence.doubtful_objects(class_name, workspace.names)
    }
    workspace.record_found((), doubtful)
    workspace.place(doubtful, {})
    object_ids = tuple(doubtful)
    for condition in phrase.conditions:
        if object_ids:
            tested = yield from grounder.test_condition(object_ids, condition, is_exact=True)
            object_ids = ids_of(tested.chosen)
    if object_ids and grounder.reading.in_sight:
        object_ids = ids_of((yield from grounder.test_visibility(object_ids)).chosen)
    place = absence.Place(
        " that fits", lambda objects: [item for item in objects if item.object_id in object_ids]
    )
    denial = absence.confirm_absence([class_name], workspace, place)
    for note in denial.assumptions:
        grounder.assume(note, denial.confidence)


def _confirm_nothing_else(phrase: NounPhrase, grounder: Grounder) -> Moves[None]:
    """Raise GapError if an unknown object is in the place that has no other named one."""
    places = [place for place in phrase.conditions if isinstance(place, Condition)]
    if len(places) == 1 and (phrase.excluding or phrase.is_portable or phrase.article == "other"):
        everything = replace(
            phrase, article="a", excluding=(), is_portable=False, conditions=tuple(places)
        )
        unknown_ids = (yield from count_objects((everything,), grounder)).details["unknown"]
        if unknown_ids:
            raise GapError(
                f"Nothing else there has a name, but {listed(unknown_ids)} fits no label.",
                "Look at it from nearer, or name it with `s-agent edit rename`.",
            )


def _shared_last_condition(phrases: tuple[NounPhrase, ...]) -> Condition | None:
    """Return the condition that ends every phrase, if the Count tool can apply it itself."""
    if any(phrase.superlative or not phrase.conditions for phrase in phrases):
        return None
    last = phrases[0].conditions[-1]
    is_shared = all(phrase.conditions[-1] == last for phrase in phrases)
    is_plain = (
        isinstance(last, Condition)
        and last.as_worded != "with"
        and last.relation not in get_args(State)
    )
    return cast(Condition, last) if is_shared and is_plain else None


def locate(object_id: str, grounder: Grounder) -> Moves[Result]:
    """Request an object's position, with the objects nearest to it as landmarks."""
    call = RelPos(relation="location", targets=(object_id,))
    thought = f"{object_id} is placed; landmarks will make the place easy to find."
    return (
        yield from grounder.call_tool(thought, call, "Its centre and the objects nearest to it.")
    )


def yes_or_no(holds: bool, result: Result) -> Proposal:
    """Propose a yes or a no, with the result's conclusion as the explanation."""
    return Proposal.of(result, value=holds, text=f"{'Yes' if holds else 'No'}. {result.conclusion}")
