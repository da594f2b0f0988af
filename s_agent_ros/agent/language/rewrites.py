"""Normalising a question's text, before it is split into words."""

import re
import unicodedata

from s_agent_ros.agent.language.lexicon import function_words
from s_agent_ros.agent.language.turns import with_turns_as_angles
from s_agent_ros.tools.wording.names import Names

_NUMBER = r"\d+(?:\.\d+)?|one|two|three|four|five|six|seven|eight|nine|ten"
_UNIT = r"m|cm|mm|met(?:re|er)s?|centimet(?:re|er)s?|ft|feet|foot|inch(?:es)?"
_PARTS = r"(?:areas?|parts?|places?|rooms?|corners?|spaces?)"
_SEEN = r"(?:seen|see|explored?|mapped|map|scanned|scan|covered|visited|looked at)"
_COORDINATE = r"([-\u2212]?\d*\.?\d+)"
# Each way to write a point gives its x, its y and perhaps its z.
_POINTS = [
    rf"[(\[] ?{_COORDINATE} ?[,;] ?{_COORDINATE}(?: ?[,;] ?{_COORDINATE})? ?[)\]]",
    r"(?:(?<=\bat )|(?<=\bto )|(?<=\bnear )|(?<=\bfrom ))(-\d+(?:\.\d+)?|\d+\.\d+), "
    rf"{_COORDINATE}(?=\W*$| to | from )",
    rf"\(?\bx ?[=:]? ?{_COORDINATE},? (?:and )?y ?[=:]? ?{_COORDINATE}"
    rf"(?:,? z ?[=:]? ?{_COORDINATE})?\)?",
]
_BEFORE_POINT = r"(?:(?:the )?(?:point|position|location|spot|coordinates?|(?:floor|ground) at) )?"
_HEARSAY = (
    r"(?:i|we|s?he|they|someone|(?:my|the) \w+) "
    r"(?:says|said|thinks?|thought|told me|claims|heard) (?:that )?"
)
# Each pattern is replaced in the lower-case question, in this order.
_REWRITES = [
    (r"[\u2018\u2019`]", "'"),
    (r"\(e?s\)", ""),
    (r"<?-+>|\u2192|\u2194", " to "),
    (r">=|\u2265", " at least "),
    (r"<=|\u2264", " at most "),
    (r">", " more than "),
    (r"<", " less than "),
    (r"~|\u2248", " roughly "),
    (r"\u00b0", " degrees "),
    (r"\^(?=[23])|(?<=\w) ?= ?(?=\?|$)", ""),
    (r"(?<![\w.])(\d+)\+", r"at least \1"),
    (rf"\b((?:{_NUMBER})(?: ?[a-z]+)?) or more\b", r"at least \1"),
    (rf"\b((?:{_NUMBER})(?: ?[a-z]+)?) or (?:less|fewer)\b", r"at most \1"),
    (rf"\b((?:{_NUMBER}) [a-z]+ [a-z]+) or more\b", r"at least \1"),
    (rf"\b((?:{_NUMBER}) ?[a-z]+ [a-z]+) or (?:less|fewer)\b", r"at most \1"),
    (rf"\b((?:{_NUMBER}) ?[a-z]+ (tall|long|wid|high|deep|thick)e?) or \2er\b", r"at least \1"),
    # A leading "isn't" expects a yes, and does not negate the question. A command's "don't" does.
    (r"^don'?t (?!(?:you|we|i|they|the|any|all|both|th[eo]se|my|our)\b)", "do not "),
    (r"^(you have|have|has|is|are|do|does|did)n'?t\b", r"\1"),
    (r"\bcan'?t\b|\bcannot\b", "can not"),
    (r"\b(is|are|do|does|did|was|were|have|has)n'?t\b", r"\1 not"),
    (
        r"\b(what|where|which|who|how|that|there|it|one|here|far|tall|long|big|wide|high|colou?r)'s\b",
        r"\1 is",
    ),
    (
        r"'s(?= (?:on|under|in|next|near|\w+est|closer|nearer|taller|bigger|facing)\b"
        r"(?! side| edge| dim))",
        " is",
    ),
    (r"\b(did (?!(?:i|you|we) )(?:\w+ ){1,8}?(?:mov|chang|arriv|disappear|vanish))e?\b", r"\1ed"),
    (r"\b(when did .+) appear\b(?! first| before| after)", r"\1 newly appeared"),
    (r"\b(missing|gone|removed|disappeared) from (?=the )", r"\1 in "),
    (r"(?<=\d) ?min\b", " minutes"),
    (r"\blet's\b", "let us"),
    (r"\bi'?m\b", "i am"),
    (r"'re\b", " are"),
    (r"\b(\w+er|more|less)((?: \w+){0,3}?) then\b(?! ?[,.?!]|$)", r"\1\2 than"),
    # A question tag does not negate the question.
    (r", (have|has|is|are|do|does|did) (not )?(you|it|there|they|we)\W*$", ""),
    (r"(?<=\w) (is not it|are not they)\W*$", ""),
    # What is named only to be set aside, as in 'in feet, not metres', asks for nothing.
    (r", not (in )?(met(re|er)s|cm|centimet(re|er)s|feet|inches)\b", ""),
    (r", not (how (wide|tall|long|deep|high|thick)|(its|the) (width|height|length|depth))\b,?", ""),
    # These idioms get the wording that the grammar has.
    (
        r"\b(?:anywhere|somewhere)(?: else)? "
        r"(?:other than|but|except|besides|apart from)(?: in)? (?=the )",
        "outside ",
    ),
    (r"\b(in|on|under|near) neither (.+) nor (?=the |an? |\w+_\d)", r"neither \1 \2 nor \1 "),
    (
        r"^(?:without (?=[^,]+,)|if (?=[^,]+ (?:were|was) (?:not there|gone),))([^,]+?)"
        r"(?: \w+ (?:not there|gone))?,",
        r"except \1,",
    ),
    (r"(^|, )([^,]+) aside\b", r"\1except \2"),
    (r"^counting (?:only|just) (?:the ones |those |(?=the \w+,))", "in "),
    (r"^in (?=on |in |under )|(?<=\bin )either (?=the )", ""),
    (r"\bexcept (?=(?:on|in|under) )", "but not "),
    (r"^is it (?:false|not true) that (.+?) (is|are) (?!not )", r"\2 \1 not "),
    (
        r"^does (?:each|every) room (?:have|contain) (.+?)(?: in it)?\W*$",
        r"is there \1 in every room",
    ),
    (r"^is (the \w+(?: room)?) free of (?=\w+s\W*$)", r"does \1 have no "),
    (r"(?<=of )the two(?= (?:is|has) )", "them"),
    (r"^(how far above )(?:the top of )?(.+ is )the (?:bottom|underside) of ", r"\1\2"),
    (
        r"^how long would (.+) be,? (?:if (?:i|you|we) \w+ them|placed|laid|put) end to end",
        r"what is the total length of \1",
    ),
    (r"(?<=area of the )(table|desk|counter) ?top\b", r"\1"),
    (r"(?<=in the room with )(.+) in it\b", r"\1"),
    (
        r"^(?:never mind|forget|i do not care)(?: about)? "
        r"(?:the \w+|the distance to the \w+|how \w+ it is)[,.;] "
        r"(?=(?:how (?:wide|tall|long|deep|high|far)|where) (?!.*est\b))",
        "",
    ),
    # A claim that is only there to be checked is the question itself.
    (
        rf"^{_HEARSAY}(.+)[.,] "
        r"(?:is (?:that|s?he) (?:right|true|correct)|is it|(?:are|is) there)\W*$",
        r"whether \1",
    ),
    (r"^there (?:should|ought to) be (.+)[.,] (are|is) there\W*$", r"\2 there \1"),
    (
        rf"^(?:{_HEARSAY}(?:there (?:are|were)|(?:i|we) ha(?:ve|d))"
        rf"|there should be|(?:i|we) used to have) (?:{_NUMBER}) (.+)[.,] "
        r"(?:but )?how many (?:(?:are|there|do|i|we|have|really|actually|now)\b ?)+\W*$",
        r"how many \1",
    ),
    (r",? not (counting|including) itself\b", ""),
    (r"\b((?:there|any|have|got|seen)\b.*)(?<!turn) around(?=\W*$| anywhere| somewhere)", r"\1"),
    (r"^no\b(?=[,.!])", ""),
    (r"\b(?:an?|one) (\w+) and a half\b", r"1.5 \1"),
    (r"\b(\d+) and a half\b", r"\1.5"),
    (r"\btheir (?=left|right)", "the "),
    (rf"\b({_NUMBER}) ?(?:x|by|\u00d7) ?({_NUMBER}) ?({_UNIT})\b", r"\1 \3 timesby \2 \3"),
    (rf"\b({_NUMBER}) ?({_UNIT}) ?(?:x|by|\u00d7) ?(?=\d)", r"\1 \2 timesby "),
    (rf"\b({_NUMBER}) ?({_UNIT}) square\b(?! met| f)", r"\1 \2 timesby \1 \2"),
    (r"\b((?:take|lead|bring) (?:me|us)|go|drive|get) there\b", r"\1 to it"),
    (rf"^how many ({_UNIT}) of (clearance|space|room) (?:are|is) ", r"in \1 how much \2 is "),
    (r"^how much head ?room (?:is there|do (?:i|we|you) have) in ", "how high is the ceiling in "),
    (
        r"\bthe door(way)? (?:of|to|into) the (\w+(?: room)?)(?=\W*$| open| closed)",
        r"the \2 door\1",
    ),
    (r"\bmake it (?=to |from |through |between )", "get "),
    (r"\b(?:pushed|pushed up|right up) (?=against )", ""),
    (r"(?<=last )half(?: a)? minute\b|\bhalf a minute\b", "30 seconds"),
    (r"\b(way|route|path) (?:over|back|across) (?=to )", r"\1 "),
    (r"\bfrom where (?:you are|i am|we are)(?: now)?(?=\W*$| to )", "from here"),
    (r"(?<=how much )of (the [\w ]+?) is (?:free|clear|empty)\b", r"free space is on \1"),
    (
        rf"^(?:(?:what|which)(?: {_PARTS})?|where) (?:of (?P<room>the \w+) )?(?:have|has|did) "
        rf"(?:not (?:you|we|the robot)|(?:you|we|the robot) not|not been) (?:yet )?"
        rf"(?:{_SEEN}|been)(?: yet)?\b",
        r"unseenareas \g<room>",
    ),
    (
        rf"^(?:(?:what|which)(?: {_PARTS})?|(?:is|are) there any(?:where| {_PARTS})) "
        rf"(?:of (?P<room>the \w+) )?(?:(?:is|are|remains?) )?(?:still |left )?"
        rf"(?:un{_SEEN}|to (?:explore|map|scan|see))\b|^(?:where|what) are (?:the|your) "
        rf"(?:blind spots|un{_SEEN} {_PARTS})"
        rf"|^(?:is|are) there any (?:blind spots?|un{_SEEN} {_PARTS})",
        r"unseenareas \g<room>",
    ),
    (r"^is the map (?:of (the \w+) )?complete\b", r"unseenareas \1"),
    (r"(?<=seconds )back\b|(?<=minutes )back\b", "ago"),
    (r"(?<=room does )(.+) (?:fall|lie|belong) (?:in|to)\b", r"\1"),
    (r"&|\+", " and "),
    (r"(?<=left)/(?=right)|(?<=front)/(?=back)|(?<=yes)/(?=no)|(?<=above)/(?=below)", " or "),
    (r"(?<=\d),(?=\d{1,2} ?(m|cm|ft)\b|\d{1,2} ?met)", "."),
    (r"\b(?:number|no\.) ?(?=\d)|#(?=\d)", ""),
    (r"\bkey ?frame (?=\d)|\b(?:frame|view) (?=\d)", "kf_"),
    # These sentences can be dropped, because they define directions just as the tools do.
    (r"(the )?directions refer to the quadrants of a cartesian plane( \([^()]*\))?", ""),
    (r"an object is to my back if i would have to turn at least 135 degrees[\w ]*", ""),
    (r"(?<!or)(?<!left), (right|yeah|correct|is not it|is it)\W*$", ""),
]
_FEET_AND_INCHES = re.compile(
    r"\b(\d{1,3}) ?(?:feet|foot|ft|') ?(\d\d?)\b(?: ?(?:inches|inch|\")| in(?=\W*$| and | or ))?"
)
# In a map of several rooms, 'Is there a chair here?' is about this one.
_CLOSING_HERE = re.compile(
    r"^((?:(?:is|are) there|how many|any|have you seen|do (?:you|we) (?:have|see))\b.* "
    r"(?!(?:in|from|to|near|a?round|of|over|by|out|up|down|than|and|behind|sit) )\w+) here\W*$"
)
_DIGITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_SPELT_OUT_ID = re.compile(
    rf"\b((?:\w+ )?\w+) ({'|'.join(_DIGITS)})\b(?! (?:met|f[eo][eo]t|inch|cent|of))"
)
_PERSON_AT_PLACE = re.compile(
    r"(^|\b(?:if|when|suppose|imagine) )(?:an? |the |my )?([a-z]+) (?:is |was |were )?"
    r"(stands|standing|stood|sits|sitting|sat)\b(?= (?:at|by|on|in|beside|next to|near)\b.*[,.])"
)


