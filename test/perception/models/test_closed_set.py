"""Closed-set detectors. DETR is real; the others are tiny and random, to test only the code."""

import json
from itertools import islice

import numpy as np
import pytest
import torch
import transformers

from s_agent_ros.errors import ModelError
from s_agent_ros.geometry.bbox import bbox_iou
from s_agent_ros.perception.config import ModelsConfig
from s_agent_ros.perception.detection.suppression import DetectorOutput, distinct_detections
from s_agent_ros.perception.models import detectors
from s_agent_ros.perception.models.contract import SIGMOID_CALIBRATION
from s_agent_ros.perception.models.detectors import CalibratedDetector
from s_agent_ros.sensors.config import InputConfig
from s_agent_ros.sensors.formats import open_recording
from s_agent_ros.support.resources import DEMO_BAG

pytestmark = pytest.mark.models

LABELS = {0: "giraffe", 1: "sofa", 2: "tvmonitor"}
SQUARE = {"size": {"height": 96, "width": 96}}


@pytest.fixture(scope="module")
def images():
    frames = islice(open_recording(DEMO_BAG, InputConfig()).frames(), 0, 20, 10)
    return [frame.color for frame in frames]


def tiny_model(folder, model_type="rt_detr", labels=LABELS, processor=SQUARE):
    torch.manual_seed(0)
    stages = {"depths": [1] * 4, "hidden_sizes": [16] * 4, "out_indices": [2, 3, 4]}
    config = transformers.AutoConfig.for_model(
        model_type,
        backbone_config=transformers.RTDetrResNetConfig(embedding_size=16, **stages),
        id2label=labels,
        **{"encoder_in_channels": [16] * 3, "decoder_in_channels": [32] * 3, "num_queries": 8},
        **{"d_model": 32, "encoder_hidden_dim": 32, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32},
        decoder_layers=2,
    )
    model = transformers.AutoModelForObjectDetection.from_config(config).eval()
    model.save_pretrained(folder)
    settings = {"image_processor_type": "RTDetrImageProcessor"} | processor
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model, ModelsConfig(detector=str(folder), word_finder="", device="cpu")


def stock_detections(model, config, images, size_px):
    """Return the labels, scores and boxes of the first image, by transformers' own recipe."""
    processor = transformers.AutoImageProcessor.from_pretrained(config.detector)
    with torch.inference_mode():
        output = model(processor(images=images, return_tensors="pt").pixel_values)
    found = processor.post_process_object_detection(output, 0, [size_px] * len(images))[0]
    boxes = found["boxes"].numpy().clip(0, images[0].shape[1::-1] * 2)
    return zip(found["labels"].tolist(), found["scores"].numpy(), boxes, strict=True)


@pytest.mark.parametrize(
    ("model_type", "processor", "input_px"),
    [
        ("rt_detr", SQUARE, (480, 640)),
        ("rt_detr_v2", SQUARE, (480, 640)),
        ("d_fine", SQUARE, (480, 640)),
        (
            "rt_detr",
            {
                "size": {"max_height": 96, "max_width": 96},
                "do_pad": True,
                "pad_size": SQUARE["size"],
            },
            (640, 640),
        ),
    ],
)
def test_a_sigmoid_detector_gives_transformers_own_detections_calibrated(
    tmp_path, images, vocabulary, model_type, processor, input_px
):
    model, config = tiny_model(tmp_path, model_type, processor=processor)
    detector = CalibratedDetector(config, vocabulary)
    ours, _ = detector.detect(images)
    columns = {1: ours.labels.index("sofa"), 2: ours.labels.index("monitor")}
    stock = [found for found in stock_detections(model, config, images, input_px) if found[0]]
    assert stock
    for label_id, score, box in stock:
        scores = ours.scores[np.abs(ours.boxes - box).max(axis=1) < 0.1, columns[label_id]]
        assert np.isclose(scores, SIGMOID_CALIBRATION.scores(score), rtol=1e-4).any()
    assert ours.searched_labels == ["sofa", "television", "monitor"]
    assert ours.scores.any(axis=0).sum() == 3
    with pytest.raises(ModelError, match="word_finder is empty"):
        detector.embed("pallet")


def test_a_detector_that_knows_no_class_of_the_vocabulary_is_refused(tmp_path, vocabulary):
    _, config = tiny_model(tmp_path, labels={0: "weld seam", 1: "person"})
    with pytest.raises(ModelError, match=r"such as weld seam.*extra_things"):
        CalibratedDetector(config, vocabulary)


def test_the_word_finder_chooses_between_the_classes_of_one_label():
    labels, boxes = ["television", "monitor"], np.array([[0.0, 0, 50, 50], [60, 0, 99, 50]])
    closed_set = DetectorOutput(boxes, np.full((2, 2), 0.4), labels, searched_labels=labels)
    found = DetectorOutput(boxes[:1], np.array([[0.02, 0.08]]), labels)
    scores = detectors._with_word_finder(closed_set, found).scores
    assert scores == pytest.approx(np.array([[0.1, 0.4], [0.4, 0.4], [0.02, 0.08]]))


def test_detr_finds_owl_s_sofa_on_the_same_scale_and_owl_adds_the_rest(models, images, vocabulary):
    detector = CalibratedDetector(ModelsConfig(detector="facebook/detr-resnet-50"), vocabulary)
    (both,), owl = detector.detect(images[:1]), models.detector(images[0])
    detr = DetectorOutput(both.boxes[:100], both.scores[:100], both.labels)
    by_detr, by_owl, by_both = (
        {found.label: found for found in distinct_detections(output, 0.1)[::-1]}
        for output in (detr, owl, both)
    )
    sofas = by_detr["sofa"], by_owl["sofa"]
    assert bbox_iou(*(np.array([sofa.bbox]) for sofa in sofas)).item() > 0.8
    assert sofas[0].score == pytest.approx(sofas[1].score, abs=0.25)
    assert by_owl.keys() & by_both.keys() - by_detr.keys()
    assert both.searched_labels is None
    assert both.features.model == detector.embed("pallet").model
