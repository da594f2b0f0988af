"""Telling what kind of recording a path holds."""

from pathlib import Path

from s_agent_ros.errors import InputError
from s_agent_ros.sensors.bags.recording import BagRecording
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.recording import Pinhole, Recording
from s_agent_ros.sensors.tum import COLOR_INDEX, TumRecording


def is_bag(path: Path) -> bool:
    if not path.exists():
        raise InputError(f"The recording {path} does not exist.")
    return not (path / COLOR_INDEX).exists()


def open_recording(path: Path, config: InputConfig, pinhole: Pinhole | None = None) -> Recording:
    return (BagRecording if is_bag(path) else TumRecording)(path, config, pinhole)
