"""Words that describe a thing without changing its class, and what each is told apart from."""

_GROUPS = (
    ("black", "white", "grey", "red", "orange", "yellow", "green", "blue", "purple", "pink",
     "brown", "beige"),
    ("round", "rectangular", "square", "oval"),
    ("wooden", "metal", "plastic", "glass", "leather", "fabric"),
)  # fmt: skip
_SPELLINGS = {"gray": "grey", "circular": "round", "wood": "wooden", "steel": "metal"}


def split_attributes(phrase: str) -> tuple[list[str], str]:
    """'round wooden table' is (['round', 'wooden'], 'table')."""
    words, attributes = phrase.split(), []
    while len(words) > 1 and rivals_of(word := _SPELLINGS.get(words[0], words[0])):
        attributes.append(word)
        del words[0]
    return attributes, " ".join(words)


def rivals_of(attribute: str) -> list[str]:
    group = next((group for group in _GROUPS if attribute in group), ())
    return [word for word in group if word != attribute]
