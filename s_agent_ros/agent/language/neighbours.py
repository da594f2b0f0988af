"""Resolving the symbols whose role depends on their neighbours, such as 'just' and 'that'."""

from dataclasses import replace
from itertools import dropwhile, pairwise

from s_agent_ros.agent.language.symbols import (
    EDGE,
    HAVING_WORDS,
    MODIFIER_KINDS,
    NOUN_KINDS,
    QUESTION_KINDS,
    Flag,
    Token,
    Tokens,
)

_KINDS_AFTER_ADVERB_RIGHT = {"REL", "_BETWEEN", "SIDE", "_AT", "SITTING"}
_RESTRICTING_KINDS = {
    "REL", "SITTING", "LIMIT", "SIDE", "NEAREST", "RANK", "_NOT", "_BETWEEN", "_FACING",
    "_FACING_AWAY", "_ON_FLOOR", "_AT", "AREA", "_SAME", "_AS", "ORDINAL", "OFF_FLOOR", "STATE",
}  # fmt: skip
_KINDS_BEFORE_AN_OBJECT = {
    "_TO", "_FROM", "_OF", "_AND", "_OR", "_BETWEEN", "_THAN", "_RELATIVE", "_FACING",
    "_FACING_AWAY", "_EITHER_WAY", "_NEAR_OR_FAR", "REL", "SIDE", "NEAREST",
}  # fmt: skip
_MEASURING_KINDS = {"DIM", "RANK", "SIZED", "UNIT", "HOW_MANY", "_HOW", "_DISTANCE", "NEAREST"}


def resolve_in_context(result: Tokens) -> None:
    """Resolve the symbols whose role depends on their neighbours. Some of them become flags."""
    tokens, resolved = result.symbols, [EDGE, EDGE]
    for token, following in zip(tokens, [*tokens[1:], EDGE], strict=False):
        previous = resolved[-1]
        # In 'the desk that the bin is under', the last words are still part of the subject.
        if _starts_the_predicate(token, resolved) and not (
            token.kind == "REL"
            and following is EDGE
            and any(other.kind == "_THAT" for other in resolved)
        ):
            resolved.append(Token("_IS", "", "is"))
        if _starts_a_possession(token, previous):
            resolved.append(Token("_WITH", "", "has"))
        flag = _as_flag(token, previous, following, tokens)
        if token.kind == "HOW_MANY":
            result.add_flag(Flag("unit", token.text), token.value)
            resolved.append(replace(token, kind="_HOW"))
        elif token.kind == "OFF_FLOOR" and _measures_height(tokens):
            # 'Off the floor' is a height after an amount or a size, and else a place of its own.
            for kind in ("elevated", "from_floor"):
                result.add_flag(Flag(kind, token.text, previous.kind, following.kind), "")
        elif token.kind == "UNIT" and token.article == "a" and previous.kind != "NUMBER":
            resolved += [Token("NUMBER", "1", "a"), token]
        elif flag:
            value = "close" if flag == "directly" else token.value
            result.add_flag(Flag(flag, token.text, previous.kind, following.kind), value)
        else:
            _append_symbol(resolved, _disambiguate(token, previous, following, tokens), following)
    result.symbols = resolved[2:]


def _measures_height(tokens: list[Token]) -> bool:
    # 'The lowest thing off the floor' is one of those that are not on it.
    return any(token.kind in _MEASURING_KINDS and token.text != "lowest" for token in tokens)


def _append_symbol(resolved: list[Token], token: Token, following: Token) -> None:
    """Append a symbol, unless it adds nothing or changes what the symbols before it mean."""
    kinds = [earlier.kind for earlier in resolved[-3:]]
    previous = resolved[-1]
    # In 'which chair is the taller one', the last word adds nothing.
    is_redundant = token.kind == "ONE" and kinds[-1] in ("RANK", "NEAREST")
    if (is_redundant and "NAME" in (kinds[-2], following.kind)) or (
        (previous.kind, token.kind, following.kind) == ("REGION", "_POSS", "NAME")
    ):
        return
    if previous.kind == "REGION" and token.kind == "NAME" and token.is_attached:
        # 'The kitchen chairs' are the chairs in the kitchen.
        noun = replace(token, article=previous.article, lead_in=previous.lead_in)
        resolved[-1:] = noun, replace(previous, kind="OWN_AREA")
    elif (previous.kind, token.kind) == ("_EXCEPT", "REGION"):
        # 'Except the kitchen' means outside it.
        resolved[-1:] = replace(previous, kind="_NOT"), replace(token, kind="AREA")
    elif token.kind == "AREA" and not token.text.startswith("in") and kinds[:2] == ["_NOT", "AREA"]:
        # 'Outside the hall and the kitchen' is outside each.
        resolved[-1:] = (replace(token, kind=kind) for kind in ("_AND", "_NOT", "AREA"))
    else:
        resolved.append(replace(token, kind="_OFF_FLOOR") if token.kind == "OFF_FLOOR" else token)


