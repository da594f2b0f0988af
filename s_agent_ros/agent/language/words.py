"""Splitting a question into words, after normalising its text and correcting its typos."""

import re
import unicodedata
from typing import NamedTuple

from s_agent_ros.agent.language.lexicon import function_words
from s_agent_ros.agent.language.queries import IGNORED_NOTE_PREFIX
from s_agent_ros.agent.language.spelling import correct_spelling
from s_agent_ros.tools.wording.names import Names

_WORD = re.compile(r"kf[_ ]?\d+|(?<![\w.])-?\d*\.\d+|(?<![\w)])-\d+|\d+(?:\.\d+)?|'s\b|[^\W\d_]+|#")
# Each pattern is replaced in the lower-case question, in this order.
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
    # A question tag, or a leading 'haven't you', does not negate the question.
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
    # These sentences can be dropped, because they define directions just as the tools do.
    (r"(the )?directions refer to the quadrants of a cartesian plane( \([^()]*\))?", ""),
    (r"an object is to my back if i would have to turn at least 135 degrees[\w ]*", ""),
    (r"(?<!or)(?<!left), (right|yeah|correct|is not it|is it)\W*$", ""),
]
_DIGITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_SPELT_OUT_ID = re.compile(
    rf"\b((?:\w+ )?\w+) ({'|'.join(_DIGITS)})\b(?! (?:met|f[eo][eo]t|inch|cent|of))"
)
_PERSON_AT_PLACE = re.compile(
    r"(^|\b(?:if|when|suppose|imagine) )(?:an? |the |my )?([a-z]+) (?:is |was |were )?"
    r"(stands|standing|stood|sits|sitting|sat)\b(?= (?:at|by|on|in|beside|next to|near)\b.*[,.])"
)
_PURPOSE_CLAUSE = re.compile(r"\b(?:because|so that|so (?:i|we) can)\b[^?]*")


class Word(NamedTuple):
    """A lower-case word of the question."""

    text: str
    separator: str
    """The text between the previous word and this word."""

    @property
    def follows_a_pause(self) -> bool:
        return bool(re.search(r"[,.;:!?()/\u2013\u2014]| -", self.separator))


def split_words(question: str, names: Names) -> tuple[list[Word], list[str]]:
    """Return the question's words, and notes on what was corrected or ignored."""
    text = " ".join(unicodedata.normalize("NFKC", question).lower().split())
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = _rewrite_ids_and_people(text, names)
    notes = []
    without_purpose = _PURPOSE_CLAUSE.sub(" ", text)
    if without_purpose.strip(" ?.!"):
        clauses = _PURPOSE_CLAUSE.findall(text)
        notes = [f"{IGNORED_NOTE_PREFIX} '{clause.strip(' .,')}'." for clause in clauses]
        text = without_purpose
    words = []
    previous_end = 0
    matches = list(_WORD.finditer(text))
    for index, match in enumerate(matches):
        following = matches[index + 1][0] if index + 1 < len(matches) else ""
        intended = correct_spelling(match[0], following, names)
        if intended != [match[0]]:
            notes.append(f"Read '{match[0]}' as '{' '.join(intended)}'.")
        words.append(Word(intended[0], text[previous_end : match.start()]))
        words += [Word(word, " ") for word in intended[1:]]
        previous_end = match.end()
    return words, notes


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
