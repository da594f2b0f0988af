"""Finding the vocabulary's classes for the names that a set of photos uses."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import RootModel

from s_agent_ros.errors import InputError
from s_agent_ros.support.user_files import read_yaml
from s_agent_ros.vocabulary.vocabulary import Name, Vocabulary


class _NamesFile(RootModel[dict[Name, Name | tuple[Name, ...]]]):
    """Each name of the photos, with the word or words of the vocabulary that are right for it."""


def classes_by_name(
    names: Iterable[str], vocabulary: Vocabulary, names_file: Path | None = None
) -> dict[str, set[str]]:
    """Return the classes that are right for each name. A name that has none is left out."""
    known = _classes_by_word(vocabulary)
    given = read_yaml(names_file, _NamesFile).root if names_file else {}
    renamed: dict[str, set[str]] = {}
    for name, words in given.items():
        for word in [words] if isinstance(words, str) else words:
            if _letters(word) not in known:
                raise InputError(f"{names_file}: the vocabulary has no class '{word}'.")
            renamed.setdefault(_letters(name), set()).update(known[_letters(word)])
    known |= renamed
    return {name: known[_letters(name)] for name in names if _letters(name) in known}


def _classes_by_word(vocabulary: Vocabulary) -> dict[str, set[str]]:
    known = {}
    for group, members in vocabulary.groups.items():
        classes = set(map(vocabulary.class_of, members)) & vocabulary.things.keys()
        if classes:
            known[_letters(group)] = classes
    for label, object_class in vocabulary.things.items():
        for word in (label, *object_class.synonyms, *object_class.kinds):
            known[_letters(word)] = {label}
    return known


def _letters(name: str) -> str:
    """Data sets write 'potted plant' as 'pottedplant' or 'potted-plant'."""
    return "".join(filter(str.isalnum, name))
