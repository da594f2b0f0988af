import shutil

import numpy as np
import pytest
from support import CABINET_PINHOLE

from s_agent_ros.errors import InputError
from s_agent_ros.geometry.depth_view import DepthView
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording


@pytest.mark.parametrize(
    ("source", "pinhole", "fixed_frame", "image_count"),
    [
        ("lounge/bag", None, "map", 373),
        ("desk/bag", None, "world", 91),
        ("desk/bag/bag.db3", None, "world", 91),
        ("cabinet/tum", CABINET_PINHOLE, "world", 58),
    ],
)
def test_consecutive_real_frames_agree_in_3d(data, source, pinhole, fixed_frame, image_count):
    recording = open_recording(data / source, InputConfig(), pinhole)
    shares, last = [], None
    for frame in recording.frames():
        view = DepthView(frame.pose, frame.intrinsics, frame.depth_m[::8, ::8])
        if last:
            visibility = last.visibility(view.lift(np.isfinite(view.depth_m)))
            compared = visibility.seen | visibility.hidden | visibility.seen_through
            shares.append(visibility.seen.sum() / (1 + compared.sum()))
        last = view
    assert (recording.fixed_frame, recording.image_count) == (fixed_frame, image_count)
    assert len(shares) + 1 + recording.drops.total() == image_count
    assert recording.drops.total() <= 2
    assert np.median(shares) > 0.8


def test_a_named_fixed_frame_is_used_or_refused(data):
    recording = open_recording(data / "lounge/bag", InputConfig(fixed_frame="/odom"))
    assert next(recording.frames()).fixed_frame == "odom"
    with pytest.raises(InputError, match=r"to 'mpa'.*map, odom"):
        open_recording(data / "lounge/bag", InputConfig(fixed_frame="mpa"))


@pytest.fixture
def tum(data, tmp_path):
    for name in ("rgb", "depth"):
        (tmp_path / name).symlink_to((data / "cabinet/tum" / name).resolve())
    for index in (data / "cabinet/tum").glob("*.txt"):
        shutil.copyfile(index, tmp_path / index.name)
    return tmp_path


def test_tum_lists_saved_on_windows_with_comments_read_the_same(tum):
    def first_position():
        return next(open_recording(tum, InputConfig(), CABINET_PINHOLE).frames()).pose.position

    clean = first_position()
    for index in tum.glob("*.txt"):
        lines = ["# comment", "", *reversed(index.read_text().replace(" ", "\t").splitlines())]
        index.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert first_position() == pytest.approx(clean)


def test_a_bad_tum_line_is_named(tum):
    (tum / "groundtruth.txt").write_text("# poses\n1.0 0,5 0 0 0 0 0 1\n")
    with pytest.raises(InputError, match=r"groundtruth\.txt, line 2"):
        open_recording(tum, InputConfig(), CABINET_PINHOLE)
