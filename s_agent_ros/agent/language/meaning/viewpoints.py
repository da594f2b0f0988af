"""The meanings of the words that say where the asker is, and which way they face."""

from dataclasses import replace
from typing import Any, cast

from s_agent_ros.agent.language.meaning.context import RuleContext
from s_agent_ros.agent.language.meaning.parts import (
    find_token,
    parts_of_type,
    require,
)
from s_agent_ros.agent.language.queries import (
    ASKER,
    NounPhrase,
    Viewpoint,
)
from s_agent_ros.agent.language.symbols import Token


class ViewpointRules(RuleContext):
    """The grammar rules that build a Viewpoint."""

    def viewpoint(self, viewpoint: Viewpoint, *later: Viewpoint) -> Viewpoint:
        """Follow the asker as they take a place, face something and turn, in any order."""
        for step in later:
            has_moved_on = step.stand_at != ASKER and viewpoint.stand_at != ASKER
            if has_moved_on or (step.face and viewpoint.face):
                # Only a question that tells of its steps can take one back.
                require(len(self.flags.get("supposing", ())) > 1)
            if has_moved_on:
                self._check_stances_follow_each_other()
                viewpoint = step
                continue
            if step.stand_at != ASKER:
                viewpoint = replace(viewpoint, stand_at=step.stand_at, is_seated=step.is_seated)
            if step.face:
                heading = {"face": step.face, "turned_away": step.turned_away, "turn_deg": 0}
                viewpoint = replace(viewpoint, **cast(Any, heading))
            viewpoint = replace(viewpoint, turn_deg=viewpoint.turn_deg + step.turn_deg)
        return viewpoint

    def _check_stances_follow_each_other(self) -> None:
        """The last place named is not where the asker is if it is past, or someone else's."""
        stances = [word.text.split() for word in self.tokens if word.kind in ("_AT", "_SEATED")]
        persons = {words[0] for words in stances} & {"i", "you"}
        is_past = bool(stances) and not {"was", "were", "stood", "sat"}.isdisjoint(stances[-1])
        self.require_with_reason(len(persons) < 2 and not is_past, "It names two places to stand.")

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

    def turn(self, angle: Token) -> Viewpoint:
        return Viewpoint(turn_deg=float(angle.value))

    def face(self, phrase: NounPhrase) -> Viewpoint:
        return Viewpoint(face=phrase)

    def back_to(self, phrase: NounPhrase, side: Token | None = None, _: object = None) -> Viewpoint:
        require(side is None or side.value in ("back", "front"))
        return Viewpoint(face=phrase, turned_away=side is None or side.value == "back")
