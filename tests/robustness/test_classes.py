import json

import numpy as np
import pytest
from onnx import helper

from gmulab.errors import GmulabError
from gmulab.robustness.classes import read_class_names
from tests.robustness.samples import CHANNELS, COLOURS, TINTED, channel_means, checked, save_graph, save_images


@pytest.mark.parametrize(
    "metadata",
    [
        {"classes": '["red", "green", "blue"]'},
        {"names": "{0: 'red', 1: 'green', 2: 'blue'}"},
        {"id2label": '{"2": "blue", "0": "red", "1": "green"}'},
        {"class_to_idx": '{"blue": 2, "green": 1, "red": 0}'},
        {"classes": "3", "ClassNames": "red, green, blue"},
        {"labels": "red\ngreen\nblue\n"},
    ],
)
def test_the_classes_in_the_metadata_are_used(metadata, averager, named, numbered, tmp_path):
    assert checked(averager(metadata), named, tmp_path / "out")[0] == [1, 1]
    assert checked(averager(metadata), numbered, tmp_path / "out")[0] == [1, 1]


def test_declared_names_that_are_numbers_are_not_taken_for_outputs(averager, tmp_path):
    photos = save_images(tmp_path / "photos", TINTED, np.array([2, 0, 1])[CHANNELS])
    assert checked(averager({"classes": "[2, 0, 1]"}), photos, tmp_path / "out")[0] == [1, 1]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ('["Red", "Green", "Blue"]', "are not among"),
        ('["red", "green"]', "but 2 are listed"),
        ("{1: 'red', 2: 'green', 3: 'blue'}", "from 0 up"),
    ],
)
def test_declared_classes_that_do_not_fit_stop_it_until_a_list_is_given(names, message, averager, named, tmp_path):
    model = averager({"names": names})
    with pytest.raises(GmulabError, match=f"{message}.*--classes"):
        checked(model, named, tmp_path / "out")
    (tmp_path / "classes.txt").write_text("\n".join(COLOURS))
    assert checked(model, named, tmp_path / "out", classes=str(tmp_path / "classes.txt"))[0] == [1, 1]


def test_an_assumed_order_that_the_images_contradict_is_refused(averager, named, tmp_path):
    with pytest.raises(GmulabError, match=r"scores 33\.3% .* in another order 100\.0%.*--classes"):
        checked(averager(), named, tmp_path / "out", normalize="0..1")


def save_naming_model(path, choice, outputs, **fields):
    nodes = [
        channel_means(output="probabilities"),
        helper.make_node(choice, ["probabilities"], ["i"], axis=1, keepdims=0),
    ]
    nodes.append(helper.make_node("Gather", ["names", "i"], ["prediction"]))
    return save_graph(path, ["n", 3, 16, 16], nodes, {"names": np.array(COLOURS, object)}, outputs=outputs, **fields)


@pytest.mark.parametrize("more", [{}, {"pixel_scale": "0..1", "ranges": '{"integer": [0, 4095]}'}], ids=["old", "new"])
def test_our_export_is_scored_by_its_prediction_and_needs_no_search(more, tmp_path):
    # This one chooses the least likely class, which for these images is blue.
    images = np.broadcast_to(np.uint8([200, 120, 10]), (2, 16, 16, 3))
    metadata = {"classes": json.dumps(COLOURS), **more}
    outputs = ["probabilities", "prediction"]
    model = save_naming_model(tmp_path / "m.onnx", "ArgMin", outputs, metadata=metadata, producer_name="gmulab")
    accuracies, record = checked(model, save_images(tmp_path / "photos", images, ["blue"] * 2), tmp_path / "out")
    assert accuracies == [1, 1]
    assert record["pixel_scale_source"] == "file"
    assert any("4095 for white" in note for note in record["notes"]) == bool(more)


def test_an_export_without_ranges_is_not_given_deep_images(averager, tmp_path):
    model = averager({"classes": json.dumps(COLOURS)}, producer_name="gmulab")
    photos = save_images(tmp_path / "photos", np.full((1, 16, 16), 900, np.uint16), ["red"])
    with pytest.raises(GmulabError, match=r"more than 8 bits.*gmulab export"):
        checked(model, photos, tmp_path / "out")


def test_a_model_may_return_the_names_of_the_folders(named, numbered, tmp_path):
    model = save_naming_model(tmp_path / "model.onnx", "ArgMax", ["prediction"])
    assert checked(model, named, tmp_path / "out")[0] == [1, 1]
    with pytest.raises(GmulabError, match=r"returns the labels .* not among the classes"):
        checked(model, numbered, tmp_path / "out")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_list_is_read_as_any_editor_saves_it(encoding, tmp_path):
    (tmp_path / "classes.txt").write_bytes("\r\ncafé \r\n\r\nGrün\r\n£5\xa0note\r\n\r\n".encode(encoding))
    assert read_class_names(tmp_path / "classes.txt", 3) == ["café", "Grün", "£5 note"]
    assert read_class_names(tmp_path / "classes.txt", 5) == ["", "café", "", "Grün", "£5 note"]
