"""Telling a verb from the name of a thing, which any word outside the lexicon is first taken for.

Most verbs are nouns too ('plant', 'throw'), so a word's place in the question decides.
"""

from s_agent_ros.agent.language.symbols import EDGE, Token, Tokens
from s_agent_ros.tools.wording.names import Names

_SUBJECTS = {"i", "we", "you", "u"}
_PARTICIPLE_ENDINGS = ("ing", "ed")


def find_verb(tokens: Tokens, names: Names) -> str | None:
    """Return the first word that was taken as a name, but stands where only a verb can."""
    for flag in tokens.flag_phrases:
        if flag.kind == "asker" and flag.text in _SUBJECTS and flag.next_kind == "NAME":
            verbs = (
                token for token in tokens.symbols if token.kind == "NAME" and not token.lead_in
            )
            for token in verbs:
                if token.is_attached:
                    return token.text.split()[0]
    for previous, token in zip([EDGE, *tokens.symbols], tokens.symbols, strict=False):
        is_unknown_name = token.kind == "NAME" and not token.value and "_" not in token.text
        if is_unknown_name and _ends_in_a_verb(token, previous, tokens, names):
            return token.text.split()[-1]
    return None


def _ends_in_a_verb(name: Token, previous: Token, tokens: Tokens, names: Names) -> bool:
    *modifiers, last = name.text.split()
    if names.is_known(name.text):
        return False
    has_article = name.has_determiner or name.article != "the"
    # 'Which chair squeaks?' and 'How many work?' have no other word that could be their verb.
    if previous.kind in ("WHICH", "_COUNT") and not (has_article or _has_a_verb(tokens)):
        return previous.kind == "WHICH" or not names.is_plural(last)
    if modifiers:
        subject = " ".join(modifiers)
        follows_a_noun = names.is_known(subject) or names.is_known(modifiers[-1])
        # 'Where does the cable lead?' needs a verb after its subject.
        needs_a_verb = name.follows_a_verb and "do" in tokens.flags.get("polar", ())
        return (
            (follows_a_noun and names.is_plural(subject))
            or (follows_a_noun and last.endswith(_PARTICIPLE_ENDINGS))
            or (needs_a_verb and name is tokens.symbols[-1] and "placed" not in tokens.flags)
        )
    if has_article:
        return False
    if (
        last.endswith("ing")
        and previous.kind in ("_WITH", "REL")
        and previous.text in ("without", "by")
    ):
        return True
    # 'Somewhere to sleep' and 'how many are leaking' name nothing.
    return previous.kind == "_TO" or (
        name.follows_a_verb and (previous.kind == "_COUNT" or last.endswith(_PARTICIPLE_ENDINGS))
    )


def _has_a_verb(tokens: Tokens) -> bool:
    return not tokens.flags.keys().isdisjoint({"polar", "exists", "sight"}) or any(
        token.kind == "CHANGE" for token in tokens.symbols
    )
