"""Finding a question's words among the lexicon's phrases, the names of things, and the regions."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from s_agent_ros.agent.language.lexicon import Symbols, phrase_table
from s_agent_ros.agent.language.symbols import (
    Token,
)
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.relations.regions import CURRENT_REGION, CURRENT_STOREY
from s_agent_ros.tools.wording.names import Names
from s_agent_ros.tools.workspace import OBSERVER, is_point_name

_MAX_PHRASE_WORDS = 10
_MAX_NAME_WORDS = 5
_DETERMINERS = {"the", "a", "an", "any", "my", "your", "many"}
_REGION_DETERMINERS = {"the", "this", "my", "our", "your"}
_HERE = dict.fromkeys(("this room", "here"), CURRENT_REGION)
_STOREY = re.compile(
    r"(?:(?P<side>upstairs|downstairs)|(?:on|in) (?:this (?:floor|level|storey|story)"
    r"|storey (?P<number>\d{1,9})))\b"
)
_VERBS_AND_NOUNS = {"stand", "rest", "cover", "drive", "head", "set"}
_AUXILIARY_VERBS = {"do", "does", "did", "would", "will"}
# After a determiner, a word of one of these kinds is part of a name: 'the pet', 'a standing lamp'.
_WEAK_KINDS = {
    "filler", "having", "exclamation", "opener", "link", "closer", "upward", "placed",
    "covering", "turning", "measure",
}  # fmt: skip


def look_up(words: Sequence[Word], names: Names) -> Iterator[Token]:
    start = 0
    while start < len(words):
        word_count, symbols = _longest_match(words, start, names)
        first, *rest = words[start : start + word_count]
        text = first.text + "".join(
            (word.separator if word.separator in "-_" else " ") + word.text for word in rest
        )
        separator = "-" if first.separator == "-" else " "
        for kind, value in symbols:
            yield Token(kind, value, text, not first.follows_a_pause, separator=separator)
        start += word_count


def _longest_match(words: Sequence[Word], start: int, names: Names) -> tuple[int, Symbols]:
    """Return the length in words, and the symbols, of the phrase or name that begins at `start`."""
    clause = _words_until_pause(words, start)
    name_length = _name_length(clause, names)
    phrase_length = _phrase_length(clause, names)
    symbols = phrase_table().get(tuple(clause[:phrase_length]), ())
    # A region called 'front' does not take over 'in front of'.
    region = _match_region(clause, names)
    if region and (region[0] > phrase_length or symbols[0][0] in ("filler", "hereabouts")):
        return region
    # In 'chairs stand in the hall', 'in' goes with the region.
    if symbols[:1] == (("SITTING", ""),) and _match_region(clause[phrase_length - 1 :], names):
        return phrase_length - 1, (("placed", ""),)
    bare_region = _match_bare_region(clause, names)
    if bare_region and bare_region[0] >= max(name_length, phrase_length):
        return bare_region
    is_part = re.fullmatch(r"(wall|doorway)s?", clause[0]) and phrase_length == 1
    if is_part and names.scene.has_structure and name_length < 2:
        has_number = len(clause) > 1 and clause[1].isdigit() and not _is_unit(clause[2:3])
        return 1 + has_number, (("NAME", "known"),)
    # An id that the map lacks, such as chair_9, is still one name.
    stem_length = max(name_length, 1)
    if len(clause) > stem_length and words[start + stem_length].separator == "_":
        return stem_length + 1, (("NAME", ""),)
    if name_length > phrase_length or (
        name_length == phrase_length > 0 and _is_noun_here(words, start, symbols, names)
    ):
        return name_length, (("NAME", "known"),)
    is_part_of_name = phrase_length == 1 and (
        (symbols[0][0] in _WEAK_KINDS and _follows_determiner(words, start))
        or _ends_a_compound(words, start, names)
    )
    if phrase_length and not is_part_of_name:
        return phrase_length, symbols
    return 1, (_symbol_of_unlisted_word(clause[0]),)


def _symbol_of_unlisted_word(word: str) -> tuple[str, str]:
    if is_point_name(word) and word != OBSERVER:
        return "POINT", word
    keyframe = re.fullmatch(r"kf[_ ]?0*([0-9]{1,9})", word)
    if keyframe:
        return "VIEW", f"kf_{keyframe[1]}"
    if re.fullmatch(r"-?[\d.]+", word):
        return "NUMBER", word
    if word == "'s":
        return "_POSS", ""
    return "NAME" if word.isalpha() else "UNSUPPORTED", ""


def _words_until_pause(words: Sequence[Word], start: int) -> list[str]:
    clause = [words[start].text]
    for word in words[start + 1 : start + _MAX_PHRASE_WORDS]:
        # 'B/w' and 'longest dimension (length, width, or height)' are phrases despite the pauses.
        if word.follows_a_pause and "dimension" not in clause and clause != ["b"]:
            break
        clause.append(word.text)
    return clause


def _match_region(clause: list[str], names: Names) -> tuple[int, Symbols] | None:
    """Match words such as 'in the kitchen' or 'upstairs', if the map may have such a place."""
    storey = _STOREY.match(" ".join(clause))
    if storey:
        name = (
            f"storey_{storey['number']}" if storey["number"] else storey["side"] or CURRENT_STOREY
        )
        return len(storey[0].split()), (("AREA", name),)
    if not names.places or clause[0] not in ("in", "inside", "within", "outside"):
        return None
    starts = (1, 2) if len(clause) > 1 and clause[1] in _REGION_DETERMINERS else (1,)
    for length, start in product(range(len(clause), 1, -1), starts):
        words = clause[start:length]
        name = _HERE.get(" ".join(words)) or _place_named(words, names)
        if names.scene.has_structure and clause[1:length] == ["the", "room"]:
            name = CURRENT_REGION if clause[length : length + 1] != ["with"] else None
        if name and clause[1] == "this" and name not in names.scene.regions:
            name = CURRENT_REGION
        # In 'in the kitchen cabinet', the kitchen is part of a name.
        if name and not (length < len(clause) and names.is_known(clause[length])):
            if clause[0] == "outside":
                return length, (("_NOT", ""), ("AREA", name))
            return length, (("AREA", name),)
    return None


def _match_bare_region(clause: list[str], names: Names) -> tuple[int, Symbols] | None:
    """Match a region's name without 'in'. Its neighbours decide whether it is a place to look."""
    for length in range(min(len(clause), _MAX_NAME_WORDS), 0, -1):
        name = _place_named(clause[:length], names)
        if name:
            return length, (("REGION", name),)
    return None


