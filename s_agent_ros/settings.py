"""All settings, as the command line's --config file and the nodes' parameters give them."""

from pathlib import Path

from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.perception.config import DetectionConfig, KeyframeConfig, ModelsConfig
from s_agent_ros.perception.vocabulary import Vocabulary
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.user_files import Section, read_yaml


class Settings(Section):
    input: InputConfig = InputConfig()
    keyframes: KeyframeConfig = KeyframeConfig()
    detection: DetectionConfig = DetectionConfig()
    models: ModelsConfig = ModelsConfig()
    memory: MemoryConfig = MemoryConfig()

    def vocabulary(self) -> Vocabulary:
        name = self.detection.vocabulary_file
        return Vocabulary.load(Path(name).expanduser() if name else None)


def load_settings(path: Path | None) -> Settings:
    return read_yaml(path, Settings) if path else Settings()
