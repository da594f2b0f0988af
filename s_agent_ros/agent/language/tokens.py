"""Turning a question's words into the grammar's symbols and the question's flags."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from s_agent_ros.agent.language.lookup import look_up
from s_agent_ros.agent.language.neighbours import resolve_in_context
from s_agent_ros.agent.language.symbols import MODIFIER_KINDS, QUESTION_KINDS, Flag, Token, Tokens
from s_agent_ros.agent.language.words import Word
from s_agent_ros.tools.wording.names import Names

_ARTICLES = {
    "indefinite": "a",
    "every": "all",
    "both": "both",
    "other": "other",
    "majority": "most",
}
_REPEATABLE_KINDS = {"_TO", "_FROM", "_WHERE", "_DISTANCE", "_COUNT", "_FACING", "_GO"}
_PRONOUNS = {"it", "they", "them"}


def tokenize(words: Sequence[Word], names: Names, *, join_names: bool) -> Tokens:
    """Look the words up, and separate the grammar's symbols from the articles and flags.

    With `join_names`, 'kitchen table lamp' is read as one name, though its words are names too.
    """
    result = Tokens()
    article = "the"
    lead_in: tuple[str, ...] = ()
    follows_symbol = follows_pause = follows_verb = False
    phrases = list(look_up(words, names))
    for index, token in enumerate(phrases):
        is_symbol = token.kind.isupper()
        follows_pause = follows_pause or not token.is_attached
        token = replace(
            token,
            is_attached=token.is_attached and follows_symbol,
            article=article,
            lead_in=lead_in,
            follows_a_verb=follows_verb,
            follows_a_pause=follows_pause,
        )
        # A verb or a pause carries over fillers and flags to the next symbol.
        follows_verb = token.kind in ("polar", "having") or (follows_verb and not is_symbol)
        follows_pause = follows_pause and not is_symbol
        follows_symbol = is_symbol
        lead_in = () if is_symbol else (*lead_in, token.text)
        if is_symbol:
            if token.kind not in MODIFIER_KINDS:
                article = "the"
            _append_merging(result.symbols, token, join_names)
            continue
        flag = Flag(token.kind, token.text, *_neighbouring_kinds(phrases, index))
        result.add_flag(flag, token.value)
        is_compared = len(result.symbols) > 1 and result.symbols[-2].kind in ("_THAN", "_AS")
        if (
            token.kind == "having"
            and not is_compared
            and result.symbols
            and result.symbols[-1].kind == "REGION"
        ):
            # 'Does the kitchen have a sink?' asks whether there is one in it.
            result.symbols[-1] = replace(result.symbols[-1], kind="AREA")
            result.add_flag(Flag("exists", token.text), "")
        if token.kind in _ARTICLES and article != "other":
            article = _ARTICLES[token.kind]
    resolve_in_context(result)
    return result


def _neighbouring_kinds(phrases: list[Token], index: int) -> tuple[str, str]:
    """Return the kinds of the nearest symbols before and after a phrase, within its clause."""
    start = max((at for at in range(index + 1) if not phrases[at].is_attached), default=0)
    following = takewhile(lambda token: token.is_attached, phrases[index + 1 :])
    before, after = (
        next((token.kind for token in side if token.kind.isupper()), "")
        for side in (reversed(phrases[start:index]), following)
    )
    return before, after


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
        case "WHICH" | "_FIND", kind if kind in QUESTION_KINDS:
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
