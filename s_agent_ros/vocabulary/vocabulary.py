"""The standing vocabulary: what the detector looks for in every keyframe."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from s_agent_ros.support.resources import CONFIG_DIR
from s_agent_ros.support.user_files import StrictModel, read_yaml, validation_errors

MAX_NAME_CHARACTERS = 60
_MAX_THINGS, _MAX_PHRASES = 2000, 5000
DEFAULT_VOCABULARY_FILE = CONFIG_DIR / "vocabulary.yaml"


def plain_name(name: str) -> str:
    """The form in which names are compared: 'Coffee_Machine ' is 'coffee machine'."""
    return " ".join(name.replace("_", " ").lower().split())


Name = Annotated[
    str, AfterValidator(plain_name), Field(min_length=1, max_length=MAX_NAME_CHARACTERS)
]


class ObjectClass(StrictModel):
    synonyms: tuple[Name, ...] = ()
    """Other words for exactly this class, understood in questions."""
    kinds: tuple[Name, ...] = ()
    """Narrower things that the models look for too, and that count as this class."""
    size_m: tuple[PositiveFloat, PositiveFloat] | None = None
    """The least and the most that its longest side usually measures."""
    max_height_m: PositiveFloat | None = None
    """For a thing that may be long, but is never tall."""
    parts: tuple[Name, ...] = ()
    """Classes that a piece of it may pass for, such as a laptop's keyboard. They do not count."""
    compact: bool = False
    """It is about as deep as it is wide, so what lies further back in its box is something else."""
    stands: bool = False
    """It always stands on the floor, so its box reaches down where its legs give no depth."""
    flat_top: bool = False
    """It is a level top on legs, so its box ends there and leaves out what lies on it."""
    front: Literal["seat", "panel", "lid"] | None = None
    """It faces away from its backrest, along its thinnest side toward its viewers, or away from
    the way that its lid leans."""

    @model_validator(mode="after")
    def _sizes_are_in_order(self) -> ObjectClass:
        if self.size_m and self.size_m[0] > self.size_m[1]:
            raise ValueError("size_m takes the least size first")
        return self


class _VocabularyFile(StrictModel):
    things: dict[Name, ObjectClass | None] = Field(min_length=1, max_length=_MAX_THINGS)
    background: tuple[Name, ...] = Field(default=(), max_length=_MAX_THINGS)
    groups: dict[Name, tuple[Name, ...]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _each_word_has_one_meaning(self) -> _VocabularyFile:
        owners = dict.fromkeys(self.background, "background")
        for name, thing in self.things.items():
            for word in (name, *(thing.synonyms + thing.kinds if thing else ())):
                if owners.setdefault(word, name) != name:
                    raise ValueError(f"'{word}' is listed under '{owners[word]}' and '{name}'")
        if len(owners) > _MAX_PHRASES:
            raise ValueError(f"it has over {_MAX_PHRASES} words")
        return self


@cache
def _read_default_file() -> _VocabularyFile:
    """Parsing takes nearly 0.1 s, so a process does it only once."""
    return read_yaml(DEFAULT_VOCABULARY_FILE, _VocabularyFile)


@dataclass(frozen=True)
class Vocabulary:
    things: dict[str, ObjectClass]
    background: tuple[str, ...] = ()
    """Named so that the models need not mistake them for things, and never mapped."""
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Broader words, such as 'appliance', and the classes that each takes in."""

    @classmethod
    def load(cls, path: Path | None = None) -> Vocabulary:
        """Read a vocabulary file, or the default vocabulary if `path` is None."""
        return cls._of(read_yaml(path, _VocabularyFile) if path else _read_default_file())

    @classmethod
    def from_json(cls, text: str) -> Vocabulary:
        with validation_errors("The vocabulary"):
            return cls._of(_VocabularyFile.model_validate_json(text))

    @classmethod
    def _of(cls, listed: _VocabularyFile) -> Vocabulary:
        things = {name: thing or ObjectClass() for name, thing in listed.things.items()}
        return cls(things, listed.background, listed.groups)

    def to_json(self) -> str:
        return _VocabularyFile.model_validate(vars(self)).model_dump_json(exclude_defaults=True)

    def with_things(self, names: Iterable[str]) -> Vocabulary:
        """A word that it has keeps its meaning."""
        taken = {*self.background, *self.things}
        taken.update(word for it in self.things.values() for word in it.synonyms + it.kinds)
        new = {name: ObjectClass() for name in map(plain_name, names) if name and name not in taken}
        return replace(self, things=self.things | new)

    def without_sizes(self) -> Vocabulary:
        sizeless = {"size_m": None, "max_height_m": None}
        things = {name: thing.model_copy(update=sizeless) for name, thing in self.things.items()}
        return replace(self, things=things)

    def thing(self, label: str) -> ObjectClass:
        return self.things.get(label, ObjectClass())

    def canonical(self, name: str) -> str:
        """The class that `name` is a synonym of, or else `name` in its plain form."""
        name = plain_name(name)
        return next((label for label, thing in self.things.items() if name in thing.synonyms), name)

    def class_of(self, name: str) -> str:
        """As `canonical`, and a narrower kind counts as its class."""
        name = self.canonical(name)
        return next((label for label, thing in self.things.items() if name in thing.kinds), name)

    def phrases(self) -> dict[str, tuple[str, ...]]:
        """What the models are asked for, by the label that it counts toward."""
        things = {label: (label, *thing.kinds) for label, thing in self.things.items()}
        return things | {label: (label,) for label in self.background}
