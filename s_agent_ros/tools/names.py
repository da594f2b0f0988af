"""Matching the words of a question to classes and object ids."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from s_agent_ros.memory.scene import Scene, SceneObject
from s_agent_ros.perception.vocabulary import Vocabulary, plain_name

ANY_CLASS = "object"
EVERYTHING = re.compile("(object|thing|item)s?")

_PLURAL_ENDINGS = [
    ("s", ""),
    ("es", ""),
    ("ies", "y"),
    ("ves", "f"),
    ("ves", "fe"),
    ("ice", "ouse"),
]


class Names:
    def __init__(self, scene: Scene, vocabulary: Vocabulary) -> None:
        self._scene = scene
        self._vocabulary = vocabulary
        self._mapped = {
            name: self._known_form(name) for name in {it.class_name for it in scene.objects}
        }
        self._classes = {*self._mapped.values(), *scene.searches, *vocabulary.things}

    def _known_form(self, name: str) -> str:
        """An imported 'Couches' is of the class 'sofa'."""
        forms = [self._vocabulary.canonical(form) for form in _singulars(plain_name(name))]
        return next((form for form in forms if form in self._vocabulary.things), forms[0])

    def by_id(self, words: str) -> SceneObject | None:
        wanted = plain_name(words)
        return next((it for it in self._scene.objects if plain_name(it.object_id) == wanted), None)

    def class_of(self, words: str) -> str | None:
        """The class that `words` names, in the singular or plural, or by a synonym."""
        forms = map(self._vocabulary.canonical, _singulars(plain_name(words)))
        anything = ANY_CLASS if EVERYTHING.fullmatch(words) else None
        return next((form for form in forms if form in self._classes), anything)

    def members(self, class_name: str) -> list[SceneObject]:
        if class_name == ANY_CLASS:
            return list(self._scene.objects)
        labels = {class_name, *self._vocabulary.thing(class_name).kinds}
        return [item for item in self._scene.objects if self._mapped[item.class_name] in labels]

    def possible_members(self, class_name: str) -> list[SceneObject]:
        """What is not counted as that class, but might be one of it."""
        confirmed = self._scene.confirmed_objects
        candidates = [
            item
            for item in self.members(class_name)
            # A lone sighting is mostly noise, and one inside a known object is a part of it.
            if not item.confirmed
            and (item.source == "import" or len(item.visual_clues) > 1)
            and not any(
                known.box.contains(item.box.center) and known.class_name == item.class_name
                for known in confirmed
            )
        ]
        counted = (class_name, *self._vocabulary.thing(class_name).kinds)
        # A double bed is a bed, but a foosball table may not be meant by "table".
        narrower = {
            name
            for name, known_form in self._mapped.items()
            if known_form.endswith(class_name) and known_form not in counted
        }
        return candidates + [
            item
            for item in confirmed
            if item.class_name in narrower or item.rival_class == class_name
        ]

    def parent_of(self, words: str) -> str | None:
        """The class that `words` is listed as a kind of."""
        forms = set(_singulars(plain_name(words)))
        things = self._vocabulary.things.items()
        return next((label for label, thing in things if forms & set(thing.kinds)), None)

    def similar(self, words: str) -> list[str]:
        """Known classes that `words` may be a misspelling or a narrower kind of."""
        last_word = plain_name(words).rpartition(" ")[2]
        broader = self.class_of(last_word)
        return [broader] if broader else get_close_matches(words, sorted(self._classes), 2, 0.75)


def _singulars(name: str) -> Iterator[str]:
    yield name
    for plural, singular in _PLURAL_ENDINGS:
        if name.endswith(plural):
            yield name.removesuffix(plural) + singular
