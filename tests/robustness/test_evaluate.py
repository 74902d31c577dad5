import tracemalloc

import numpy as np
import pytest
import torch
from torch import nn

from gmulab.corruptions import batches, corrupt, names, severities
from gmulab.errors import GmulabError
from gmulab.robustness import evaluate

IMAGES = np.random.default_rng(0).integers(256, size=(11, 12, 10, 3), dtype=np.uint8)
LABELS = np.arange(11) % 3
FOG = {"suite": "cifar", "corruptions": ["fog"], "severities": [5]}


def by_every_pixel(images):
    """A label that a change in any one pixel would probably change."""
    return images.reshape(len(images), -1).sum(1) % 3


@pytest.mark.filterwarnings("ignore:.*is harsh")
@pytest.mark.parametrize(("suite", "batch_size"), [("mnist", 3), ("cifar", 9), ("imagenet", 64)])
def test_it_equals_a_direct_loop_over_corrupt(suite, batch_size, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_PIXELS", 4 * IMAGES[0].size)
    expected = [["clean", 0, np.mean(by_every_pixel(IMAGES) == LABELS)]]
    for name in names(suite):
        for severity in severities(suite):
            corrupted = corrupt(IMAGES, name, suite=suite, severity=severity, seed=7)
            expected.append([name, severity, np.mean(by_every_pixel(corrupted) == LABELS)])

    def predict(images):
        assert len(images) <= batch_size
        labels = by_every_pixel(images)
        images[:] = 0
        return labels

    scores = evaluate(predict, IMAGES, LABELS, suite=suite, seed=7, batch_size=batch_size)
    assert list(scores) == ["corruption", "severity", "accuracy", "low", "high"]
    assert scores.values[:, :3].tolist() == expected


def test_labels_names_scores_and_tensors_give_the_same_result():
    expected, words = evaluate(by_every_pixel, IMAGES, LABELS, **FOG), np.array(["cat", "dog", "owl"])
    for predict, labels in [
        (lambda x: np.eye(3)[by_every_pixel(x)], LABELS.astype(float)),
        (lambda x: torch.eye(3, dtype=torch.bfloat16, requires_grad=True)[by_every_pixel(x).tolist()], LABELS.tolist()),
        (lambda x: by_every_pixel(x)[:, None], torch.tensor(LABELS)),
        (lambda x: words[by_every_pixel(x)].tolist(), words[LABELS].astype(object)),
    ]:
        assert evaluate(predict, IMAGES, labels, **FOG).equals(expected)


def test_a_module_gets_floats_in_evaluation_mode_and_is_left_as_it_was():
    torch.manual_seed(0)
    module = nn.Sequential(nn.BatchNorm2d(3), nn.Dropout(), nn.Flatten(), nn.Linear(360, 50)).double().eval()

    def predict(images):
        return module(torch.tensor(images).permute(0, 3, 1, 2).double() / 255).argmax(1)

    labels = predict(IMAGES)
    expected = evaluate(predict, IMAGES, labels, **FOG)
    module.train()[1].eval()
    assert evaluate(module, IMAGES, labels, **FOG).equals(expected) and expected.accuracy[1] < 1
    assert [layer.training for layer in module] == [True, False, True, True] and not module[0].running_mean.any()


def test_an_exported_module_in_training_mode_is_refused():
    module = nn.Sequential(nn.BatchNorm2d(3), nn.Flatten())
    exported = torch.export.export(module, (torch.rand(11, 3, 12, 10),)).module()
    with pytest.raises(GmulabError, match="training mode"):
        evaluate(exported, IMAGES, LABELS, **FOG)


def test_memory_does_not_grow_with_the_number_of_images(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_PIXELS", 64 * IMAGES[0].size)

    def peak(count):
        images, labels = np.zeros((count, *IMAGES.shape[1:]), np.uint8), np.zeros(count, int)
        tracemalloc.start()
        evaluate(by_every_pixel, images, labels, suite="cifar", corruptions=["contrast"], severities=[1])
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(6400) < 1.5 * peak(128)


def test_strengths_for_small_images_are_not_used_on_large_ones_in_silence():
    with pytest.warns(UserWarning, match='Use the suite "imagenet"'):
        evaluate(by_every_pixel, np.zeros((1, 96, 96), np.uint8), [0], **FOG)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"images": IMAGES / 255}, "must be uint8"),
        ({"images": IMAGES.transpose(0, 3, 1, 2)}, "channels last"),
        ({"images": [IMAGES[0], IMAGES[0, 1:]]}, "one shape"),
        ({"images": IMAGES[:0], "labels": []}, "at least one image"),
        ({"labels": LABELS[1:]}, r"11 images, and the labels are shaped \(10,\)"),
        ({"labels": LABELS * np.nan}, "missing"),
        ({"labels": LABELS.astype(str)}, "never equal"),
        ({"predict": lambda x: np.ones((len(x), 2))}, "scores 2 classes.*one is 2"),
        ({"predict": lambda x: np.ones((len(x), 3)), "labels": LABELS - 1}, "one is -1"),
        ({"predict": lambda x: np.full((len(x), 3), np.nan)}, "NaN"),
        ({"predict": lambda x: np.full((len(x), 1), 0.3)}, "one fraction for each image"),
        ({"predict": lambda x: x}, r"returned the shape \(11, 12, 10, 3\)"),
        ({"predict": lambda x: 1}, r"returned the shape \(\)"),
        ({"predict": nn.Conv2d(1, 3, 3)}, r"failed on a batch shaped \(11, 3, 12, 10\)"),
        ({"corruptions": ["fgo"]}, 'did you mean "fog"'),
        ({"corruptions": "fog"}, "are lists"),
        ({"severities": [6]}, "from 1 to 5"),
        ({"batch_size": 0}, "at least 1"),
    ],
)
def test_a_mismatch_is_named(changes, message):
    with pytest.raises(GmulabError, match=message):
        evaluate(**{"predict": by_every_pixel, "images": IMAGES, "labels": LABELS, **FOG} | changes)
