"""Telling what kind of recording a path holds."""

from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bag import BagRecording
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.recording import Pinhole, Recording
from s_agent_ros.sensors.tum import COLOR_INDEX, TumRecording


def open_recording(path: Path, config: InputConfig, pinhole: Pinhole | None = None) -> Recording:
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    if (path / COLOR_INDEX).exists():
        return TumRecording(path, config, pinhole)
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError(
            f"{path} holds neither a bag's metadata.yaml nor a TUM folder's {COLOR_INDEX}. "
            "Name a bag's folder, or its .mcap or .db3 file."
        )
    return BagRecording(path, config, pinhole)
