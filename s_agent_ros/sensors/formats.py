"""Detecting what kind of recording a path holds."""

from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bags.files import storage_kind
from s_agent_ros.sensors.bags.recording import BagRecording
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.footage import is_video, photos_in
from s_agent_ros.sensors.recording import AssembledRecording, Pinhole
from s_agent_ros.sensors.tum import COLOR_INDEX, TumRecording


def is_footage(path: Path) -> bool:
    """Return whether `path` is a video, or a folder that holds photos and no other recording."""
    if not path.is_dir():
        return is_video(path)
    has_bag = any(storage_kind(file) for file in path.glob("*"))
    return bool(photos_in(path)) and not (has_bag or (path / COLOR_INDEX).exists())


def is_bag(path: Path) -> bool:
    """Return whether to read `path` as a bag rather than as a TUM folder."""
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    return not (path / COLOR_INDEX).exists()


def open_recording(
    path: Path, config: InputConfig, pinhole: Pinhole | None = None, *, posed: bool = True
) -> AssembledRecording:
    """Open a bag or a TUM folder. If `posed` is False, its poses are neither needed nor used."""
    recording_class = BagRecording if is_bag(path) else TumRecording
    return recording_class(path, config, pinhole, posed=posed)
