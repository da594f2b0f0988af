"""Matching the words of a question to classes and object ids."""

from collections.abc import Sequence
from copy import copy
from difflib import get_close_matches
from functools import lru_cache
from operator import attrgetter, is_

from s_agent_ros.memory.scene.object_index import ObjectIndex
from s_agent_ros.memory.scene.snapshot import Scene, SceneObject
from s_agent_ros.tools.wording.english import singular_forms
from s_agent_ros.vocabulary.attributes import split_attributes
from s_agent_ros.vocabulary.vocabulary import Vocabulary, plain_name

ANY_CLASS = "object"

_FITS, _MAY_FIT = 0.5, 0.25


class Names:
    def __init__(self, scene: Scene, vocabulary: Vocabulary) -> None:
        self.scene = scene
        self._vocabulary = vocabulary
        self._members: dict[str, list[SceneObject]] = {}
        self._meanings = {
            _squeezed(word): label
            for label, thing in vocabulary.things.items()
            for word in (label, *thing.synonyms)
        }
        self._parents = {
            kind: label for label, thing in vocabulary.things.items() for kind in thing.kinds
        }
        # An imported 'Couches' is of the class 'sofa'.
        self._mapped = {
            name: self._listed_class(plain_name(name)) or plain_name(name)
            for name in scene.index.by_class
        }
        aliases = scene.index.by_alias
        others = {*self._mapped.values(), *scene.searches, *scene.lookups, *aliases}
        for name in sorted({*others, *vocabulary.groups, ANY_CLASS}):
            for form in singular_forms(name):
                self._meanings.setdefault(_squeezed(form), name)
        self.words = self._words()
        """The single words that the known names are made of."""

    def on(self, scene: Scene, vocabulary: Vocabulary) -> "Names":
        """For another question. Its tables serve again if they would be the same."""
        parts = attrgetter("index", "searches", "lookups", "regions")
        if vocabulary is not self._vocabulary or not all(map(is_, parts(self.scene), parts(scene))):
            return Names(scene, vocabulary)
        twin = copy(self)
        twin.scene = scene
        return twin

    def _words(self) -> set[str]:
        synonyms = (word for thing in self._vocabulary.things.values() for word in thing.synonyms)
        names = {*self._meanings.values(), *self._parents, *synonyms, *self.scene.regions}
        return {word for name in names for word in name.split()}

    def by_id(self, words: str) -> SceneObject | None:
        """'chair_2', 'Chair 2' or 'chair2'; a numbered 'couch 1' is 'sofa_1'."""
        stem, _, number = plain_name(words).rpartition(" ")
        by_class = f"{self._listed_class(stem)}{number}" if number.isdigit() else ""
        objects = _by_squeezed_id(self.scene.index)
        return objects.get(_squeezed(plain_name(words))) or objects.get(_squeezed(by_class))

    def class_of(self, words: str) -> str | None:
        """The class that `words` names, in the singular or plural, or by a synonym.

        A description that has been checked, such as 'red backpack', is a class too.
        """
        name = plain_name(words)
        if known := self._listed_class(name):
            return known
        attributes, noun = split_attributes(name)
        if attributes:
            return self._listed_class(" ".join([*attributes, self._listed_class(noun) or noun]))
        # 'The machine' may be the coffee machine, if no camera could look for another.
        forms = [] if self.scene.keyframe_count else singular_forms(name)
        return next((form for form in forms if self._narrower(form)), None)

    def is_known(self, words: str) -> bool:
        return bool(self._listed_class(words) or self.kind_of(words) or self.by_id(words))

    def is_listed(self, class_name: str) -> bool:
        return any(
            class_name in it
            for it in (
                self._vocabulary.things,
                self._vocabulary.groups,
                self.scene.searches,
                [ANY_CLASS],
            )
        )

    def is_plural(self, words: str) -> bool:
        """A class called 'shoes' or 'stairs' is one thing all the same."""
        name = plain_name(words)
        return name.endswith("s") and name != self.class_of(name) and not self.by_id(name)

    def members(self, class_name: str) -> Sequence[SceneObject]:
        """Confirmed or not, present or missing."""
        if class_name == ANY_CLASS:
            return self.scene.objects
        if class_name not in self._members and (members := self._find_members(class_name)):
            self._members[class_name] = members
        return self._members.get(class_name, [])

    def _find_members(self, class_name: str) -> list[SceneObject]:
        labels = self.labels(class_name)
        # Whoever lists a table and a foosball table tells them apart. Whoever lists only a coffee
        # table and a meeting table means both as tables.
        if class_name not in self._mapped.values() and not self.scene.keyframe_count:
            labels = labels.union(*map(self._narrower, labels))
        return self.scene.index.in_order(
            [*self._mapped_as(labels), *self._called(class_name, _FITS)]
        )

    def possible_members(self, class_name: str) -> list[SceneObject]:
        """What is not counted as that class, but might be one of it."""
        members, index = self.members(class_name), self.scene.index
        candidates = [
            item
            for item in members
            # A lone sighting is mostly noise, and one inside a known object is a part of it.
            if not (item.confirmed or item.status == "missing")
            and (item.source == "import" or len(item.visual_clues) > 1)
            and item not in index.inside_their_like(item.class_name)
        ]
        # A double bed is a bed, but a foosball table may not be meant by "table".
        akin = [
            *self._mapped_as(self._narrower(class_name)),
            *index.by_rival.get(class_name, ()),
        ]
        others = {*self._called(class_name, _MAY_FIT), *(item for item in akin if item.is_present)}
        return candidates + index.in_order(others and others.difference(members))

    def kind_of(self, words: str) -> tuple[str, str] | None:
        """The listed kind that `words` names, and its class: ('mug', 'cup') for 'mugs'."""
        kinds = (form for form in singular_forms(plain_name(words)) if form in self._parents)
        return next(((kind, self._parents[kind]) for kind in kinds), None)

    def listed_as(self, item: SceneObject) -> str:
        """The vocabulary's class for it, or for the last word of its name."""
        name = self._mapped.get(item.class_name, item.class_name)
        if name in self._vocabulary.things:
            return name
        return self._parents.get(name) or self._listed_class(name.rpartition(" ")[2]) or name

    def similar(self, words: str) -> list[str]:
        """Known classes that `words` may be a misspelling or a narrower kind of."""
        broader = self.class_of(plain_name(words).rpartition(" ")[2])
        classes = sorted(set(self._meanings.values()))
        return [broader] if broader else get_close_matches(words, classes, 2, 0.75)

    def _listed_class(self, name: str) -> str | None:
        forms = (_squeezed(form) for form in singular_forms(name))
        return next((self._meanings[form] for form in forms if form in self._meanings), None)

    def labels(self, class_name: str) -> set[str]:
        classes = {class_name, *self._vocabulary.groups.get(class_name, ())}
        return classes.union(*(self._vocabulary.thing(name).kinds for name in classes))

    def _mapped_as(self, labels: set[str]) -> list[SceneObject]:
        groups = self.scene.index.by_class
        return [
            it for name, label in self._mapped.items() if label in labels for it in groups[name]
        ]

    def _called(self, words: str, min_fit: float) -> list[SceneObject]:
        checked = self.scene.index.by_alias.get(words, ())
        return [item for item in checked if item.also_called[words] > min_fit]

    def _narrower(self, class_name: str) -> set[str]:
        spellings = (class_name, *self._vocabulary.thing(class_name).synonyms)
        endings = tuple(f" {spelling}" for spelling in spellings)
        return {name for name in self._mapped.values() if name.endswith(endings)}


@lru_cache(2)
def _by_squeezed_id(index: ObjectIndex) -> dict[str, SceneObject]:
    return {_squeezed(plain_name(object_id)): item for object_id, item in index.by_id.items()}


def _squeezed(name: str) -> str:
    """People write 'night stand', 'night-stand' and 'nightstand'."""
    return name.replace(" ", "").replace("-", "")
