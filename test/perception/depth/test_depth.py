"""Depth from colour: by triangulation, in a sensor's holes, and with a monocular model."""

import json
from itertools import islice

import numpy as np
import pytest
import torch
import transformers
from block_world import observe
from scipy.spatial.transform import Rotation
from textured_room import WORLD, arc, frames, pan

from s_agent_ros.geometry.pose import Pose
from s_agent_ros.perception.config import DetectionConfig, ModelsConfig
from s_agent_ros.perception.depth.estimation import DepthModel, estimated_depth
from s_agent_ros.perception.depth.monocular import load_depth_model
from s_agent_ros.perception.depth.triangulation import triangulated_depth
from s_agent_ros.sensors.codecs.images import decode_depth_file
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording

POSES = arc(9, 22)
TRUE_M = WORLD.view(POSES[4])[1]


@pytest.fixture(scope="module")
def frame():
    return frames(POSES)[4]


def errors(depth_m, true_m=TRUE_M):
    shares = np.abs(depth_m / true_m - 1)
    return shares[np.isfinite(shares)]


def test_triangulation_is_metric(frame):
    depth_m = triangulated_depth(frame)
    assert np.isfinite(depth_m).mean() > 0.7
    assert np.median(errors(depth_m)) < 0.01


def test_poses_that_are_a_little_off_still_give_depth():
    random = np.random.default_rng(0)

    def shaken(pose):
        turn = Rotation.from_rotvec(random.normal(0, 0.2, 3), degrees=True).as_matrix()
        return pose @ Pose(rotation=turn)

    depth_m = triangulated_depth(frames(POSES, shaken)[4])
    assert np.isfinite(depth_m).mean() > 0.5
    assert np.median(errors(depth_m)) < 0.06


def test_a_camera_that_only_turns_gives_no_depth():
    assert np.isnan(triangulated_depth(frames(pan(9))[4])).all()


def test_an_image_that_stays_while_tf_moves_gives_no_depth():
    told = iter(POSES)
    assert (
        np.isfinite(triangulated_depth(frames([POSES[4]] * 9, lambda _: next(told))[4])).mean()
        < 0.01
    )


def test_triangulation_on_the_lounge_against_its_sensor(data):
    sensed, colored = (
        islice(
            open_recording(data / "lounge/bag", InputConfig(depth_topic=topic)).frames(),
            10,
            None,
            20,
        )
        for topic in ("", "none")
    )
    pairs = [
        (triangulated_depth(color_frame), sensor_frame.depth_m)
        for color_frame, sensor_frame in zip(colored, sensed, strict=True)
    ]
    shares = np.concatenate([errors(*pair) for pair in pairs])
    coverage = np.mean([np.isfinite(depth_m).mean() for depth_m, _ in pairs])
    far_off = np.mean(shares > 0.1)
    print(f"{coverage:.0%} of pixels, median {np.median(shares):.1%}, {far_off:.0%} over 10%")
    assert coverage > 0.4
    assert np.median(shares) < 0.04


@pytest.mark.parametrize(
    "model",
    [DepthModel(lambda _: 7 / TRUE_M - 1, False), DepthModel(lambda _: 1 / (1.4 * TRUE_M), True)],
    ids=["relative", "metric but wrong"],
)
def test_a_model_takes_its_scale_from_the_triangulated_points(frame, model):
    depth_m, source = estimated_depth(frame, model)
    assert (source, np.isfinite(depth_m).all()) == ("model", True)
    assert errors(depth_m).max() < 0.02


def test_a_model_that_the_points_contradict_is_not_used(frame):
    assert (
        estimated_depth(frame, DepthModel(lambda _: 1 / TRUE_M[::-1], False))[1] == "triangulation"
    )


def test_a_model_alone_gives_no_depth():
    depth_m, _ = estimated_depth(frames(pan(9))[4], DepthModel(lambda _: 1 / TRUE_M, True))
    assert np.isnan(depth_m).all()


@pytest.mark.parametrize("kind", ["relative", "metric"])
def test_depth_anything_gives_what_transformers_does(tmp_path, kind):
    """The model is tiny and has random weights, so this tests the code and not the model."""
    torch.manual_seed(0)
    backbone = transformers.Dinov2Config(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=2,
        image_size=518,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        neck_hidden_sizes=[4, 4, 4, 4],
        fusion_hidden_size=8,
        head_hidden_size=4,
        depth_estimation_type=kind,
        max_depth=20,
        initializer_range=0.15,
    )
    theirs = transformers.DepthAnythingForDepthEstimation(config).eval()
    theirs.save_pretrained(tmp_path)
    statistics = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(statistics))

    color = np.random.default_rng(0).integers(0, 256, (518, 686, 3), np.uint8)
    with torch.inference_mode():
        expected = theirs(torch.tensor(color).permute(2, 0, 1)[None] / 127.5 - 1).predicted_depth[0]
    ours = load_depth_model(ModelsConfig(depth=str(tmp_path), device="cpu"))
    assert ours.is_metric == (kind == "metric")
    assert expected.std() > 0
    np.testing.assert_allclose(
        ours.inverse_depth(color), 1 / expected if ours.is_metric else expected, atol=1e-4
    )
    assert ours.inverse_depth(color[:300, :200]).shape == (300, 200)


@pytest.mark.parametrize(
    ("fill_holes", "model", "source"),
    [
        (False, None, None),
        (True, None, "plane"),
        (True, DepthModel(lambda _: 3 / TRUE_M + 1, False), "model"),
    ],
)
def test_a_chair_that_the_sensor_cannot_see(vocabulary, fill_holes, model, source):
    def blind_to_green(color, depth_m):
        return np.where(color[..., 1] > 190, np.nan, depth_m)

    frame = frames(POSES, sensed=blind_to_green)[4]
    models = WORLD.models._replace(depth=model)
    perceiver = models.perceiver(vocabulary, DetectionConfig(fill_holes=fill_holes))
    observation = observe(perceiver, frame)
    sightings = {sighting.label: sighting for sighting in observation.sightings}
    assert (observation.view.depth_source, sightings["sofa"].depth_source) == ("sensor", None)
    if source is None:
        assert (list(sightings), observation.glimpsed_labels) == (["sofa"], ("chair",))
        return
    points = observation.view.with_depth(decode_depth_file(observation.depth_png)).lift(
        sightings["chair"].mask
    )
    assert sightings["chair"].depth_source == source
    assert np.median(points, axis=0) == pytest.approx((1.2, -0.6, 0.55), abs=0.2)
