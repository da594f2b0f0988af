"""Correcting small typos. A real word such as 'soda' is not taken for a misspelt 'sofa'."""

from difflib import get_close_matches

from s_agent_ros.agent.language.lexicon import function_words
from s_agent_ros.tools.wording.english import dictionary, singular_forms
from s_agent_ros.tools.wording.names import Names

_MIN_LETTERS = 3
_MAX_LETTERS = 24
# A word this long may be more than one edit away from its correction, if the two are similar.
_LONG_WORD_LETTERS = 7
_LONG_WORD_MIN_SIMILARITY = 0.8
# A real word is read as a function word with swapped letters if that is this much more common.
_SWAP_FREQUENCY_RATIO = 200
# The dictionary also lists typos such as 'teh'. Real words have a higher count than this.
_RARE_WORD_COUNT = 100


def correct_spelling(word: str, following: str, names: Names) -> list[str]:
    """Return the word itself, or the one or two words that were probably intended."""
    is_plain = word.isascii() and word.isalpha() and _MIN_LETTERS <= len(word) <= _MAX_LETTERS
    if not is_plain or _is_known(word, names) or names.is_known(word):
        return [word]
    # People seldom miss the first letter, so 'xbox' is not corrected to 'box'.
    corrections = [
        text
        for text in dictionary().edit_distance_1(word)
        if text[:1] in word[:2] and word[0] in text[:2] and _is_known(text, names)
    ]
    # A real word's plural is real too, however seldom it is written.
    if any(dictionary()[form] > _RARE_WORD_COUNT for form in singular_forms(word)):
        corrections = [
            text for text in corrections if _overrides_real_word(text, word, following, names)
        ]
    elif not corrections and len(word) >= _LONG_WORD_LETTERS:
        similar = sorted(
            known
            for known in function_words() | names.words
            if known[0] == word[0] and abs(len(known) - len(word)) < 3
        )
        corrections = get_close_matches(word, similar, 1, _LONG_WORD_MIN_SIMILARITY)
    if corrections:
        return [max(corrections, key=lambda text: _likelihood(text, word, names))]
    return [word] if word in dictionary() else _split_joined_words(word, names)


def _split_joined_words(word: str, names: Names) -> list[str]:
    """Split a word such as 'thesofa' into two known words, of which one is a function word."""
    for cut in range(2, len(word) - 1):
        halves = [word[:cut], word[cut:]]
        if all(_is_known(half, names) for half in halves) and function_words() & set(halves):
            return halves
    return [word]


def _is_known(word: str, names: Names) -> bool:
    return word in function_words() or any(form in names.words for form in singular_forms(word))


def _overrides_real_word(correction: str, word: str, following: str, names: Names) -> bool:
    """Decide whether a real word is a typo here, as in 'dinning table' or 'fro' for 'for'."""
    is_swap = sorted(correction) == sorted(word) and correction in function_words()
    if is_swap and dictionary()[correction] > _SWAP_FREQUENCY_RATIO * dictionary()[word]:
        return True
    return (
        bool(following)
        and correction in names.words
        and names.is_known(f"{correction} {following}")
        and not following.isdigit()
    )


def _likelihood(correction: str, word: str, names: Names) -> tuple[object, ...]:
    """Rank a correction: swapped letters first, then a name in this map, then a missed letter."""
    class_name = names.class_of(correction)
    is_mapped = bool(class_name and names.members(class_name))
    return (
        sorted(correction) == sorted(word),
        is_mapped,
        len(correction) > len(word),
        dictionary()[correction],
        correction,
    )
