"""The playground in a project that declares layers and models of its own."""

import sys
from pathlib import Path

import pytest
import yaml

from gmulab.config.load import load_config
from gmulab.play.answers import answers
from gmulab.play.inference import respond
from gmulab.play.lineup import of_scale
from gmulab.project.layout import create_project
from gmulab.studies.plan import Plan
from tests.running import carry_out

SOURCE = """
import math
from torch import nn

class Whiten(nn.Sequential):
    def __init__(self, channels, width, size, padding=0):
        super().__init__(nn.BatchNorm2d(channels), nn.Conv2d(channels, width, size, padding=padding))

class Functional(nn.Module):
    def __init__(self, shape, classes):
        super().__init__()
        self.dense = nn.Linear(math.prod(shape), classes)

    def forward(self, x):
        return x.flatten(1) @ self.dense.weight.T + self.dense.bias
"""


@pytest.fixture
def lineup(tmp_path, monkeypatch):
    create_project(tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("played_with.py").write_text(SOURCE)
    mnist = {"models": ["cnn", "whiten_cnn", "mine"], "adaptation": None, "corruptions": ["fog"]}
    experiments = {"mnist": mnist, "fashion_mnist": None, "smallnorb": None, "cifar10": None}
    settings = {
        "scale": "smoke",
        "only": ["vision"],
        "layers": {"whiten": "played_with:Whiten", "unused": "nowhere:Layer"},
        "models": {"mine": {"builder": "played_with:Functional", "example": [1, 28, 28]}},
        "studies": {"vision": {"seeds": 1, "experiments": experiments}},
    }
    Path("config/config.yaml").write_text(yaml.safe_dump(settings))
    carry_out(Plan(load_config()))
    return of_scale(None)[0]


def test_their_networks_answer_beside_ours(lineup):
    image = lineup.examples.x[0]
    page = answers(lineup, image, "")
    assert page.count('class="card"') == 3
    assert "<h3>whiten CNN</h3>" in page and "<h3>mine</h3>" in page
    units = {name: len(respond(network, image).maps) for name, network in lineup.networks.items()}
    assert units == {"cnn": 4, "whiten_cnn": 4, "mine": 0}
