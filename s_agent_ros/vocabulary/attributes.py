"""Colour, shape and material words, which describe an object without changing its class."""

_GROUPS = (
    ("black", "white", "grey", "red", "orange", "yellow", "green", "blue", "purple", "pink",
     "brown", "beige"),
    ("round", "rectangular", "square", "oval"),
    ("wooden", "metal", "plastic", "glass", "leather", "fabric"),
)  # fmt: skip
_SPELLINGS = {"gray": "grey", "circular": "round", "wood": "wooden", "steel": "metal"}


def split_attributes(phrase: str) -> tuple[list[str], str]:
    """Split off the leading attributes: 'round wooden table' is (['round', 'wooden'], 'table')."""
    words = phrase.split()
    attributes = []
    while len(words) > 1:
        word = _SPELLINGS.get(words[0], words[0])
        if not alternatives_to(word):
            break
        attributes.append(word)
        del words[0]
    return attributes, " ".join(words)


def alternatives_to(attribute: str) -> list[str]:
    """Return the other words of the attribute's group, such as the other colours for 'red'."""
    for group in _GROUPS:
        if attribute in group:
            return [word for word in group if word != attribute]
    return []
