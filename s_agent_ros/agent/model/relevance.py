"""No code can check that a model measured what was asked, but it can often tell that it did not."""

from collections.abc import Sequence

from s_agent_ros.agent.language.tokens import tokenize
from s_agent_ros.agent.language.words import words_of
from s_agent_ros.tools.names import Names
from s_agent_ros.tools.result import Result, ids_of
from s_agent_ros.tools.tool import MAX_PHRASE_CHARACTERS, Tool

_SETTLED_BY = {
    "_COUNT": {"count"},
    "_DISTANCE": {"distance", "center_distance", "height_above_floor", "depth"},
    "_WHERE": {"location", "direction", "camera_pose"},
    "_WHICH_SIDE": {"direction"},
}
"""For a question's opening words, the tools, quantities or relations that can answer it."""


class Topic:
    """What the lexicon alone can tell of a question, whether or not the grammar can read it."""

    def __init__(self, question: str, names: Names) -> None:
        tokens = tokenize(words_of(question, names)[0], names, join_names=False)
        named = (it.text for it in tokens.symbols if it.kind == "NAME" and it.value)
        self.named = [it for it in dict.fromkeys(named) if len(it) <= MAX_PHRASE_CHARACTERS]
        self.views = [it.value for it in tokens.symbols if it.kind == "VIEW"]
        self._kinds = [it.kind for it in tokens.symbols]
        self.units = tokens.flags.get("unit", [])

    def mismatch(self, call: Tool, result: Result) -> str | None:
        """Why this call cannot be the answer, if that is plain."""
        done = {call.name, getattr(call, "quantity", ""), getattr(call, "relation", "")}
        wanted = [_SETTLED_BY[kind] for kind in self._kinds if kind in _SETTLED_BY]
        if "DIM" in self._kinds:
            wanted.append({"measure"})
        if self._kinds.count("SIDE") > 1:
            wanted.append({"direction", "vis_orient"})
        if not wanted and "NEAREST" in self._kinds and "_OR" in self._kinds:
            wanted.append({"closest", "farthest"})
        if wanted and done.isdisjoint(set().union(*wanted)):
            return f"The question calls for {' or '.join(sorted(wanted[0]))}."
        if self._kinds[:1] in (["DIM"], ["_DISTANCE"]) and not result.unit:
            return "The question asks for an amount."
        if len(self.units) == 1 and (result.unit or "").rstrip("²³") != self.units[0]:
            return f"The question asks for an amount in the unit '{self.units[0]}'."
        return None

    def coverage(self, basis: Sequence[Result], names: Names) -> dict[str, bool]:
        """For each mapped thing that the question names, whether the evidence includes it."""
        cited = {item.object_id for result in basis for item in result.objects}
        covered = {}
        for words in self.named:
            item = names.by_id(words)
            members = [item] if item else names.members(names.class_of(words) or "")
            if any(member.confirmed for member in members):
                covered[words] = not cited.isdisjoint(ids_of(members))
        return covered