def rewritten(question: str, names: Names) -> str:
    """Return the question in lower case, with signs, contractions and idioms in plain words."""
    text = " ".join(unicodedata.normalize("NFKC", question).lower().split())
    for pattern in _POINTS:
        text = re.sub(_BEFORE_POINT + pattern, _plain_point, text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    if names.scene.has_structure:
        text = _CLOSING_HERE.sub(r"\1 in here", text)
    text = _FEET_AND_INCHES.sub(lambda both: f"{12 * int(both[1]) + int(both[2])} inches", text)
    return _rewrite_ids_and_people(with_turns_as_angles(text), names)


def _plain_point(found: re.Match[str]) -> str:
    numbers = (number.replace("\u2212", "-") for number in found.groups() if number)
    return f"({', '.join(numbers)})"


def _rewrite_ids_and_people(text: str, names: Names) -> str:
    """Rewrite a dictated 'chair two' as 'chair 2', and 'a guest stands at' as 'i stand at'."""

    def as_id(found: re.Match[str]) -> str:
        spelt = f"{found[1]} {_DIGITS.index(found[2]) + 1}"
        is_id = any(names.by_id(" ".join(spelt.split()[start:])) for start in (0, -2))
        return spelt if is_id else found[0]

    def as_asker(found: re.Match[str]) -> str:
        verb = "sit" if found[3].startswith(("si", "sa")) else "stand"
        is_person = not names.is_known(found[2]) and found[2] not in function_words()
        return f"{found[1]}i {verb}" if is_person else found[0]

    return _PERSON_AT_PLACE.sub(as_asker, _SPELT_OUT_ID.sub(as_id, text))
