"""timm's models, against timm's own transform."""

from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from gmulab.errors import GmulabError
from gmulab.models.pretrained import load_pretrained
from gmulab.robustness import adapt
from tests.robustness.samples import checked, save_images

NAME = "timm/resnet18.a1_in1k"


@pytest.fixture(scope="module")
def model():
    return load_pretrained(NAME)


@pytest.fixture(scope="module")
def labelled(model):
    """Wide pictures of coloured blocks, each with the class that timm's own pipeline gives it."""
    images = np.random.default_rng(0).integers(256, size=(12, 4, 7, 3), dtype=np.uint8).repeat(60, 1).repeat(60, 2)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        return images, model(torch.stack([transform(Image.fromarray(image)) for image in images])).argmax(1).tolist()


@pytest.mark.parametrize("spell", [str, timm.data.ImageNetInfo().index_to_label_name])
def test_a_model_by_name_gets_its_own_preprocessing_and_classes(labelled, tmp_path, spell):
    images, classes = labelled
    folder = save_images(tmp_path / "images", images, map(spell, classes))
    accuracies, record = checked(Path(NAME), folder, tmp_path / "out")
    assert accuracies[0] == 1
    assert (record["suite"], record["pixel_scale_source"]) == ("imagenet", "file")


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(GmulabError, match=f'Did you mean "{NAME}"'):
        load_pretrained("timm/resnet18.a1_in1kk")


def test_its_module_is_not_adapted_to_pixels_on_another_scale(model):
    with pytest.raises(GmulabError, match="normalised pixels"):
        adapt(model, np.zeros((16, 32, 32, 3), np.uint8))
