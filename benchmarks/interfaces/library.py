"""The estimators and the dense layer, against their ordinary counterparts."""

import warnings
from collections.abc import Iterator
from functools import partial
from statistics import median

import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.interfaces.measuring import TARGET, Row, Setup, seconds
from benchmarks.networks import CLASSES, PLAIN, training_step
from gmulab.models import build
from gmulab.sklearn import GMUClassifier, GMURegressor
from gmulab.training.timing import interleave

# The estimators have a first layer and four more of this width.
LAYERS = (512,) * 5
EPOCHS = 10


def rows(setup: Setup) -> Iterator[Row]:
    torch.set_num_threads(1)
    yield from _dense_steps()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield from _estimators(setup)


def _dense_steps() -> Iterator[Row]:
    for inputs, units, target in ((10, 512, 3), (100, 256, 3.5)):
        x = torch.randn(100, inputs)
        steps = {
            name: training_step(build(name, (inputs,), CLASSES, width=units), x, PLAIN) for name in ("gmu_mlp", "mlp")
        }
        ours, theirs = (1000 * median(each) for each in interleave(steps, torch.device("cpu"), 200).values())
        yield Row(
            f"A step of a dense GMU(3) network: {inputs} inputs, {units} units (ms)", "Its MLP", ours, theirs, target
        )


def _estimators(setup: Setup) -> Iterator[Row]:
    table = setup.table("sylvine")
    x = table.drop(columns=TARGET)
    pairs = {
        "GMUClassifier": (GMUClassifier, MLPClassifier, table[TARGET]),
        "GMURegressor": (GMURegressor, MLPRegressor, x.pop(x.columns[-1])),
    }
    x = x.astype("float32")
    for name, (gmu, mlp, y) in pairs.items():
        peer = f"scikit-learn's {mlp.__name__}, as large"
        for count in (500, 5000):
            ours = gmu(epochs=EPOCHS, random_state=0)
            theirs = make_pipeline(StandardScaler(), mlp(hidden_layer_sizes=LAYERS, max_iter=EPOCHS, random_state=0))
            fits = [seconds(partial(model.fit, x[:count], y[:count])) for model in (ours, theirs)]
            yield Row(f"`{name}.fit` on {count:,} rows", peer, *fits)
        predictions = [seconds(partial(model.predict, x)) for model in (ours, theirs)]
        yield Row(f"`{name}.predict` on {len(x):,} rows", peer, *predictions)
