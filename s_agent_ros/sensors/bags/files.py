"""Which files make up a bag, and in what order."""

import re
from collections.abc import Callable
from pathlib import Path

from pydantic import AliasPath, BaseModel, Field

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.codecs.zstd import zstd
from s_agent_ros.support.user_files import read_yaml

METADATA = "metadata.yaml"

_NAME = re.compile(
    r"(?P<stem>[^.].*?)(?:_(?P<number>\d{1,6}))?(?P<kind>\.mcap|\.db3|\.bag)(?:\.active|\.zstd?)?",
    re.IGNORECASE,
)
_ROS1_DATE = re.compile(r"\d{4}(-\d\d){5}$")
_BLOCK_BYTES = 2**17

Warn = Callable[[str], None]


class _Metadata(BaseModel):
    """The rest of it is in the files themselves, where a crash cannot leave it out."""

    names: list[str] = Field(
        min_length=1,
        validation_alias=AliasPath("rosbag2_bagfile_information", "relative_file_paths"),
    )


def storage_kind(path: Path) -> str | None:
    """'.mcap', '.db3' or '.bag'."""
    return match["kind"].lower() if (match := _NAME.fullmatch(path.name)) else None


def storage_files(path: Path, warn: Warn) -> list[Path]:
    """`path` is a bag's folder, its metadata or one of its files."""
    folder = path.parent if path.name == METADATA else path
    if not folder.exists():
        raise InputError(f"The recording {path} does not exist.")
    if not folder.is_dir():
        if not storage_kind(path):
            raise InputError(
                f"{path} is not a bag (.mcap, .db3 or .bag) or a video, by its name. For photos, "
                "name their folder."
            )
        return [path]
    # Of a file that was being compressed when the recorder died, the plain form is the whole one.
    found = {_plain(it.name): it for it in sorted(folder.iterdir())[::-1] if storage_kind(it)}
    try:
        listed = [_plain(Path(it).name) for it in read_yaml(folder / METADATA, _Metadata).names]
    except InputError:
        listed = []
    if found.keys().isdisjoint(listed):
        return _in_order(list(found.values()), folder, warn)
    if absent := [name for name in listed if name not in found]:
        warn(f"The bag {folder} lacks {', '.join(absent)}, so that part is not read.")
    return [found[name] for name in listed if name in found]


def unpacked(path: Path, folder: Path, warn: Warn) -> Path:
    """The file itself or, if it is compressed as a whole, a plain copy in `folder`."""
    if not path.suffix.startswith(".zst"):
        return path
    with zstd.open(path) as packed, (folder / path.stem).open("wb") as plain:
        try:
            while block := packed.read1(_BLOCK_BYTES):
                plain.write(block)
        except (EOFError, zstd.ZstdError):
            warn(f"{path} is cut short or damaged, and was unpacked only that far.")
    return folder / path.stem


def _in_order(paths: list[Path], folder: Path, warn: Warn) -> list[Path]:
    parts = {path: match for path in paths if (match := _NAME.fullmatch(path.name))}
    if not parts:
        raise InputError(
            f"{folder} holds neither a bag's .mcap, .db3 or .bag files, nor a TUM folder's "
            "rgb.txt, nor photos."
        )
    numbers = {path: int(match["number"] or 0) for path, match in parts.items()}
    series = {(_ROS1_DATE.sub("", it["stem"]), it["kind"]) for it in parts.values()}
    if len(series) > 1 or len(set(numbers.values())) < len(paths):
        names = ", ".join(sorted(path.name for path in paths))
        raise InputError(f"{folder} holds several bags: {names}. Name one of them.")
    if max(numbers.values()) - min(numbers.values()) >= len(paths):
        warn(f"Some numbers are missing among the files of {folder}, so the recording has a gap.")
    return sorted(paths, key=numbers.__getitem__)


def _plain(name: str) -> str:
    return re.sub(r"\.zstd?$", "", name)
