"""No code can check that a model measured what was asked, but it can often tell that it did not."""

from collections.abc import Sequence

from s_agent_ros.agent.language.tokens import tokenize
from s_agent_ros.agent.language.words import words_of
from s_agent_ros.tools.result import Result, ids_of
from s_agent_ros.tools.tool import MAX_PHRASE_CHARACTERS, Tool
from s_agent_ros.tools.wording.names import Names

_SETTLED_BY = {
    "_COUNT": {"count"},
    "_DISTANCE": {"distance", "center_distance", "height_above_floor", "depth"},
    "_WHERE": {"location", "direction", "camera_pose"},
    "_WHICH_SIDE": {"direction"},
}
"""For a question's opening words, the tools, quantities or relations that can answer it."""
_QUANTITIES = {
    "length": {"length", "dimensions", "room_area"},
    "height": {"height", "height_above_floor", "top_above_floor"},
    "high": {"height", "height_above_floor", "top_above_floor"},
    "footprint": {"footprint", "room_area", "clear_top", "bev"},
}


class Topic:
    """What the lexicon alone can tell of a question, whether or not the grammar can read it."""

    def __init__(self, question: str, names: Names) -> None:
        tokens = tokenize(words_of(question, names)[0], names, join_names=False)
        named = (it.text for it in tokens.symbols if it.kind == "NAME" and it.value)
        self.named = [it for it in dict.fromkeys(named) if len(it) <= MAX_PHRASE_CHARACTERS]
        self.views = [it.value for it in tokens.symbols if it.kind == "VIEW"]
        self._sizes = [it.value for it in tokens.symbols if it.kind == "DIM"]
        self._is_yes_or_no = bool(tokens.symbols) and tokens.symbols[0].follows_a_verb
        self._kinds = [it.kind for it in tokens.symbols]
        self.units = tokens.flags.get("unit", [])

    def mismatch(self, call: Tool, result: Result) -> str | None:
        """Why this call cannot be the answer, if that is plain."""
        done = {call.name, getattr(call, "quantity", ""), getattr(call, "relation", "")}
        wanted = [_SETTLED_BY[kind] for kind in self._kinds if kind in _SETTLED_BY]
        wanted += [_QUANTITIES.get(size, {size}) for size in self._sizes]
        if self._kinds.count("SIDE") > 1:
            wanted.append({"direction", "vis_orient"})
        if (
            not wanted
            and "NEAREST" in self._kinds
            and "WHICH" in self._kinds
            and "REL" not in self._kinds
        ):
            wanted.append({"closest", "farthest"})
        if not {"CHANGE", "_LAST_SEEN"}.isdisjoint(self._kinds):
            wanted = [{"history"}]
        if wanted and done.isdisjoint(set().union(*wanted)):
            return f"The question calls for {' or '.join(sorted(wanted[0]))}."
        if self._kinds[:1] in (["DIM"], ["_DISTANCE"]) and not result.unit:
            return "The question asks for an amount."
        if (
            self._is_yes_or_no
            and self._kinds[0] == "NAME"
            and "_OR" not in self._kinds
            and not isinstance(result.value, bool)
        ):
            return "The question asks for a yes or a no."
        if len(self.units) == 1 and (result.unit or "").rstrip("²³") != self.units[0]:
            return f"The question asks for an amount in the unit '{self.units[0]}'."
        return None

    @property
    def is_about_sides(self) -> bool:
        return "SIDE" in self._kinds or "_WHICH_SIDE" in self._kinds

    def coverage(self, basis: Sequence[Result], names: Names) -> dict[str, bool]:
        """For each mapped thing that the question names, whether the evidence includes it."""
        cited = {item.object_id for result in basis for item in result.objects}
        covered = {}
        for words in self.named:
            item = names.by_id(words)
            members = [item] if item else names.members(names.class_of(words) or "")
            if any(member.is_present for member in members):
                covered[words] = not cited.isdisjoint(ids_of(members))
        return covered