def _place_named(words: list[str], names: Names) -> str | None:
    if names.scene.has_structure and len(words) == 2 and words[0] == "room" and words[1].isdigit():
        return names.places.get(_alphanumeric("".join(words)), f"room_{words[1]}")
    return names.places.get(_alphanumeric("".join(words)))


def _alphanumeric(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _phrase_length(clause: list[str], names: Names) -> int:
    """Return how many words the longest lexicon phrase at the start of the clause has, or 0."""
    next_name_length = _name_length(clause[1:], names)
    for length in range(len(clause), 0, -1):
        # 'The robot' is the asker, except in 'the robot arm'.
        cuts_into_name = 1 < length <= next_name_length
        symbols = None if cuts_into_name else phrase_table().get(tuple(clause[:length]))
        # 'Does the office have' is about the whole map only if no region is called so.
        names_region = not names.scene.regions.keys().isdisjoint(clause[1:length])
        if symbols and not (names_region and symbols[-1][0] == "hereabouts"):
            return length
    return 0


def _name_length(clause: list[str], names: Names) -> int:
    """Return how many words the longest known name at the start of the clause has, or 0."""
    for length in range(min(len(clause), _MAX_NAME_WORDS), 0, -1):
        if _is_name(clause, length, names):
            return length
    return 0


def _is_noun_here(words: Sequence[Word], index: int, symbols: Symbols, names: Names) -> bool:
    """Decide whether a word such as 'can', which is also in the lexicon, names an object here."""
    if symbols[0][0] not in (*_WEAK_KINDS, "polar", "PLACE", "JUDGEMENT", "UNSUPPORTED"):
        return False
    word = words[index].text
    is_mapped = word != "can" and bool(names.members(names.class_of(word) or ""))
    return is_mapped or _follows_determiner(words, index)


def _follows_determiner(words: Sequence[Word], index: int) -> bool:
    if not index or words[index].follows_a_pause or words[index - 1].text not in _DETERMINERS:
        return False
    # 'How many have you seen?' names nothing, and 'how many stands' does.
    return words[index - 1].text not in ("many", "any") or words[index].text.endswith("s")


def _ends_a_compound(words: Sequence[Word], index: int, names: Names) -> bool:
    """Decide whether 'stand' ends a noun, as in 'tv stand', or is a verb, as in 'chairs stand'."""
    if not index or words[index].text not in _VERBS_AND_NOUNS or words[index].follows_a_pause:
        return False
    noun = words[index - 1].text
    is_verb = any(word.text in _AUXILIARY_VERBS for word in words) or names.is_plural(noun)
    return names.is_known(noun) and not is_verb


def _is_name(clause: list[str], length: int, names: Names) -> bool:
    first, last = clause[0], clause[length - 1]
    # In 'is the sofa 2 m long', the 2 is no part of an id.
    is_amount = last.isdigit() and _is_unit(clause[length : length + 1])
    # Names are matched without their spaces, so 'a sofa' or 'is it' might spell some other word.
    has_function_word = length > 1 and any(
        len(word) < 3 and (word,) in phrase_table() for word in (first, last)
    )
    return not is_amount and not has_function_word and names.is_known(" ".join(clause[:length]))


def _is_unit(words: list[str]) -> bool:
    symbols = phrase_table().get(tuple(words))
    return symbols is not None and symbols[0][0] == "UNIT"
