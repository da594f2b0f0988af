"""The real models on a short clip of the lounge, whose boxes must not depend on a trifle."""

from dataclasses import replace

import pytest
from support import of_class

from s_agent_ros.mapping.backend import Backend
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.storage.writer import open_map
from s_agent_ros.perception.keyframe_selection import KeyframeSelector
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.settings import Settings

pytestmark = pytest.mark.models

CLIP = [*range(196, 209, 2), *range(224, 237, 2), *range(333, 340, 2)]


def test_the_sofa_s_height_survives_a_small_error_in_the_optical_centre(
    data, models, vocabulary, tmp_path
):
    settings = Settings()
    captures = list(open_recording(data / "lounge/bag", settings.input).captures())
    frames = [captures[number].decode() for number in CLIP]
    for shift_px in (0, 0.4):
        camera = frames[0].intrinsics
        camera = replace(camera, cx=camera.cx - shift_px, cy=camera.cy - shift_px)
        shifted = (replace(frame, intrinsics=camera) for frame in frames)
        perceiver = models.perceiver(vocabulary, settings.detection)
        with open_map(tmp_path / f"{shift_px}.db", create=True) as scene_map:
            backend = Backend(scene_map, None, vocabulary, MemoryConfig(check_labels=False))
            for frame in filter(KeyframeSelector(settings.keyframes).accepts, shifted):
                backend.add(perceiver.examine(perceiver.lift(frame)))
            backend.flush(None)
            backend.finish()
            (sofa,) = of_class(scene_map.snapshot(), "sofa")
        assert sofa.box.extent[2] == pytest.approx(0.8, abs=0.03)
