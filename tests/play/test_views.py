"""What the playground shows, without a browser."""

import numpy as np
import pandas as pd
import pytest
import torch

from gmulab.errors import GmulabError
from gmulab.play import separating
from gmulab.play.answers import mosaic
from gmulab.play.inference import respond
from gmulab.runs import load_network
from tests.running import gmulab

pytestmark = pytest.mark.xdist_group("play")


def test_the_networks_are_those_that_were_scored(project, lineups):
    grey, colour = lineups
    assert (list(grey.networks), list(colour.networks)) == (["cnn", "gmu_cnn", "normalized_cnn"], ["vgg16"])
    assert set(pd.read_csv(project / "results/smoke/vision/metrics.csv")["dataset"]) == {grey.name, colour.name}
    network = load_network(project / "results/runs/smoke/images/toy_grey/gmu_cnn/seed0")
    image = grey.examples.x[3]
    x, seen = torch.tensor(image)[None, None] / 255, respond(grey.networks["gmu_cnn"], image)
    with torch.no_grad():
        np.testing.assert_allclose(seen.probabilities, network(x).softmax(1)[0], atol=1e-5)
        np.testing.assert_allclose(seen.maps, network[:2](x)[0], atol=1e-4)


def test_maps_keep_what_the_relu_cuts_off(lineups):
    maps = respond(lineups[0].networks["cnn"], lineups[0].examples.x[0]).maps
    assert maps.min() < 0 < maps.max()
    red, blue = mosaic(np.stack([np.full((2, 2), 9.0), np.full((2, 2), -9.0)]))[1, [1, 5]].astype(int)
    assert red[0] > red[2] and blue[2] > blue[0]


@pytest.mark.parametrize(("rank", "trial"), [(1, 0), (3, 1), (8, 2)])
def test_subspaces_become_separable_and_stay_so(rank, trial):
    views = [separating.view(20, rank, width, trial) for width in range(2, rank * (rank + 1) + 1, max(1, rank - 1))]
    found = [view.separable for view in views]
    assert found == sorted(found) and found[-1] and (rank == 1 or not found[0])
    for view in views:
        assert not view.separable or np.array_equal(view.points[:, 0] < 0, view.labels == 1)


def test_widening_keeps_the_axes_and_never_narrows_the_margin():
    # For this draw, the exact test's own hyperplane has a far smaller margin at width 20 than at 19.
    views = [separating.view(32, 4, width, 0) for width in range(2, 73)]
    margins = [view.margin for view in views]
    assert margins == sorted(margins)
    for view in views:
        assert not view.separable or view.margin <= np.abs(view.points[:, 0]).min() + 1e-9 < 2 * view.margin
    axes = [separating.picture(32, 4, width, 0)[0].axes[0] for width in (6, 19, 20)]
    assert len({(each.get_xlim(), each.get_ylim()) for each in axes}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "snakemake vision --config scale=demo"),
        (("--scale", "workstation"), "snakemake vision --config scale=workstation"),
        (("--scale", "demmo"), 'did you mean "demo"'),
        (("nowhere",), "nowhere does not exist"),
        ((".", "--scale", "demo"), "not both"),
    ],
)
def test_without_runs_it_says_what_to_do(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GmulabError, match=message):
        gmulab("play", *arguments)
