"""Reading, validating and writing users' files, with errors that name the cause."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from s_agent_ros.errors import InputError

MAX_FILE_BYTES = 64 * 2**20
_MAX_ERRORS_LISTED = 3

Model = TypeVar("Model", bound=BaseModel)


class StrictModel(BaseModel):
    """A frozen model that rejects unknown keys, so that a misspelt key is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


def read_text(path: Path) -> str:
    """Read a UTF-8 file. Raise InputError if it is unreadable or too large."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def check_suffix(path: Path, suffixes: Sequence[str]) -> None:
    """Require one of `suffixes`. This also stops a mistyped path overwriting a map or a bag."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name {path} must end in {' or '.join(suffixes)}.")


def write_file(path: Path, content: bytes) -> None:
    """Write a file, and report a failure as an InputError."""
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def read_yaml(path: Path, model: type[Model]) -> Model:
    """Read a YAML 1.2 file and validate it against `model`."""
    try:
        content = YAML(typ="safe", pure=True).load(read_text(path))
    except YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {_describe_yaml_error(error)}.") from error
    with validation_errors(str(path)):
        return model.model_validate({} if content is None else content)


@contextmanager
def validation_errors(origin: str) -> Iterator[None]:
    """Turn a pydantic failure into an InputError that names `origin` and the invalid keys."""
    try:
        yield
    except ValidationError as error:
        messages = [_describe_validation_error(details) for details in error.errors()]
        if len(messages) > _MAX_ERRORS_LISTED:
            messages[_MAX_ERRORS_LISTED:] = [f"and {len(messages) - _MAX_ERRORS_LISTED} more"]
        raise InputError(f"{origin}: {'; '.join(messages)}.") from error


def _describe_yaml_error(error: Exception) -> str:
    mark = getattr(error, "problem_mark", None)
    problem = getattr(error, "problem", None) or " ".join(str(error).split())
    return f"{problem} (line {mark.line + 1})" if mark else problem


def _describe_validation_error(details: Any) -> str:
    key = ".".join(str(part) for part in details["loc"])
    if details["type"] == "extra_forbidden":
        return f"unknown key '{key}'"
    message = details["msg"].removeprefix("Value error, ")
    return f"'{key}': {message}" if key else message
