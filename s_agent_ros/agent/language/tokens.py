"""From words to the grammar's symbols and the question's flags."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, product

from s_agent_ros.agent.language.lexicon import Symbols, phrases
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.relations.regions import HERE
from s_agent_ros.tools.wording.names import Names

_LONGEST_PHRASE, _LONGEST_NAME = 10, 5
_DETERMINERS = {"the", "a", "an", "any", "my", "your", "many"}
_OF_AN_AREA = {"the", "this", "my", "our", "your"}
_VERBS_AND_NOUNS = {"stand", "rest", "cover", "drive", "head", "set"}
_DOING = {"do", "does", "did", "would", "will"}
_AFTER_RIGHT = {"REL", "_BETWEEN", "SIDE", "_AT", "SITTING"}
_RESTRICTING = {
    "REL", "SITTING", "LIMIT", "SIDE", "NEAREST", "RANK", "_NOT", "_BETWEEN", "_FACING",
    "_FACING_AWAY", "_ON_FLOOR", "_AT", "AREA",
}  # fmt: skip
_ARTICLES = {"indefinite": "a", "every": "all", "other": "other"}
_NOUNS = {"NAME", "ANYTHING", "ONE"}
_MODIFIERS = {"RANK", "SIZED", "NEAREST", "NUMBER", "ORDINAL"}
_BEFORE_AN_OBJECT = {
    "_TO", "_FROM", "_OF", "_AND", "_OR", "_BETWEEN", "_THAN", "_RELATIVE", "_FACING",
    "_FACING_AWAY", "_EITHER_WAY", "_NEAR_OR_FAR", "REL", "SIDE", "NEAREST",
}  # fmt: skip
_ASKING_BY_THEMSELVES = {
    "DIM", "_DISTANCE", "_WHERE", "_COUNT", "_ANGLE", "BEARING", "_WAY", "_DIFFERENCE",
    "_ORIENTATION", "_HOW", "WHICH", "_WHICH_SIDE",
}  # fmt: skip


@dataclass(frozen=True)
class Token:
    kind: str
    value: str
    text: str
    """As the question words it."""
    is_attached: bool = False
    """Nothing stands between it and the previous token: no filler and no comma."""
    article: str = "the"
    before: str = " "
    follows_a_verb: bool = False
    follows_a_pause: bool = False
    """A comma or the like stands between it and the previous token."""


_EDGE = Token("", "", "")


@dataclass
class Tokens:
    symbols: list[Token] = field(default_factory=list)
    flags: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def tokenize(words: Sequence[Word], names: Names, *, join_names: bool) -> Tokens:
    """`join_names` reads 'kitchen table lamp' as one name, though its words are names too."""
    result = Tokens()
    article, is_attached, has_paused = "the", False, False
    has_verb = False
    for token in _looked_up(words, names):
        token = replace(token, follows_a_verb=has_verb)
        has_verb = token.kind == "polar" or (has_verb and token.kind.islower())
        has_paused |= not token.is_attached
        token = replace(
            token,
            is_attached=token.is_attached and is_attached,
            article=article,
            follows_a_pause=has_paused,
        )
        is_attached = token.kind.isupper()
        has_paused &= not is_attached
        if token.kind in _ARTICLES:
            article = _ARTICLES[token.kind] if article != "other" else article
        elif token.kind.islower():
            result.flags[token.kind].append(token.value)
        else:
            article = article if token.kind in _MODIFIERS else "the"
            result.symbols.append(token)
            while len(result.symbols) > 1 and (
                merged := _merged(result.symbols[-2], result.symbols[-1], join_names)
            ):
                result.symbols[-2:] = [merged]
    result.symbols = _in_context(result.symbols, result.flags)
    return result


def _looked_up(words: Sequence[Word], names: Names) -> Iterator[Token]:
    start = 0
    while start < len(words):
        count, symbols = _longest_match(words, start, names)
        first, *rest = words[start : start + count]
        text = first.text + "".join(
            (it.before if it.before in "-_" else " ") + it.text for it in rest
        )
        for kind, value in symbols:
            yield Token(
                kind,
                value,
                text,
                not first.follows_a_pause,
                before="-" if first.before == "-" else " ",
            )
        start += count


def _longest_match(words: Sequence[Word], start: int, names: Names) -> tuple[int, Symbols]:
    run = _run(words, start)
    name = _name_size(run, names)
    # 'The robot' is the asker, except in 'the robot arm'.
    next_name = _name_size(run[1:], names)
    sizes = (size for size in range(len(run), 0, -1) if next_name < 2 or not 1 < size <= next_name)
    phrase = next((size for size in sizes if tuple(run[:size]) in phrases()), 0)
    symbols = phrases().get(tuple(run[:phrase]), ())
    # A region called 'front' does not take over 'in front of'.
    if (area := _area(run, names)) and (area[0] > phrase or symbols[0][0] == "filler"):
        return area
    # An id that the map lacks, such as chair_9.
    if len(run) > (stem := max(name, 1)) and words[start + stem].before == "_":
        return stem + 1, (("NAME", ""),)
    if name > phrase or (name == phrase > 0 and _is_noun_here(words, start, symbols, names)):
        return name, (("NAME", "known"),)
    is_in_name = phrase == 1 and symbols[0][0] == "filler" and _follows_determiner(words, start)
    if phrase and not is_in_name and not (phrase == 1 and _ends_a_compound(words, start, names)):
        return phrase, symbols
    if view := re.fullmatch(r"kf[_ ]?0*([0-9]{1,9})", run[0]):
        return 1, (("VIEW", f"kf_{view[1]}"),)
    if re.fullmatch(r"-?[\d.]+", run[0]):
        return 1, (("NUMBER", run[0]),)
    return 1, (("_POSS" if run[0] == "'s" else "NAME", ""),)


def _run(words: Sequence[Word], start: int) -> list[str]:
    """The words from here to the next pause."""
    run = [words[start].text]
    for word in words[start + 1 : start + _LONGEST_PHRASE]:
        # 'B/w' and 'longest dimension (length, width, or height)' are phrases all the same.
        if word.follows_a_pause and "dimension" not in run and run != ["b"]:
            break
        run.append(word.text)
    return run


def _area(run: list[str], names: Names) -> tuple[int, Symbols] | None:
    """'In the kitchen', where the map has a region of that name."""
    if not names.scene.regions or run[0] not in ("in", "inside", "within", "outside"):
        return None
    known = {"thisroom": HERE, "here": HERE} | {_letters(it): it for it in names.scene.regions}
    starts = (1, 2) if run[1:2] and run[1] in _OF_AN_AREA else (1,)
    for size, start in product(range(len(run), 1, -1), starts):
        name = known.get(_letters("".join(run[start:size])))
        # In 'in the kitchen cabinet', the kitchen is part of a name.
        if name and not (run[size:] and names.is_known(run[size])):
            return size, (*[("_NOT", "")] * (run[0] == "outside"), ("AREA", name))
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name))


def _name_size(run: list[str], names: Names) -> int:
    sizes = range(min(len(run), _LONGEST_NAME), 0, -1)
    return next((size for size in sizes if _is_name(run, size, names)), 0)


def _is_noun_here(words: Sequence[Word], at: int, symbols: Symbols, names: Names) -> bool:
    """For a word such as 'can', which is a thing as well."""
    if symbols[0][0] not in ("filler", "polar", "PLACE", "JUDGEMENT"):
        return False
    word = words[at].text
    is_mapped = word != "can" and bool(names.members(names.class_of(word) or ""))
    return is_mapped or _follows_determiner(words, at)


def _follows_determiner(words: Sequence[Word], at: int) -> bool:
    if not at or words[at].follows_a_pause or words[at - 1].text not in _DETERMINERS:
        return False
    # 'How many have you seen?' names nothing, and 'how many stands' does.
    return words[at - 1].text not in ("many", "any") or words[at].text.endswith("s")


def _ends_a_compound(words: Sequence[Word], at: int, names: Names) -> bool:
    """A tv stand is no television, but a television may stand, and chairs do."""
    if not at or words[at].text not in _VERBS_AND_NOUNS or words[at].follows_a_pause:
        return False
    noun = words[at - 1].text
    is_verb = any(word.text in _DOING for word in words) or names.is_plural(noun)
    return names.is_known(noun) and not is_verb


def _is_name(run: list[str], size: int, names: Names) -> bool:
    # In 'is the sofa 2 m long', the 2 is no part of an id.
    is_amount = run[size - 1].isdigit() and _is_unit(run[size : size + 1])
    # 'A sofa' and 'is it' must not be squeezed into some other word.
    is_padded = size > 1 and any(
        len(it) < 3 and (it,) in phrases() for it in (run[0], run[size - 1])
    )
    return not is_amount and not is_padded and names.is_known(" ".join(run[:size]))


def _is_unit(words: list[str]) -> bool:
    return phrases().get(tuple(words), (("", ""),))[0][0] == "UNIT"


def _merged(first: Token, second: Token, join_names: bool) -> Token | None:
    """The one token that two in a row amount to."""
    text = f"{first.text}{second.before}{second.text}"
    match first.kind, second.kind:
        case "NAME" | "PLACE", "NAME" if second.is_attached:
            is_pair = first.value == second.value == "known"
            return (
                None
                if is_pair and not join_names
                else replace(first, kind="NAME", value=second.value, text=text)
            )
        case "IT", "NAME" | "ANYTHING" if second.is_attached and first.text not in (
            "it",
            "they",
            "them",
        ):
            return replace(second, article="that", is_attached=first.is_attached)
        case "RANK" | "MORE", "DIM":
            return replace(first, kind="RANK", value=second.value + first.value[-1], text=text)
        case "MORE", "SIZED" if second.is_attached:
            is_more = first.value == second.value[-1]
            return replace(first, kind="RANK", value=second.value[:-1] + "-+"[is_more], text=text)
        case "DIM", "DIM" if first.value == "length":
            return second
        case "_COUNT", "UNIT":
            return replace(second, kind="HOW_MANY")
        case "WHICH" | "_FIND", kind if kind in _ASKING_BY_THEMSELVES:
            return second
        case kind, other if kind == other and kind in (
            "_TO",
            "_FROM",
            "_WHERE",
            "_DISTANCE",
            "_COUNT",
            "_FACING",
        ):
            return first
        case "SIDE", "SIDE" if quadrant := _quadrant(first, second):
            return replace(first, value=quadrant, text=text)
    return None


def _quadrant(first: Token, second: Token) -> str | None:
    """'Front left' is one direction; 'front, left' and 'right behind' are not."""
    if not second.is_attached or first.text == "right" or first.text.endswith("side"):
        return None
    fore, side = sorted((first.value, second.value), key=lambda it: it in ("left", "right"))
    return f"{fore}-{side}" if fore in ("front", "back") and side in ("left", "right") else None


def _in_context(tokens: list[Token], flags: dict[str, list[str]]) -> list[Token]:
    """Settle the words whose part depends on their neighbours."""
    settled = [_EDGE, _EDGE]
    for token, following in zip(tokens, [*tokens[1:], _EDGE], strict=False):
        previous = settled[-1]
        if _starts_the_predicate(token, settled):
            settled.append(Token("_IS", "", "is"))
        if token.kind == "UNIT" and token.article == "a":
            settled += [Token("NUMBER", "1", "a"), token]
        elif token.kind == "HOW_MANY":
            flags["unit"].append(token.value)
            settled.append(replace(token, kind="_HOW"))
        elif flag := _as_flag(token, previous, following):
            flags[flag].append(token.value)
        # In 'which chair is the taller one', the last word adds nothing.
        elif not (
            token.kind == "ONE"
            and previous.kind in ("RANK", "NEAREST")
            and "NAME" in (settled[-2].kind, following.kind)
        ):
            settled.append(_reread(token, previous, following))
    return settled[2:]


def _starts_the_predicate(token: Token, earlier: list[Token]) -> bool:
    """In 'which chair by the table is nearest the door', it is not the table that is nearest."""
    if not (
        token.follows_a_verb
        and token.kind in _RESTRICTING
        and earlier[-1].kind in (*_NOUNS, "ME", "IT")
    ):
        return False
    subject = dropwhile(lambda it: it.kind not in ("WHICH", "_COUNT"), earlier)
    return any(
        first.kind in _NOUNS and second.kind in (*_RESTRICTING, "_WITH", "_THAT")
        for first, second in pairwise(subject)
    )


def _as_flag(token: Token, previous: Token, following: Token) -> str | None:
    if token.kind == "ME":
        is_subject = (not token.is_attached and token.text in ("i", "we", "you", "robot")) or (
            previous.kind == "_AND" and following.kind in ("_FACING", "_FACING_AWAY")
        )
        return "asker" if is_subject or previous.kind not in _BEFORE_AN_OBJECT else None
    if token.kind == "UNIT":
        return None if previous.kind == "NUMBER" and token.is_attached else "unit"
    if token.kind == "_AND" and previous is _EDGE:
        return "follow"
    is_adverb = following.is_attached and following.kind in _AFTER_RIGHT and previous.kind != "_OR"
    return "directly" if token.text == "right" and is_adverb else None


def _reread(token: Token, previous: Token, following: Token) -> Token:
    follows_noun = token.is_attached and previous.kind in _NOUNS
    leads_noun = following.is_attached and following.kind in ("UNIT", "NAME")
    if token.kind == "ONE" and leads_noun and previous.kind not in ("WHICH", *_MODIFIERS):
        return replace(token, kind="NUMBER", value="1")
    if token.text == "that" and follows_noun:
        return replace(token, kind="_THAT")
    if token.kind == "_WITH" and token.text.startswith("which") and not follows_noun:
        return replace(token, kind="WHICH")
    return token
