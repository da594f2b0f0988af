"""From the things of a question to objects of the map, one tool call at a time."""

from dataclasses import replace
from typing import Any

from s_agent_ros.agent.language.queries import (
    ASKER,
    Bar,
    Condition,
    NotUnderstoodError,
    NounPhrase,
    Pick,
    Reading,
)
from s_agent_ros.agent.planning import Request, Steps
from s_agent_ros.agent.rules.finder import Finder, Referents
from s_agent_ros.geometry.arrays import point_text
from s_agent_ros.memory.scene.snapshot import SceneObject
from s_agent_ros.tools.lifting.placement import CameraPose
from s_agent_ros.tools.relations.orientation import facing_of
from s_agent_ros.tools.relations.regions import HERE
from s_agent_ros.tools.result import GapError, Result, ids_of, listed
from s_agent_ros.tools.spatial.measure import Measure
from s_agent_ros.tools.spatial.obj_view import ObjView
from s_agent_ros.tools.spatial.relpos import RelPos
from s_agent_ros.tools.wording.names import ANY_CLASS
from s_agent_ros.tools.workspace import OBSERVER, Workspace

_CANDIDATES_LISTED = 8


class AmbiguityError(GapError):
    def __init__(self, thing: NounPhrase, objects: tuple[SceneObject, ...]) -> None:
        places = (f"{item.object_id} at {point_text(item.box.center)}" for item in objects)
        fitting = listed(places, _CANDIDATES_LISTED)
        super().__init__(
            f"'{thing.as_worded}' fits {len(objects)} objects: {fitting}.",
            f"Say which, by its id ({objects[0].object_id}) or by what is next to it.",
        )
        self.thing = thing
        self.objects = objects


