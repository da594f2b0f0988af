"""Grounding a question's noun phrases in objects of the map, one tool call at a time."""

from dataclasses import replace
from typing import Any, get_args

from s_agent_ros.agent.language.meaning.follow_ups import places_of
from s_agent_ros.agent.language.queries import (
    ASKER,
    Condition,
    NotUnderstoodError,
    NounPhrase,
    Reading,
    SizeComparison,
    State,
    Superlative,
)
from s_agent_ros.agent.planning import Moves, Request
from s_agent_ros.agent.rules import conditions, states
from s_agent_ros.agent.rules.conversation import Conversation, Referents
from s_agent_ros.agent.rules.noun_resolver import NounResolver
from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene.objects import SceneObject
from s_agent_ros.tools.lifting.placement import CameraPose
from s_agent_ros.tools.lifting.structure import WALL
from s_agent_ros.tools.relations.orientation import facing_of
from s_agent_ros.tools.result import GapError, Result, ids_of, listed
from s_agent_ros.tools.spatial.measure import Measure
from s_agent_ros.tools.spatial.obj_view import ObjView
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.spatial.rooms import Rooms
from s_agent_ros.tools.workspace import OBSERVER, Workspace

_MAX_OBJECTS_LISTED = 8


class AmbiguityError(GapError):
    """A noun phrase that must mean one object fits several."""

    def __init__(self, phrase: NounPhrase, objects: tuple[SceneObject, ...]) -> None:
        places = (f"{item.object_id} at {point_text(item.box.center)}" for item in objects)
        fitting = listed(places, _MAX_OBJECTS_LISTED)
        super().__init__(
            f"'{phrase.as_worded}' fits {len(objects)} objects: {fitting}.",
            f"Say which, by its id ({objects[0].object_id}) or by what is next to it.",
        )
        self.phrase = phrase
        self.objects = objects