def _starts_a_possession(token: Token, previous: Token) -> bool:
    """Decide whether 'has' before the token is a verb of its own, as in 'the desk has a lamp'."""
    return (
        not HAVING_WORDS.isdisjoint(token.lead_in)
        and (previous.kind in (*NOUN_KINDS, "OWN_AREA", "IT", "_NOT") or token.kind == "MORE")
        and previous.kind != "AREA"
        and token.kind in ("NAME", "ANYTHING", "NUMBER", "LIMIT", "ONLY", "MORE", "NEITHER")
        and not token.follows_a_pause
    )


def _starts_the_predicate(token: Token, earlier: list[Token]) -> bool:
    """Decide whether the token begins what is asked about an already described subject.

    In 'which chair by the table is nearest the door', 'nearest' is said of the chair.
    """
    if not (
        token.follows_a_verb
        and token.kind in _RESTRICTING_KINDS
        and earlier[-1].kind
        in (*NOUN_KINDS, "ME", "IT", "AREA", "OWN_AREA", "_ON_FLOOR", "SIZED", "UNIT")
    ):
        return False
    subject = dropwhile(lambda other: other.kind not in ("WHICH", "_COUNT"), earlier)
    return any(
        first.kind in NOUN_KINDS
        and second.kind in (*_RESTRICTING_KINDS, "_WITH", "_THAT", "_EXCEPT")
        for first, second in pairwise(subject)
    )


def _as_flag(token: Token, previous: Token, following: Token, tokens: list[Token]) -> str | None:
    """Return the name of the flag that the token stands for here, or None if it is a symbol."""
    if token.kind == "ME":
        is_subject = (not token.is_attached and token.text in ("i", "we", "you", "robot")) or (
            previous.kind == "_AND" and following.kind in ("_FACING", "_FACING_AWAY")
        )
        return "asker" if is_subject or previous.kind not in _KINDS_BEFORE_AN_OBJECT else None
    if token.kind == "UNIT":
        return None if previous.kind == "NUMBER" and token.is_attached else "unit"
    if token.kind == "_AND" and (previous is EDGE or following is EDGE):
        return "follow"
    is_adverb = (
        following.is_attached
        and following.kind in _KINDS_AFTER_ADVERB_RIGHT
        and previous.kind != "_OR"
    )
    if token.text == "just" and any(other.kind == "CHANGE" for other in tokens):
        return "recently"
    if token.kind == "ONLY":
        # 'Only two chairs' are exactly two, and 'just how tall is it' asks how tall it is.
        is_opener = previous is EDGE and following.kind in QUESTION_KINDS
        is_polite = any(word in " ".join(following.lead_in) for word in ("tell me", "to know"))
        if token.text == "just" and (is_opener or is_polite):
            return "filler"
        if following.kind == "NUMBER" or (following.kind == "ONE" and not token.has_determiner):
            return "exactly"
    return "directly" if token.text in ("right", "just") and is_adverb else None


def _disambiguate(token: Token, previous: Token, following: Token, tokens: list[Token]) -> Token:
    """Tell the number 'one' from the pronoun, and relative 'that' and 'which' from other uses."""
    if token.kind == "REGION":
        # 'In the hall or the kitchen' and 'What about the kitchen?' leave out an 'in'.
        is_listed = {previous.kind, following.kind} & {"_THAN", "_AND", "_OR", "_AS"} and any(
            other.kind in ("AREA", "_WHICH_AREA", "MORE") for other in tokens
        )
        is_listed = is_listed or (
            following.kind == "REGION" and tokens[0].kind in ("WHICH", "_WHICH_AREA")
        )
        is_listed = is_listed or following.kind == "_ONLY_AREA"
        is_listed = is_listed and not any(other.kind == "_BETWEEN" for other in tokens)
        is_alone = all(other is token or other.kind == "_AND" for other in tokens)
        return replace(token, kind="AREA") if is_listed or is_alone else token
    follows_noun = token.is_attached and previous.kind in (
        *NOUN_KINDS,
        "AREA",
        "OWN_AREA",
        "_ON_FLOOR",
    )
    if token.text == "but" and following.kind in NOUN_KINDS and following.article == "the":
        return replace(token, kind="_EXCEPT")
    precedes_noun = following.is_attached and following.kind in ("UNIT", "NAME", "ANYTHING", "_OF")
    if token.text == "one" and precedes_noun and previous.kind not in ("WHICH", *MODIFIER_KINDS):
        return replace(token, kind="NUMBER", value="1")
    if token.text == "that" and follows_noun:
        return replace(token, kind="_THAT")
    if token.kind == "_WITH" and token.text.startswith("which") and not follows_noun:
        return replace(token, kind="WHICH")
    return token
