"""`s-agent fit judge` on two places of blocks, and `memory.judge_file`."""

import json
from pathlib import Path

import numpy as np
import pytest
from block_world import Block, BlockWorld, build, orbit
from scipy.optimize import approx_fprime
from support import named

from s_agent_ros.api.spatial_memory import SpatialMemory
from s_agent_ros.errors import InputError
from s_agent_ros.evaluation.fitting import judge_fit
from s_agent_ros.evaluation.fitting.labelled_place import LabelledPlace
from s_agent_ros.evaluation.inventory.places import read_places
from s_agent_ros.mapping import replay as replaying
from s_agent_ros.mapping.sources import open_source
from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.weights import DEFAULT_WEIGHTS_FILE, JudgeWeights
from s_agent_ros.memory.storage.reader import read_scene
from s_agent_ros.settings import Settings, load_settings

FORMAT_4_MAP = Path(__file__).parents[2] / "memory/storage/stored_maps/format_4_visits.db"
POSES = orbit(np.array([0, 0, 0.3]), 2.6, 4)
REAL = (
    Block("chair", (-0.9, -0.25, 0), (-0.4, 0.25, 0.8)),
    Block("chair", (-0.3, -0.25, 0), (0.2, 0.25, 0.8)),
    Block("backpack", (0.3, -0.3, 0), (0.65, 0.05, 0.45)),
)
# In these places, the models are always wrong about suitcases.
FALSE = (
    Block("suitcase", (0.4, 0.6, 0), (0.9, 0.9, 0.6)),
    Block("suitcase", (-0.5, -1.1, 0), (0, -0.8, 0.6)),
)
WORLD = BlockWorld(*REAL, *FALSE)


@pytest.fixture(scope="module")
def places(tmp_path_factory, vocabulary):
    """A folder with a map and an inventory of each place."""
    folder = tmp_path_factory.mktemp("places")
    labels = [
        {"class": block.label, "center_3d": list(np.add(*block[1:3]) / 2), "size": "small"}
        for block in REAL
    ]
    for name, poses in (("hall", POSES), ("den", orbit(np.array([0, 0, 0.3]), 2.9, 3))):
        build(folder / f"{name}.db", WORLD, poses, vocabulary)
        (folder / f"{name}.json").write_text(json.dumps({"objects": labels}))
    return folder


@pytest.fixture
def fit(s_agent, places, tmp_path):
    def run(*options):
        inventories = places / "hall.json", places / "den.json"
        out = tmp_path / "judge.yaml"
        return s_agent("fit", "judge", *inventories, "--map", places, "--out", out, *options)

    return run


def listed(path):
    return sorted(item.class_name for item in named(read_scene(path).confirmed_objects))


def test_the_fitted_file_loads_and_changes_what_is_listed(fit, places, tmp_path, vocabulary):
    before = (places / "hall.db").read_bytes()
    status, out, _ = fit("--held-out")
    assert status == 0
    assert all(name in out for name in ("hall", "den", "precision"))
    assert (places / "hall.db").read_bytes() == before
    assert JudgeWeights.load(str(tmp_path / "judge_without_den.yaml")) != JudgeWeights.load()

    # The file is named relative to the settings, which are not in the working directory.
    (tmp_path / "settings.yaml").write_text("memory: {judge_file: judge.yaml}")
    config = load_settings(tmp_path / "settings.yaml").memory
    path = build(tmp_path / "map.db", WORLD, POSES, vocabulary, config=config)
    assert listed(places / "hall.db") == ["backpack", "chair", "chair", "suitcase", "suitcase"]
    assert listed(path) == ["backpack", "chair", "chair"]


def test_places_that_are_all_one_are_fitted_but_not_scored(fit, tmp_path):
    status, out, _ = fit("--same-place", "hall, den")
    assert (status, "none can be left out" in out) == (0, True)
    assert (tmp_path / "judge.yaml").exists()


@pytest.mark.parametrize("names", ["hall,attic", "hall,hall", "hall,"])
def test_a_bad_same_place_is_refused(fit, tmp_path, names):
    status, _, err = fit("--same-place", names)
    assert (status, "--same-place takes each of hall, den once" in err) == (2, True)
    assert not (tmp_path / "judge.yaml").exists()


def test_a_map_of_format_4_has_nothing_to_fit_to(s_agent, places, tmp_path):
    path, out = tmp_path / "old.db", tmp_path / "judge.yaml"
    path.write_bytes(FORMAT_4_MAP.read_bytes())
    status, _, err = s_agent("fit", "judge", places / "hall.json", "--map", path, "--out", out)
    assert (status, "Replay its recording afresh" in err) == (2, True)
    assert (path.read_bytes(), out.exists()) == (FORMAT_4_MAP.read_bytes(), False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read"),
        ("label: [", "not valid YAML"),
        ("", "'label': Field required"),
        (DEFAULT_WEIGHTS_FILE.read_text().replace("  views:", "  veiws:"), "unknown key"),
    ],
    ids=["missing", "not YAML", "empty", "misspelt"],
)
def test_a_bad_judge_file_is_refused_before_any_model_or_map(
    s_agent, tmp_path, monkeypatch, text, message
):
    judge_file, map_path = tmp_path / "judge.yaml", tmp_path / "map.db"
    if text is not None:
        judge_file.write_text(text)
    (tmp_path / "settings.yaml").write_text("memory: {judge_file: judge.yaml}")
    bag = WORLD.record(tmp_path / "bag", POSES[:1])
    monkeypatch.setattr(replaying, "load_models", lambda *_: pytest.fail("Models were loaded."))

    options = "--map", map_path, "--config", tmp_path / "settings.yaml"
    status, _, err = s_agent("replay", bag, *options)
    assert (status, message in err, str(judge_file) in err) == (2, True, True)
    settings = Settings(memory=MemoryConfig(judge_file=str(judge_file)))
    with pytest.raises(InputError, match=message):
        replaying.replay(open_source(bag, settings), map_path, settings)
    with pytest.raises(InputError, match=message):
        SpatialMemory(map_path, settings)
    assert not map_path.exists()


def test_the_gradients_are_those_of_the_losses(places, vocabulary, monkeypatch):
    minimise, moved_counts = judge_fit._minimise, []

    def check_and_minimise(loss, prior, spread):
        point = prior + np.random.default_rng(0).normal(0, 0.3, len(prior))
        slopes = loss(point)[1]
        assert slopes == pytest.approx(approx_fprime(point, lambda at: loss(at)[0]), abs=1e-4)
        moved_counts.append(np.count_nonzero(np.abs(slopes) > 1e-3))
        return minimise(loss, prior, spread)

    monkeypatch.setattr(judge_fit, "_minimise", check_and_minimise)
    given = read_places([places / "hall.json", places / "den.json"], [places])
    judge_fit.fit_judge([LabelledPlace(place, Settings()) for place in given], vocabulary)
    # More than the calibration's three weights have a slope, so the pairs were checked too.
    assert len(moved_counts) == 3
    assert min(moved_counts) > 5
