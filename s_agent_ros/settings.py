"""All settings, as the command line's --config file and the nodes' parameters give them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import field_validator, model_validator

from s_agent_ros.agent.config import PlannerConfig
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.perception.config import DetectionConfig, KeyframeConfig, ModelsConfig
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.support.user_files import StrictModel, read_yaml
from s_agent_ros.vocabulary.vocabulary import Vocabulary


class Settings(StrictModel):
    input: InputConfig = InputConfig()
    keyframes: KeyframeConfig = KeyframeConfig()
    detection: DetectionConfig = DetectionConfig()
    models: ModelsConfig = ModelsConfig()
    memory: MemoryConfig = MemoryConfig()
    planner: PlannerConfig = PlannerConfig()

    @model_validator(mode="before")
    @classmethod
    def _unwrap_parameter_file(cls, content: Any) -> Any:
        """The nodes' parameter file serves as --config too; --map stands in for its `map`."""
        match content:
            case {"/**": {"ros__parameters": dict(parameters)}} if len(content) == 1:
                return {key: value for key, value in parameters.items() if key != "map"}
        return content

    @field_validator(
        "input", "keyframes", "detection", "models", "memory", "planner", mode="before"
    )
    @classmethod
    def _null_is_empty(cls, section: object) -> object:
        """YAML reads as null a section whose keys are commented out, and a key left empty."""
        if not isinstance(section, dict):
            return {} if section is None else section
        return {key: "" if value is None else value for key, value in section.items()}

    def vocabulary(self) -> Vocabulary:
        return self.standing_vocabulary().with_things(self.detection.extra_names)

    def with_things(self, names: Iterable[str]) -> "Settings":
        extra = ",".join([*self.detection.extra_names, *names])
        detection = self.detection.model_copy(update={"extra_things": extra})
        return self.model_copy(update={"detection": detection})

    def standing_vocabulary(self) -> Vocabulary:
        name = self.detection.vocabulary_file
        return Vocabulary.load(Path(name).expanduser() if name else None)


def load_settings(path: str | PathLike[str] | None) -> Settings:
    if path is None:
        return Settings()
    settings = read_yaml(path := Path(path), Settings)
    if not (name := settings.detection.vocabulary_file):
        return settings
    beside_config = str(path.parent / Path(name).expanduser())
    detection = settings.detection.model_copy(update={"vocabulary_file": beside_config})
    return settings.model_copy(update={"detection": detection})
