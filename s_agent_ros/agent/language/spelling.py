"""Correcting small typos, and nothing else: a soda is not a misspelt sofa."""

from difflib import get_close_matches

from s_agent_ros.agent.language.lexicon import function_words
from s_agent_ros.tools.wording.english import dictionary, singular_forms
from s_agent_ros.tools.wording.names import Names

_MIN_LETTERS, _MAX_LETTERS = 3, 24
_LONG_WORD_LETTERS, _LONG_WORD_LIKENESS = 7, 0.8
_SWAP_ODDS = 200
_RARE_WORD_COUNT = 100
"""The dictionary lists oddities such as 'teh'. It has met real words more often than this."""


def corrected(word: str, following: str, names: Names) -> list[str]:
    """The word, or the one or two that were meant."""
    is_plain = word.isascii() and word.isalpha() and _MIN_LETTERS <= len(word) <= _MAX_LETTERS
    if not is_plain or _is_known(word, names) or names.is_known(word):
        return [word]
    # People seldom miss the first letter, and an xbox is no box.
    near = [
        text
        for text in dictionary().edit_distance_1(word)
        if text[:1] in word[:2] and word[0] in text[:2] and _is_known(text, names)
    ]
    if dictionary()[word] > _RARE_WORD_COUNT:
        near = [text for text in near if _outweighs(text, word, following, names)]
    elif not near and len(word) >= _LONG_WORD_LETTERS:
        known = function_words() | names.words
        alike = sorted(it for it in known if it[0] == word[0] and abs(len(it) - len(word)) < 3)
        near = get_close_matches(word, alike, 1, _LONG_WORD_LIKENESS)
    if near:
        return [max(near, key=lambda text: _likelihood(text, word, names))]
    halves = ([word[:cut], word[cut:]] for cut in range(2, len(word) - 1))
    run_together = (
        pair
        for pair in halves
        if all(_is_known(it, names) for it in pair) and function_words() & set(pair)
    )
    return [word] if word in dictionary() else next(run_together, [word])


def _is_known(word: str, names: Names) -> bool:
    return word in function_words() or any(form in names.words for form in singular_forms(word))


def _outweighs(meant: str, word: str, following: str, names: Names) -> bool:
    """Whether even a real word is a slip: 'dinning table', or 'fro' with two letters swapped."""
    is_swap = sorted(meant) == sorted(word) and meant in function_words()
    if is_swap and dictionary()[meant] > _SWAP_ODDS * dictionary()[word]:
        return True
    return (
        bool(following)
        and meant in names.words
        and names.is_known(f"{meant} {following}")
        and not following.isdigit()
    )


def _likelihood(meant: str, word: str, names: Names) -> tuple[object, ...]:
    """Swapped letters are the likeliest slip, then a name in this map, then a missed letter."""
    is_mapped = bool((name := names.class_of(meant)) and names.members(name))
    return (
        sorted(meant) == sorted(word),
        is_mapped,
        len(meant) > len(word),
        dictionary()[meant],
        meant,
    )
