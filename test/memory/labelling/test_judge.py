"""The judge as a pure function of evidence, with the package's weights."""

from dataclasses import replace

import pytest

from s_agent_ros.memory.config import MemoryConfig
from s_agent_ros.memory.labelling.evidence import Evidence
from s_agent_ros.memory.labelling.judge import Judge
from s_agent_ros.memory.labelling.reasons import reasons_for
from s_agent_ros.memory.labelling.weights import JudgeWeights
from s_agent_ros.memory.tracking.history import Inspection
from s_agent_ros.vocabulary.vocabulary import Vocabulary

LISTED = MemoryConfig().min_score


@pytest.fixture(scope="module")
def judge(vocabulary):
    return Judge(vocabulary, JudgeWeights.load())


def seen(label="chair", score=0.3, views=3, crops=(), size_m=0.8, **inspection):
    return Evidence([{label: score}] * views, crops, Inspection(size_m=size_m, **inspection))


def rises(probabilities):
    return probabilities == sorted(set(probabilities))


def test_agreeing_views_raise_the_probability_but_never_to_certainty(judge):
    probabilities = [judge.judge(seen(views=count)).probability for count in (1, 2, 4, 8)]
    assert rises(probabilities)
    assert judge.judge(seen(score=0.06, views=1000)).probability < LISTED


def test_views_that_disagree_count_for_less(judge):
    divided = replace(seen(views=4), detector_scores=[{"chair": 0.3}, {"table": 0.3}] * 2)
    assert judge.judge(divided).probability < judge.judge(seen(views=4)).probability


def test_views_that_missed_it_lower_the_probability(judge):
    missed = [judge.judge(seen(missed_view_count=count)).probability for count in (24, 8, 2, 0)]
    assert rises(missed)
    assert missed[0] < LISTED < missed[-1]


def test_the_classifier_counts_for_and_against(judge):
    opinions = [[{"table": 0.9, "chair": 0.001}], [], [{"chair": 0.9}]]
    chances = [judge.judge(seen(crops=crops)).probabilities["chair"] for crops in opinions]
    assert rises(chances)


def test_an_impossible_size_rules_a_label_out(judge):
    evidence = replace(seen(), detector_scores=[{"cup": 0.9, "trash can": 0.3}] * 12)
    judgement = judge.judge(evidence)
    assert judgement.label == "trash can"
    assert judgement.probabilities["cup"] < 0.1
    assert judge.judge(replace(evidence, inspection=Inspection(size_m=0.1))).label == "cup"


def test_a_table_may_be_long_but_not_tall(judge):
    long = seen("table", score=0.4, size_m=3)
    assert judge.judge(replace(long, height_m=3)).probability < LISTED
    assert judge.judge(replace(long, height_m=0.75)).probability > LISTED


def test_a_thing_that_is_always_cut_off_may_look_small(judge):
    corner = seen("sofa", size_m=0.4)
    whole = judge.judge(seen("sofa", size_m=2)).probability
    assert judge.judge(corner).probability < whole
    assert judge.judge(replace(corner, is_always_cut_off=True)).probability == whole


def test_a_rarer_class_needs_more_unless_someone_asks_for_it(tmp_path):
    names = ["rare", "occasional", "common"]
    path = tmp_path / "vocabulary.yaml"
    path.write_text("things:\n" + "".join(f"  {name}: {{frequency: {name}}}\n" for name in names))
    judge = Judge(Vocabulary.load(path), JudgeWeights.load())
    rare, occasional, common = (judge.judge(seen(name)).probability for name in names)
    assert rare < LISTED < common
    assert rare < occasional < common
    assert judge.judge(seen("rare", score=0.7, views=8)).probability > LISTED
    assert judge.judge(seen("rare"), asked=["rare"]).probability == occasional


@pytest.mark.parametrize("bias", [-1e4, 1e4])
def test_extreme_weights_still_give_probabilities(vocabulary, bias):
    weights = JudgeWeights.load()
    parts = {
        name: getattr(weights, name).model_copy(update={"bias": bias})
        for name in ("label", "calibration")
    }
    judgement = Judge(vocabulary, weights.model_copy(update=parts)).judge(seen())
    assert judgement.probability == pytest.approx(1 if bias > 0 else 0)


def test_the_reasons_are_sentences_about_the_evidence(vocabulary):
    plain = seen(views=1, crops=[{"chair": 0.8}])
    assert reasons_for("chair", plain, vocabulary.object_class("chair")) == [
        "Over 1 view, the detector scored 'chair' 0.30.",
        "The classifier also chose 'chair' in 1 crop.",
    ]
    doubtful = Evidence(
        [{"poster": 0.4, "piano": 0.2}] * 2,
        [{"poster": 0.8}] * 2,
        Inspection(size_m=0.5, missed_view_count=3, is_flush=True),
    )
    assert reasons_for("piano", doubtful, vocabulary.object_class("piano")) == [
        "Over 2 views, the detector scored 'piano' 0.20, and 'poster' 0.40.",
        "The detector missed it in 3 other views of its place.",
        "The classifier preferred 'poster' in 2 crops.",
        "It looks too small for its class.",
        "Its class is rare, and so needs more evidence.",
        "It is as flat as the wall around it, so it may be only a picture.",
    ]
