"""Linear probes on random features, at a series of widths."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.seeds import derive_seed
from gmulab.separability.features import random_features
from gmulab.separability.probe import fit_probe
from gmulab.studies.subspaces.coordinates import cell

Features = Mapping[str, np.ndarray]


def random_layer(data: Dataset, activation: str, width: int, seed: int) -> Features:
    """Each split's features under one random layer, whose weights are drawn from N(0, 1 / d).

    For a given seed, all activations get the same weights, and a wider layer starts with the units of a narrower one.
    """
    dimension = data.splits["train"].x.shape[1]
    rng = np.random.default_rng(derive_seed("random layer", seed))
    weights = rng.normal(scale=dimension**-0.5, size=(width, dimension))
    return {name: random_features(split.x, weights, activation) for name, split in data.splits.items()}


def random_layers(data: Dataset, activation: str, widths: Sequence[int], seed: int) -> Iterator[tuple[int, Features]]:
    """Yield each of the increasing `widths`, with every split's features at that width."""
    features = random_layer(data, activation, widths[-1], seed)
    for width in widths:
        yield width, {name: values[:, :width] for name, values in features.items()}


def tuned_accuracy(data: Dataset, features: Features, ridges: Sequence[float]) -> float:
    """The test accuracy of a probe with a bias, at whichever of `ridges` is most accurate on the validation split.

    Ties go to the larger penalty.
    """
    probes = [fit_probe(features["train"], data.splits["train"].y, bias=True, ridge=ridge) for ridge in ridges[::-1]]
    best = max(probes, key=lambda probe: probe.accuracy(features["validation"], data.splits["validation"].y))
    return best.accuracy(features["test"], data.splits["test"].y)


def probe_scores(data: Dataset, features: Features, ridges: Sequence[float]) -> dict[str, float]:
    """The training and test accuracy of the paper's probe, which has no bias or penalty.

    If there are `ridges`, the scores also include the `tuned_accuracy`.
    """
    probe = fit_probe(features["train"], data.splits["train"].y)
    scores = {
        "train_accuracy": probe.accuracy(features["train"], data.splits["train"].y),
        "accuracy": probe.accuracy(features["test"], data.splits["test"].y),
    }
    return scores | ({"tuned_accuracy": tuned_accuracy(data, features, ridges)} if ridges else {})


def curve_rows(curve: Mapping[int, Mapping[str, float]], coordinates: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {**cell(**coordinates, width=width), "metric": name, "value": value}
        for width in sorted(curve)
        for name, value in curve[width].items()
    ]


def probe_widths(
    context: Context,
    *,
    activation: str,
    widths: Sequence[int],
    seed: int,
    coordinates: Mapping[str, Any],
    ridges: Sequence[float],
) -> list[dict[str, Any]]:
    data = context.dataset()
    layers = random_layers(data, activation, widths, seed)
    return curve_rows({width: probe_scores(data, features, ridges) for width, features in layers}, coordinates)
