"""From a question's text to its words, with typos mended and asides set apart."""

import re
import unicodedata
from typing import NamedTuple

from s_agent_ros.agent.language.lexicon import function_words
from s_agent_ros.agent.language.queries import SET_ASIDE
from s_agent_ros.agent.language.spelling import corrected
from s_agent_ros.tools.wording.names import Names

_WORD = re.compile(r"kf[_ ]?\d+|(?<![\w.])-?\d*\.\d+|(?<![\w)])-\d+|\d+(?:\.\d+)?|'s\b|[^\W\d_]+|#")
_REWRITES = [
    (r"[\u2018\u2019`]", "'"),
    (r"\(e?s\)", ""),
    (r"\bcan'?t\b|\bcannot\b", "can not"),
    (r"\b(is|are|do|does|did|was|have|has)n'?t\b", r"\1 not"),
    (
        r"\b(what|where|which|who|how|that|there|it|one|here|far|tall|long|big|wide|high)'s\b",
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
    # A tag, or a leading 'haven't you', turns no yes into a no.
    (r", (have|has|is|are|do|does|did) (not )?(you|it|there|they|we)( not)?\W*$", ""),
    (r"(?<=\w) (is not it|are not they)\W*$", ""),
    (r"^(you have|have|has|is|are|do|does|did) not\b", r"\1"),
    (r"(?<!turn)(?<!turned) around(?=\W*$| anywhere| somewhere)", ""),
    (r"\b(?:an?|one) (\w+) and a half\b", r"1.5 \1"),
    (r"\btheir (?=left|right)", "the "),
    (r"&|\+", " and "),
    (r"<?-+>|\u2192|\u2194", " to "),
    (r"(?<=left)/(?=right)|(?<=front)/(?=back)|(?<=yes)/(?=no)|(?<=above)/(?=below)", " or "),
    (r"(?<=\d),(?=\d{1,2} ?(m|cm|ft)\b|\d{1,2} ?met)", "."),
    (r"\b(?:number|no\.) ?(?=\d)|#(?=\d)", ""),
    (r"\bkey ?frame (?=\d)|\b(?:frame|view) (?=\d)", "kf_"),
    # These define the directions just as the tools do.
    (r"(the )?directions refer to the quadrants of a cartesian plane( \([^()]*\))?", ""),
    (r"an object is to my back if i would have to turn at least 135 degrees[\w ]*", ""),
    (r"(?<!or)(?<!left), (right|yeah|correct|is not it|is it)\W*$", ""),
]
_DIGITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_SPELT_ID = re.compile(
    rf"\b((?:\w+ )?\w+) ({'|'.join(_DIGITS)})\b(?! (?:met|f[eo][eo]t|inch|cent|of))"
)
_SOMEONE = re.compile(
    r"(^|\b(?:if|when|suppose|imagine) )(?:an? |the |my )?([a-z]+) (?:is |was |were )?"
    r"(stands|standing|stood|sits|sitting|sat)\b(?= (?:at|by|on|in|beside|next to|near)\b.*[,.])"
)
_PURPOSE = re.compile(r"\b(?:because|so that|so (?:i|we) can)\b[^?]*")


class Word(NamedTuple):
    text: str
    before: str
    """What separates it from the previous word."""

    @property
    def follows_a_pause(self) -> bool:
        return bool(re.search(r"[,.;:!?()/\u2013\u2014]| -", self.before))


def words_of(question: str, names: Names) -> tuple[list[Word], list[str]]:
    """The words, and notes on what was corrected or passed over."""
    text = " ".join(unicodedata.normalize("NFKC", question).lower().split())
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = _with_names_settled(text, names)
    notes = []
    if (asked := _PURPOSE.sub(" ", text)).strip(" ?.!"):
        notes = [f"{SET_ASIDE} '{it[0].strip(' .,')}'." for it in _PURPOSE.finditer(text)]
        text = asked
    words, end = [], 0
    spans = list(_WORD.finditer(text))
    for found, following in zip(spans, [*(it[0] for it in spans[1:]), ""], strict=False):
        meant = corrected(found[0], following, names)
        if meant != [found[0]]:
            notes.append(f"Read '{found[0]}' as '{' '.join(meant)}'.")
        words += [Word(meant[0], text[end : found.start()]), *(Word(it, " ") for it in meant[1:])]
        end = found.end()
    return words, notes


def _with_names_settled(text: str, names: Names) -> str:
    """Dictation spells out 'chair two', and whoever 'stands at the door' is the asker."""

    def as_id(found: re.Match[str]) -> str:
        spelt = f"{found[1]} {_DIGITS.index(found[2]) + 1}"
        is_id = any(names.by_id(" ".join(spelt.split()[at:])) for at in (0, -2))
        return spelt if is_id else found[0]

    def as_asker(found: re.Match[str]) -> str:
        verb = "sit" if found[3].startswith(("si", "sa")) else "stand"
        is_someone = not names.is_known(found[2]) and found[2] not in function_words()
        return f"{found[1]}i {verb}" if is_someone else found[0]

    return _SOMEONE.sub(as_asker, _SPELT_ID.sub(as_id, text))