class Grounder(NounResolver):
    """Applies a noun phrase's conditions and superlative to the objects that its noun may mean."""

    def __init__(self, workspace: Workspace, conversation: Conversation) -> None:
        super().__init__(workspace, conversation)
        self.reading: Reading
        self.bindings: dict[NounPhrase, str] = {}
        """The object that each ambiguous phrase is assumed to mean in the current attempt."""
        self._grounded_ids: list[str] = []
        self._last_pose_call: CameraPose | None = None

    def ground_one(self, phrase: NounPhrase, near: NounPhrase = ASKER) -> Moves[str]:
        """Return the id of the one object meant. 'The nearest' is measured from `near`."""
        if phrase == ASKER:
            return (yield from self.asker_position())
        if phrase in self.bindings:
            return self.bindings[phrase]
        objects = self.workspace.placed((yield from self.ground_some(phrase, near)))
        # 'How far is it from the wall?' means the nearest one.
        is_between = len(self.reading.query.things) == 2
        if len(objects) > 1 and phrase.words == WALL and is_between:
            nearest = yield from self.rank(ids_of(objects), Superlative("distance", "least"), near)
            objects = nearest.chosen[:1]
        if len(objects) > 1:
            raise AmbiguityError(phrase, objects)
        self._grounded_ids.append(objects[0].object_id)
        return objects[0].object_id

    def ground_pair(self, phrase: NounPhrase) -> Moves[Referents]:
        """Return the ids of the two objects meant by a phrase such as 'the two chairs'."""
        objects = self.workspace.placed((yield from self.ground_some(phrase)))
        if len(objects) != 2:
            raise GapError(
                f"'{phrase.as_worded}' fits {len(objects)} objects, not two.", "Name both."
            )
        return ids_of(objects)

    def ground_each(self, phrases: tuple[NounPhrase, ...]) -> Moves[Referents]:
        """Return all the objects of each plural phrase, and the one object of each other phrase."""
        names: Referents = ()
        for phrase in phrases:
            if phrase.is_plural or phrase.article in ("all", "most"):
                names += yield from self.ground_some(phrase)
            else:
                names += ((yield from self.ground_one(phrase)),)
        return names

    def ground_some(self, phrase: NounPhrase, near: NounPhrase = ASKER) -> Moves[Referents]:
        """Return all the objects that fit the phrase, and raise a GapError if there are none."""
        names = yield from self.ground_all(phrase, near)
        if self.workspace.placed(names):
            return names
        if phrase.refers_to == "name":
            found = yield from self.detect(phrase.words)
            if not found.chosen:
                raise GapError(found.conclusion, found.details["mitigation"])
        raise GapError(
            f"No {phrase.as_worded} fits the rest of that description.",
            f"Leave out a condition, or ask where the {phrase.words} is.",
        )

    def ground_all(
        self, phrase: NounPhrase, near: NounPhrase = ASKER, *, is_exact: bool = False
    ) -> Moves[Referents]:
        """Return all the objects that fit. With `is_exact`, 'on the table' must mean one table."""
        if phrase == ASKER:
            return ((yield from self.asker_position()),)
        if phrase in self.bindings:
            return (self.bindings[phrase],)
        names = yield from self.ground_noun(phrase)
        for condition in phrase.conditions:
            if self.workspace.placed(names):
                result = yield from self.test_condition(names, condition, is_exact=is_exact)
                names = ids_of(result.chosen)
        if phrase.number and not (phrase.is_counted or phrase.superlative):
            names = self._likeliest(names, phrase)
        superlative, count = phrase.superlative, len(self.workspace.placed(names))
        if (
            phrase.number is not None
            and not phrase.is_counted
            and (superlative or count != phrase.number)
        ):
            raise GapError(
                f"'{phrase.as_worded}' fits {count} objects, not {phrase.number}.",
                "Leave out the number, or name them by their ids.",
            )
        return (yield from self._select(names, superlative, near)) if superlative else names

    def _likeliest(self, names: Referents, phrase: NounPhrase) -> Referents:
        """Whoever says 'the two tables' knows of two, so a far less likely third is left out."""
        objects = sorted(self.workspace.placed(names), key=lambda item: -item.label_agreement)
        kept, rest = objects[: phrase.number], objects[phrase.number :]
        if not rest or 1 - rest[0].label_agreement <= 2 * (1 - kept[-1].label_agreement):
            return names
        self.assume(
            f"'{phrase.as_worded}' is taken to mean {listed(ids_of(kept))}, and not the less "
            f"likely {listed(ids_of(rest))}.",
            "low",
        )
        return ids_of(kept)

    def _select(
        self, names: Referents, superlative: Superlative, near: NounPhrase
    ) -> Moves[Referents]:
        """Return those of the objects that a superlative picks."""
        if superlative.count > 1:
            leaders: Referents = ()
            for rank in range(1, superlative.count + 1):
                result = yield from self.rank(names, replace(superlative, rank=rank), near)
                leaders += ids_of(result.chosen)
            return tuple(dict.fromkeys(leaders))
        if len(self.workspace.placed(names)) >= max(2, superlative.rank):
            result = yield from self.rank(names, superlative, near)
            return ids_of(result.chosen)
        if superlative.rank > 1:
            return ()
        if superlative.anchor and superlative.anchor != ASKER:
            # Even the only table is not 'the table nearest the sink' if no sink is known.
            yield from self.ground_some(superlative.anchor)
        return names

    def ground_noun(self, phrase: NounPhrase, *, for_counting: bool = False) -> Moves[Referents]:
        """Return the objects that the noun may mean, narrowed by 'other', 'that' or 'except'."""
        names = yield from self.resolve(phrase, for_counting=for_counting)
        if phrase.is_portable:
            names = ids_of(item for item in self.workspace.placed(names) if self._is_portable(item))
        if not (phrase.excluding or phrase.article in ("other", "that")):
            return names
        object_ids = ids_of(self.workspace.placed(names))
        if phrase.excluding:
            left_out: set[str] = set()
            for other in phrase.excluding:
                is_named = other.article == "the" and not other.is_plural
                excluded = yield from (self.ground_some if is_named else self.ground_all)(other)
                left_out.update(ids_of(self.workspace.placed(excluded)))
            return tuple(object_id for object_id in object_ids if object_id not in left_out)
        focus_ids = phrase.earlier_focus_ids or self.conversation.focus_ids
        if phrase.article == "other":
            known = {*self._grounded_ids, *self.bindings.values()} or set(focus_ids)
            if known.isdisjoint(object_ids):
                known = yield from self._earlier_anchor_ids()
            if known.isdisjoint(object_ids):
                raise NotUnderstoodError(
                    f"It is not clear other than which {phrase.words}.", "Name that one too."
                )
            return tuple(object_id for object_id in object_ids if object_id not in known)
        # 'That chair' is a chair of the previous answer, if that answer had any.
        in_focus = tuple(object_id for object_id in object_ids if object_id in focus_ids)
        return in_focus or names

    def _is_portable(self, item: SceneObject) -> bool:
        object_class = self.workspace.object_class(item)
        return object_class.moves == "often" and not object_class.stands

    def _earlier_anchor_ids(self) -> Moves[set[str]]:
        """After 'What is on the big desk?', 'the other desk' is other than that one."""
        previous, names = self.conversation.previous, Referents()
        for place in places_of(previous.query) if previous else ():
            for anchor in place.anchors:
                if anchor.article == "the":
                    names += yield from self.ground_all(anchor)
        return set(ids_of(self.workspace.placed(names)))

    def test_condition(
        self, names: Referents, condition: Condition | SizeComparison, *, is_exact: bool
    ) -> Moves[Result]:
        """Test the objects against a condition. The result's `chosen` are those that pass."""
        if isinstance(condition, SizeComparison):
            comparison = yield from conditions.size_comparison_call(self, names, condition)
            return (
                yield from self.call_tool("Compare their sizes.", comparison, "Which of them pass.")
            )
        if condition.relation in get_args(State):
            call_for_state = states.state_call(names, condition, self.workspace)
            return (
                yield from self.call_tool("Look at each of them.", call_for_state, "Which are so.")
            )
        if condition.as_worded == "with" and condition.anchors[0].article == "a":
            conditions.check_holds_on_top(self, names, condition)
        arguments = yield from conditions.condition_arguments(
            self, condition, names, is_exact=is_exact
        )
        call = RelPos(targets=names, **arguments)
        thought = f"Everything is placed, so the relation '{condition.relation}' can be tested."
        return (yield from self.call_tool(thought, call, "For which of them it holds."))

    def locate_in_region(self, object_id: str) -> Moves[Result]:
        """Request the region or room that an object is in, whose name is in the details."""
        call = Rooms(aspect="which", thing=object_id)
        return (yield from self.call_tool("Its place gives its room.", call, "Which it is in."))

    def rank(
        self, names: Referents, superlative: Superlative, near: NounPhrase = ASKER
    ) -> Moves[Result]:
        """Rank the objects. The result's `chosen` are those that the superlative selects."""
        if superlative.counted:
            return (
                yield from conditions.rank_by_count(
                    self, names, superlative.counted, superlative.compare
                )
            )
        call: Any
        if superlative.by == "distance":
            call = RelPos(
                relation="closest" if superlative.compare == "least" else "farthest",
                targets=names,
                anchors=((yield from self.ground_one(superlative.anchor or near)),),
                rank=superlative.rank,
            )
        else:
            call = Measure(
                quantity=self.size_quantity(superlative.by, names),
                things=names,
                compare=superlative.compare,
                rank=superlative.rank,
            )
        return (
            yield from self.call_tool(
                "Several objects are in the running, so compare them.", call, "Which one wins."
            )
        )

    def size_quantity(self, size: str, names: Referents) -> Any:
        """Return the quantity to measure. 'Shorter' is taken as height, but may mean length."""
        if size != "short":
            return size
        boxes = [item.box for item in self.workspace.placed(names)]
        height_is_longest = all(box.axes_by_role[0] == box.extent.argmax() for box in boxes)
        self.assume(
            "'Shorter' is taken to be about height.", "high" if height_is_longest else "low"
        )
        return "height"

    def asker_position(self) -> Moves[str]:
        """Return the id of the object that the asker stands at, or else OBSERVER."""
        stand_at = self.reading.viewpoint.stand_at
        if stand_at != ASKER:
            return (yield from self._ground_from_robot(stand_at))
        if self.workspace.standpoint is None:
            yield from self._request_pose(CameraPose())
        return OBSERVER

    def place_observer(self, looking_at: str | None = None) -> Moves[str]:
        """Give the observer a position and a heading, facing `looking_at` if none is stated."""
        viewpoint = self.reading.viewpoint
        stand_at = None if viewpoint.stand_at == ASKER else (yield from self.asker_position())
        face = (yield from self.ground_one(viewpoint.face)) if viewpoint.face else None
        if stand_at and not face and not viewpoint.is_seated:
            if not looking_at or viewpoint.turn_deg:
                raise GapError(
                    f"The question does not say which way you face at {stand_at}.",
                    "Add what you face, as in 'standing at the sofa and facing the sink'.",
                )
            face = looking_at
        yield from self._request_pose(
            CameraPose(
                stand_at=stand_at,
                face=face,
                turned_away=viewpoint.turned_away,
                turn_deg=viewpoint.turn_deg,
            )
        )
        return OBSERVER

    def place_observer_for_sides(self, references: Referents, sectors: set[Any]) -> Moves[None]:
        """Place the observer, unless only the objects' own front and back are asked about."""
        objects = self.workspace.placed(references)
        is_front_or_back = bool(sectors) and sectors <= {"front", "back"}
        if not is_front_or_back or not all(facing_of(item, self.workspace) for item in objects):
            yield from self.place_observer(objects[0].object_id if objects else None)

    def test_visibility(self, names: Referents) -> Moves[Result]:
        """Test which of the objects can be seen from where the asker is."""
        call = ObjView(things=names, aspect="visible", seen_from=(yield from self.asker_position()))
        return (
            yield from self.call_tool(
                "Trace the lines of sight.", call, "Which of them can be seen."
            )
        )

    def _ground_from_robot(self, stand_at: NounPhrase) -> Moves[str]:
        """Ground where the asker stands. In 'at the chair nearest to me', 'me' is the robot."""
        reading = self.reading
        self.reading = replace(reading, viewpoint=replace(reading.viewpoint, stand_at=ASKER))
        try:
            return (yield from self.ground_one(stand_at))
        finally:
            self.reading = reading

    def _request_pose(self, call: CameraPose) -> Moves[None]:
        if call != self._last_pose_call:
            thought = "The question depends on where the asker is, and on which way they face."
            yield Request(thought, call, "The observer's position and heading.")
            self._last_pose_call = call
