"""Turning a question's words into the grammar's symbols and the question's flags."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, product

from s_agent_ros.agent.language.lexicon import Symbols, phrase_table
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.relations.regions import CURRENT_REGION
from s_agent_ros.tools.wording.names import Names

_MAX_PHRASE_WORDS = 10
_MAX_NAME_WORDS = 5
_DETERMINERS = {"the", "a", "an", "any", "my", "your", "many"}
_REGION_DETERMINERS = {"the", "this", "my", "our", "your"}
_VERBS_AND_NOUNS = {"stand", "rest", "cover", "drive", "head", "set"}
_AUXILIARY_VERBS = {"do", "does", "did", "would", "will"}
_KINDS_AFTER_ADVERB_RIGHT = {"REL", "_BETWEEN", "SIDE", "_AT", "SITTING"}
_RESTRICTING_KINDS = {
    "REL", "SITTING", "LIMIT", "SIDE", "NEAREST", "RANK", "_NOT", "_BETWEEN", "_FACING",
    "_FACING_AWAY", "_ON_FLOOR", "_AT", "AREA",
}  # fmt: skip
_ARTICLES = {"indefinite": "a", "every": "all", "other": "other"}
_NOUN_KINDS = {"NAME", "ANYTHING", "ONE"}
_MODIFIER_KINDS = {"RANK", "SIZED", "NEAREST", "NUMBER", "ORDINAL"}
_KINDS_BEFORE_AN_OBJECT = {
    "_TO", "_FROM", "_OF", "_AND", "_OR", "_BETWEEN", "_THAN", "_RELATIVE", "_FACING",
    "_FACING_AWAY", "_EITHER_WAY", "_NEAR_OR_FAR", "REL", "SIDE", "NEAREST",
}  # fmt: skip
_REPEATABLE_KINDS = {"_TO", "_FROM", "_WHERE", "_DISTANCE", "_COUNT", "_FACING"}
_PRONOUNS = {"it", "they", "them"}
_QUESTION_KINDS = {
    "DIM", "_DISTANCE", "_WHERE", "_COUNT", "_ANGLE", "BEARING", "_WAY", "_DIFFERENCE",
    "_ORIENTATION", "_HOW", "WHICH", "_WHICH_SIDE",
}  # fmt: skip


@dataclass(frozen=True)
class Token:
    """A phrase of the question, with the symbol (`kind`) and value that the lexicon gives it."""

    kind: str
    value: str
    text: str
    """The phrase as it is worded in the question."""
    is_attached: bool = False
    """Whether the token directly follows the previous token, with no filler or comma between."""
    article: str = "the"
    separator: str = " "
    follows_a_verb: bool = False
    follows_a_pause: bool = False
    """Whether punctuation, such as a comma, separates the token from the previous token."""


_EDGE = Token("", "", "")  # This pads the start and the end of the question.


@dataclass
class Tokens:
    """The symbols for the grammar, in order, and the values of the flags, which have no order."""

    symbols: list[Token] = field(default_factory=list)
    flags: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def tokenize(words: Sequence[Word], names: Names, *, join_names: bool) -> Tokens:
    """Look the words up, and separate the grammar's symbols from the articles and flags.

    With `join_names`, 'kitchen table lamp' is read as one name, though its words are names too.
    """
    result = Tokens()
    article = "the"
    follows_symbol = follows_pause = follows_verb = False
    for token in _look_up(words, names):
        is_symbol = token.kind.isupper()
        follows_pause = follows_pause or not token.is_attached
        token = replace(
            token,
            is_attached=token.is_attached and follows_symbol,
            article=article,
            follows_a_verb=follows_verb,
            follows_a_pause=follows_pause,
        )
        # A verb or a pause carries over fillers and flags to the next symbol.
        follows_verb = token.kind == "polar" or (follows_verb and not is_symbol)
        follows_pause = follows_pause and not is_symbol
        follows_symbol = is_symbol
        if token.kind in _ARTICLES:
            if article != "other":
                article = _ARTICLES[token.kind]
        elif not is_symbol:
            result.flags[token.kind].append(token.value)
        else:
            if token.kind not in _MODIFIER_KINDS:
                article = "the"
            _append_merging(result.symbols, token, join_names)
    result.symbols = _resolve_in_context(result.symbols, result.flags)
    return result


def _look_up(words: Sequence[Word], names: Names) -> Iterator[Token]:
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
    if region and (region[0] > phrase_length or symbols[0][0] == "filler"):
        return region
    # An id that the map lacks, such as chair_9, is still one name.
    stem_length = max(name_length, 1)
    if len(clause) > stem_length and words[start + stem_length].separator == "_":
        return stem_length + 1, (("NAME", ""),)
    if name_length > phrase_length or (
        name_length == phrase_length > 0 and _is_noun_here(words, start, symbols, names)
    ):
        return name_length, (("NAME", "known"),)
    is_part_of_name = phrase_length == 1 and (
        (symbols[0][0] == "filler" and _follows_determiner(words, start))
        or _ends_a_compound(words, start, names)
    )
    if phrase_length and not is_part_of_name:
        return phrase_length, symbols
    return 1, (_symbol_of_unlisted_word(clause[0]),)


def _symbol_of_unlisted_word(word: str) -> tuple[str, str]:
    keyframe = re.fullmatch(r"kf[_ ]?0*([0-9]{1,9})", word)
    if keyframe:
        return "VIEW", f"kf_{keyframe[1]}"
    if re.fullmatch(r"-?[\d.]+", word):
        return "NUMBER", word
    return "_POSS" if word == "'s" else "NAME", ""


def _words_until_pause(words: Sequence[Word], start: int) -> list[str]:
    clause = [words[start].text]
    for word in words[start + 1 : start + _MAX_PHRASE_WORDS]:
        # 'B/w' and 'longest dimension (length, width, or height)' are phrases despite the pauses.
        if word.follows_a_pause and "dimension" not in clause and clause != ["b"]:
            break
        clause.append(word.text)
    return clause


def _match_region(clause: list[str], names: Names) -> tuple[int, Symbols] | None:
    """Match words such as 'in the kitchen', if the map has a region of that name."""
    if not names.scene.regions or clause[0] not in ("in", "inside", "within", "outside"):
        return None
    regions = {"thisroom": CURRENT_REGION, "here": CURRENT_REGION}
    regions |= {_alphanumeric(name): name for name in names.scene.regions}
    starts = (1, 2) if len(clause) > 1 and clause[1] in _REGION_DETERMINERS else (1,)
    for length, start in product(range(len(clause), 1, -1), starts):
        name = regions.get(_alphanumeric("".join(clause[start:length])))
        # In 'in the kitchen cabinet', the kitchen is part of a name.
        if name and not (length < len(clause) and names.is_known(clause[length])):
            if clause[0] == "outside":
                return length, (("_NOT", ""), ("AREA", name))
            return length, (("AREA", name),)
    return None


def _alphanumeric(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _phrase_length(clause: list[str], names: Names) -> int:
    """Return how many words the longest lexicon phrase at the start of the clause has, or 0."""
    next_name_length = _name_length(clause[1:], names)
    for length in range(len(clause), 0, -1):
        # 'The robot' is the asker, except in 'the robot arm'.
        cuts_into_name = 1 < length <= next_name_length
        if not cuts_into_name and tuple(clause[:length]) in phrase_table():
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
    if symbols[0][0] not in ("filler", "polar", "PLACE", "JUDGEMENT"):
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


def _append_merging(symbols: list[Token], token: Token, join_names: bool) -> None:
    """Append a token, merged with as many of the preceding tokens as belong with it."""
    while symbols:
        merged = _merge(symbols[-1], token, join_names)
        if merged is None:
            break
        symbols.pop()
        token = merged
    symbols.append(token)


def _merge(first: Token, second: Token, join_names: bool) -> Token | None:
    """Return the single token that two adjacent tokens amount to, or None if they stay apart."""
    text = f"{first.text}{second.separator}{second.text}"
    match first.kind, second.kind:
        case "NAME" | "PLACE", "NAME" if second.is_attached:
            if first.value == second.value == "known" and not join_names:
                return None
            return replace(first, kind="NAME", value=second.value, text=text)
        case "IT", "NAME" | "ANYTHING" if second.is_attached and first.text not in _PRONOUNS:
            return replace(second, article="that", is_attached=first.is_attached)
        case "RANK" | "MORE", "DIM":
            return replace(first, kind="RANK", value=second.value + first.value[-1], text=text)
        case "MORE", "SIZED" if second.is_attached:
            sign = "+" if first.value == second.value[-1] else "-"
            return replace(first, kind="RANK", value=second.value[:-1] + sign, text=text)
        case "DIM", "DIM" if first.value == "length":
            return second
        case "_COUNT", "UNIT":
            return replace(second, kind="HOW_MANY")
        case "WHICH" | "_FIND", kind if kind in _QUESTION_KINDS:
            return second
        case kind, other if kind == other and kind in _REPEATABLE_KINDS:
            return first
    return _merge_sides(first, second, text)


def _merge_sides(first: Token, second: Token, text: str) -> Token | None:
    """Merge 'front left' into one direction. 'Front, left' and 'right behind' stay apart."""
    if not (first.kind == second.kind == "SIDE" and second.is_attached):
        return None
    if first.text == "right" or first.text.endswith("side"):
        return None
    for ahead, across in ((first.value, second.value), (second.value, first.value)):
        if ahead in ("front", "back") and across in ("left", "right"):
            return replace(first, value=f"{ahead}-{across}", text=text)
    return None


def _resolve_in_context(tokens: list[Token], flags: dict[str, list[str]]) -> list[Token]:
    """Resolve the tokens whose role depends on their neighbours. Some of them move to `flags`."""
    resolved = [_EDGE, _EDGE]
    for token, following in zip(tokens, [*tokens[1:], _EDGE], strict=False):
        previous = resolved[-1]
        if _starts_the_predicate(token, resolved):
            resolved.append(Token("_IS", "", "is"))
        flag = _as_flag(token, previous, following)
        # In 'which chair is the taller one', the last word adds nothing.
        is_redundant = (
            token.kind == "ONE"
            and previous.kind in ("RANK", "NEAREST")
            and "NAME" in (resolved[-2].kind, following.kind)
        )
        if token.kind == "UNIT" and token.article == "a":
            resolved += [Token("NUMBER", "1", "a"), token]
        elif token.kind == "HOW_MANY":
            flags["unit"].append(token.value)
            resolved.append(replace(token, kind="_HOW"))
        elif flag:
            flags[flag].append(token.value)
        elif not is_redundant:
            resolved.append(_disambiguate(token, previous, following))
    return resolved[2:]


def _starts_the_predicate(token: Token, earlier: list[Token]) -> bool:
    """Decide whether the token begins what is asked about an already described subject.

    In 'which chair by the table is nearest the door', 'nearest' is said of the chair.
    """
    if not (
        token.follows_a_verb
        and token.kind in _RESTRICTING_KINDS
        and earlier[-1].kind in (*_NOUN_KINDS, "ME", "IT")
    ):
        return False
    subject = dropwhile(lambda other: other.kind not in ("WHICH", "_COUNT"), earlier)
    return any(
        first.kind in _NOUN_KINDS and second.kind in (*_RESTRICTING_KINDS, "_WITH", "_THAT")
        for first, second in pairwise(subject)
    )


def _as_flag(token: Token, previous: Token, following: Token) -> str | None:
    """Return the name of the flag that the token stands for here, or None if it is a symbol."""
    if token.kind == "ME":
        is_subject = (not token.is_attached and token.text in ("i", "we", "you", "robot")) or (
            previous.kind == "_AND" and following.kind in ("_FACING", "_FACING_AWAY")
        )
        return "asker" if is_subject or previous.kind not in _KINDS_BEFORE_AN_OBJECT else None
    if token.kind == "UNIT":
        return None if previous.kind == "NUMBER" and token.is_attached else "unit"
    if token.kind == "_AND" and previous is _EDGE:
        return "follow"
    is_adverb = (
        following.is_attached
        and following.kind in _KINDS_AFTER_ADVERB_RIGHT
        and previous.kind != "_OR"
    )
    return "directly" if token.text == "right" and is_adverb else None


def _disambiguate(token: Token, previous: Token, following: Token) -> Token:
    """Tell the number 'one' from the pronoun, and relative 'that' and 'which' from other uses."""
    follows_noun = token.is_attached and previous.kind in _NOUN_KINDS
    precedes_noun = following.is_attached and following.kind in ("UNIT", "NAME")
    if token.kind == "ONE" and precedes_noun and previous.kind not in ("WHICH", *_MODIFIER_KINDS):
        return replace(token, kind="NUMBER", value="1")
    if token.text == "that" and follows_noun:
        return replace(token, kind="_THAT")
    if token.kind == "_WITH" and token.text.startswith("which") and not follows_noun:
        return replace(token, kind="WHICH")
    return token
