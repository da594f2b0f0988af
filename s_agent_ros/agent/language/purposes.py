"""Reading a purpose as the thing that serves it: 'Where can I wash my hands?' asks for a sink."""

import re

from s_agent_ros.tools.wording.names import Names

PURPOSE_NOTE_PREFIX = "It is taken to need"

_THING = (
    r"(?:it|this|that|these|them|something"
    r"|(?:an?|my|our|your|the|this|these|some) (?:\w+ ){0,1}?\w+)"
)
# Each activity has the classes that serve it. The first that the map holds is meant.
_CLASSES_BY_ACTIVITY = {
    r"sit(?: down)?|(?:have|take) a seat|rest my (?:feet|legs)": ("free seat",),
    r"lie down|sleep|(?:have|take) a nap": ("bed", "sofa"),
    r"(?:wash|rinse|clean) (?:my|our|your) (?:hands|face)|wash up|(?:wash|do) the dishes"
    r"|rinse(?: out)? {thing}(?: out)?": ("sink", "faucet"),
    r"(?:get|drink) (?:some |a glass of |a drink of )?water|(?:re)?fill(?: up)? "
    r"(?:an?|my|the|this) (?:water )?(?:bottle|glass|kettle|jug)(?: up)?":
        ("water dispenser", "drinking fountain", "sink", "faucet"),
    r"write(?: with)?": ("pen",),
    r"water (?:the|my) plants": ("watering can",),
    r"dry (?:my|our|your) hands": ("towel", "paper towel roll"),
    r"(?:throw|toss|chuck) (?:{thing} (?:away|out)|(?:away|out) (?:{thing}|rubbish|trash|garbage))"
    r"|(?:dispose of|get rid of|bin) {thing}": ("trash can",),
    r"(?:re)?charge(?: up| {thing})?|plug (?:in(?: {thing})?|{thing} in)":
        ("power outlet", "power strip"),
    r"(?:heat|warm) (?:up {thing}|{thing} up|{thing})|reheat {thing}":
        ("microwave", "oven", "stove"),
    r"cook(?: {thing})?": ("stove", "oven"),
    r"keep (?:{thing}|\w+) (?:cold|cool)|(?:chill|refrigerate) {thing}": ("refrigerator",),
    r"(?:get|make|have|grab) (?:an? (?:cup of )?|some )?(?:coffee|espresso)": ("coffee machine",),
    r"(?:get|make|have) (?:an? (?:cup of )?|some )?(?:tea|hot drink|hot water)"
    r"|boil (?:some )?water": ("kettle", "coffee machine"),
    r"print(?: {thing})?|(?:get|have) {thing} printed|make (?:a copy|copies)": ("printer",),
    r"hang(?: up)? (?:my|a|the|this) (?:coat|jacket)(?: up)?": ("coat rack",),
    r"work(?: on (?:a|my) laptop)?": ("desk", "table"),
    r"eat(?: (?:my )?(?:lunch|dinner|breakfast))?|have (?:lunch|dinner|breakfast)": ("table",),
    r"(?:turn|switch) (?:(?:on|off) the lights?|the lights? (?:on|off))": ("light switch",),
    r"(?:wash (?:my |the )?clothes|do (?:my |the )?laundry)": ("washing machine",),
    r"(?:have|take) a shower": ("shower",),
    r"watch (?:tv|television)": ("television",),
    r"(?:check|see) the time": ("clock",),
}  # fmt: skip
# The thing's name is dropped with the purpose, so none of these may pass for a part of it.
_LIMITING_WORDS = re.compile(r"\b(?:not|no|only|never|except|without|should|must|\d+)\b")
_ASKER = r"(?:i|we|one|you|someone|people|guests|visitors)"
_SOME_PLACE = r"(?:somewhere|anywhere|some ?place|any ?place|an?y? (?:place|spot))"
# Each way to bring in an activity has what is said in its place, before the thing.
_LEADS = {
    rf"\bwhere (?:can|could|do|should|would|may) {_ASKER} (?:go (?:to|and) )?": "where is ",
    r"^(?:i|we) (?:need|want|would like|have) to ": "where is ",
    r"^where to ": "where is ",
    rf"^what (?:can|could) {_ASKER} use to ": "where is ",
    rf"\b{_SOME_PLACE} (?:to|(?:where |that )?{_ASKER} (?:can|could)) ": "",
}
# What follows an activity is the end of the clause, or a place.
_END = r"(?=\W*$|[,.?!]| (?:please|(?:in|around|round) here|here|near|by|next to|in the|at the)\b)"


def with_purpose_as_thing(text: str, names: Names) -> tuple[str, list[str]]:
    """Return the question with a thing in place of its purpose, and a note that says so."""
    for lead, opening in _LEADS.items():
        start = re.search(lead, text)
        for activity, classes in _CLASSES_BY_ACTIVITY.items() if start else ():
            pattern = re.compile(f"(?:{activity.replace('{thing}', _THING)}){_END}")
            found = start and pattern.match(text, start.end())
            if start and found and not _LIMITING_WORDS.search(found[0]):
                mapped = (
                    name for name in classes if any(m.is_present for m in names.members(name))
                )
                thing = next(mapped, classes[0])
                reworded = f"{text[: start.start()]}{opening}a {thing}{text[found.end() :]}"
                return reworded, [f"{PURPOSE_NOTE_PREFIX} a {thing} to '{found[0]}'."]
    return text, []