class Grounder(Finder):
    def __init__(self, workspace: Workspace, focus_ids: Referents, topic: str | None) -> None:
        super().__init__(workspace, focus_ids, topic)
        self.reading: Reading
        self.bindings: dict[NounPhrase, str] = {}
        """Which object a name that fits several is taken for, on this pass."""
        self._singled_out: list[str] = []
        self._placed_by: CameraPose | None = None

    def one(self, thing: NounPhrase, near: NounPhrase = ASKER) -> Steps[str]:
        """The id of the one object that it means. 'The nearest' is nearest to `near`."""
        if thing == ASKER:
            return (yield from self.position())
        if thing in self.bindings:
            return self.bindings[thing]
        objects = self.workspace.placed((yield from self.some(thing, near)))
        if len(objects) > 1:
            raise AmbiguityError(thing, objects)
        self._singled_out.append(objects[0].object_id)
        return objects[0].object_id

    def pair(self, thing: NounPhrase) -> Steps[Referents]:
        """'The two chairs'."""
        objects = self.workspace.placed((yield from self.some(thing)))
        if len(objects) != 2:
            raise GapError(
                f"'{thing.as_worded}' fits {len(objects)} objects, not two.", "Name both."
            )
        return ids_of(objects)

    def some(self, thing: NounPhrase, near: NounPhrase = ASKER) -> Steps[Referents]:
        """As `every`, where finding none is a gap."""
        names = yield from self.every(thing, near)
        if self.workspace.placed(names):
            return names
        if (
            thing.refers_to == "name"
            and not (found := (yield from self.detection(thing.words))).chosen
        ):
            raise GapError(found.conclusion, found.details["mitigation"])
        raise GapError(
            f"No {thing.as_worded} fits the rest of that description.",
            f"Leave out a condition, or ask where the {thing.words} is.",
        )

    def every(
        self, thing: NounPhrase, near: NounPhrase = ASKER, *, is_exact: bool = False
    ) -> Steps[Referents]:
        """All that fit. With `is_exact`, 'on the table' must mean one table."""
        if thing == ASKER:
            return ((yield from self.position()),)
        if thing in self.bindings:
            return (self.bindings[thing],)
        names = yield from self.candidates(thing)
        for condition in thing.conditions:
            if self.workspace.placed(names):
                names = ids_of((yield from self.test(names, condition, is_exact=is_exact)).chosen)
        if thing.pick and len(self.workspace.placed(names)) >= max(2, thing.pick.rank):
            names = ids_of((yield from self.rank(names, thing.pick, near)).chosen)
        elif thing.pick and thing.pick.rank > 1:
            names = ()
        elif thing.pick and (anchor := thing.pick.anchor) and anchor != ASKER:
            # The only table is not 'the table nearest the sink' where no sink is known.
            yield from self.some(anchor)
        return names

    def candidates(self, thing: NounPhrase, *, for_counting: bool = False) -> Steps[Referents]:
        """What its noun may mean, less what 'other' or 'except' rules out."""
        names = yield from self.placed(thing, for_counting=for_counting)
        if not (thing.excluding or thing.article in ("other", "that")):
            return names
        object_ids = ids_of(self.workspace.placed(names))
        if thing.excluding:
            left_out: set[str] = set()
            for other in thing.excluding:
                left_out |= set(ids_of(self.workspace.placed((yield from self.some(other)))))
            return tuple(it for it in object_ids if it not in left_out)
        if thing.article == "other":
            known = {*self._singled_out, *self.bindings.values()} or set(self.focus_ids)
            if known.isdisjoint(object_ids):
                raise NotUnderstoodError(
                    f"It is not clear other than which {thing.words}.", "Name that one too."
                )
            return tuple(it for it in object_ids if it not in known)
        if thing.article == "that" and (
            recalled := [it for it in object_ids if it in self.focus_ids]
        ):
            return tuple(recalled)
        return names

    def test(
        self, names: Referents, condition: Condition | Bar, *, is_exact: bool
    ) -> Steps[Result]:
        if isinstance(condition, Bar):
            if condition.negate:
                raise NotUnderstoodError(
                    "A negated comparison was not understood.", "Turn it around."
                )
            than = condition.than
            call: Any = Measure(
                quantity=self.size(condition.size, names),
                things=names,
                compare=condition.compare,
                than=(yield from self.one(than)) if isinstance(than, NounPhrase) else than,
            )
            return (yield from self.ask("Compare their sizes.", call, "Which of them pass."))
        call = RelPos(
            targets=names, **(yield from self.filter(condition, names, is_exact=is_exact))
        )
        thought = f"Everything is placed, so the relation '{condition.relation}' can be tested."
        return (yield from self.ask(thought, call, "For which of them it holds."))

    def filter(
        self, condition: Condition, names: Referents, *, is_exact: bool
    ) -> Steps[dict[str, Any]]:
        """The arguments that count and relpos share."""
        anchors: list[str] = []
        for anchor in condition.anchors:
            if anchor == ASKER and condition.relation in ("side", "faced_by"):
                anchors.append((yield from self.observer()))
            elif anchor.article == "a" and condition.relation != "between":
                anchors += (yield from self.every(anchor)) or ((yield from self.one(anchor)),)
            elif len(condition.anchors) == 1 and (anchor.is_plural or not is_exact):
                anchors += yield from self.some(anchor)
            else:
                anchors.append((yield from self.one(anchor)))
        if condition.relation == "between" and len(anchors) == 1:
            anchors *= 2
        if condition.relation == "side" and anchors != [OBSERVER]:
            yield from self.viewer(tuple(anchors), {condition.sector})
        if condition.region_name == HERE:
            yield from self.position()
        return {
            "relation": condition.relation,
            "anchors": tuple(anchors),
            "choices": (condition.sector,) if condition.sector else (),
            "directly": condition.relation == "side"
            and (self.reading.directly or names == (ANY_CLASS,)),
            **{
                key: getattr(condition, key)
                for key in ("negate", "reverse", "within_m", "region", "region_name", "view")
            },
        }

    def rank(self, names: Referents, pick: Pick, near: NounPhrase = ASKER) -> Steps[Result]:
        call: Any
        if pick.by == "distance":
            call = RelPos(
                relation="closest" if pick.compare == "least" else "farthest",
                targets=names,
                anchors=((yield from self.one(pick.anchor or near)),),
                rank=pick.rank,
            )
        else:
            call = Measure(
                quantity=self.size(pick.by, names),
                things=names,
                compare=pick.compare,
                rank=pick.rank,
            )
        return (
            yield from self.ask(
                "Several objects are in the running, so compare them.", call, "Which one wins."
            )
        )

    def size(self, size: str, names: Referents) -> Any:
        """'Shorter' is about height, though of a long, low thing it may not be."""
        if size != "short":
            return size
        boxes = [item.box for item in self.workspace.placed(names)]
        self.assume(
            "'Shorter' is taken to be about height.",
            "high" if all(it.axes_by_role[0] == it.extent.argmax() for it in boxes) else "low",
        )
        return "height"

    def position(self) -> Steps[str]:
        """Where the asker is: an object that they stand at, or the observer."""
        stand_at = self.reading.stance.stand_at
        if stand_at != ASKER:
            return (yield from self._from_robot(stand_at))
        if self.workspace.standpoint is None:
            yield from self._place(CameraPose())
        return OBSERVER

    def observer(self, looking_at: str | None = None) -> Steps[str]:
        """Place the asker with a heading. `looking_at` serves if they state none."""
        stance = self.reading.stance
        stand_at = None if stance.stand_at == ASKER else (yield from self.position())
        face = (yield from self.one(stance.face)) if stance.face else None
        if stand_at and not face and not stance.is_seated and not (face := looking_at):
            raise GapError(
                f"The question does not say which way you face at {stand_at}.",
                "Add what you face, as in 'standing at the sofa and facing the sink'.",
            )
        yield from self._place(
            CameraPose(stand_at=stand_at, face=face, turned_away=stance.turned_away)
        )
        return OBSERVER

    def viewer(self, pivots: Referents, sectors: set[Any]) -> Steps[None]:
        """An object's sides need someone to see them, unless they are its own front and back."""
        objects = self.workspace.placed(pivots)
        is_own = bool(sectors) and sectors <= {"front", "back"}
        if not is_own or not all(facing_of(item, self.workspace) for item in objects):
            yield from self.observer(next(iter(ids_of(objects)), None))

    def in_sight(self, names: Referents) -> Steps[Result]:
        call = ObjView(things=names, aspect="visible", seen_from=(yield from self.position()))
        return (
            yield from self.ask("Trace the lines of sight.", call, "Which of them can be seen.")
        )

    def _from_robot(self, stand_at: NounPhrase) -> Steps[str]:
        """In 'standing at the chair nearest to me', 'me' is still the robot."""
        reading = self.reading
        self.reading = replace(reading, stance=replace(reading.stance, stand_at=ASKER))
        try:
            return (yield from self.one(stand_at))
        finally:
            self.reading = reading

    def _place(self, call: CameraPose) -> Steps[None]:
        if call != self._placed_by:
            thought = "The question depends on where the asker is, and on which way they face."
            yield Request(thought, call, "The observer's position and heading.")
            self._placed_by = call
