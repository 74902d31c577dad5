"""How far the single layers of Propositions 1 and 2 are from the true class posterior, as data accumulates."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from gmulab.data.context import Context
from gmulab.data.synthetic.posteriors import Exponential, LatentLinear
from gmulab.nn.init import class_svd_
from gmulab.nn.linear import GMU
from gmulab.seeds import derive_seed


class MatchingLayer(nn.Module):
    """Proposition 2's layer: each class's logit is minus its unit's error, over a learned σ²."""

    def __init__(self, x: Tensor, y: Tensor, classes: int, order: int) -> None:
        super().__init__()
        self.units = GMU(x.shape[1], classes, order, bias=False, activation="identity", dtype=x.dtype)
        self.log_precision = nn.Parameter(x.new_zeros(()))
        # The loss is not convex, and each class's principal subspace starts it near the lowest minimum.
        if len(y.unique()) == classes:
            class_svd_(self.units, x, y)

    def forward(self, x: Tensor) -> Tensor:
        return -self.log_precision.exp() * self.units(x)


def minimise_cross_entropy(layer: nn.Module, x: Tensor, y: Tensor, iterations: int) -> None:
    """Fit `layer` by L-BFGS. The propositions are about the exact minimiser, which a fixed run of Adam would miss."""
    parameters = list(layer.parameters())

    def loss_and_gradient(vector: np.ndarray) -> tuple[float, np.ndarray]:
        vector_to_parameters(torch.tensor(vector), parameters)
        loss = nn.functional.cross_entropy(layer(x), y)
        return loss.item(), parameters_to_vector(g.contiguous() for g in torch.autograd.grad(loss, parameters)).numpy()

    start = parameters_to_vector(parameters).detach().numpy()
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations})
    vector_to_parameters(torch.tensor(best.x), parameters)


def divergence(log_p: np.ndarray, log_q: np.ndarray) -> float:
    """The mean over rows of KL(p ‖ q), for log-probabilities (n, classes)."""
    return float((np.exp(log_p) * (log_p - log_q)).sum(1).mean())


def divergences(
    context: Context,
    *,
    sampling: Mapping[str, Any],
    train_sizes: Sequence[int],
    test_size: int,
    iterations: int,
    seed: int,
) -> list[dict[str, Any]]:
    """A row for each sampling model, posterior, layer and size. `setting` names the posterior."""
    rng = np.random.default_rng(seed)
    classes, d, latents = (sampling[key] for key in ("classes", "d", "latents"))
    exponential = Exponential(rng, classes=classes, d=d, spread=sampling["spread"])
    latent = LatentLinear(rng, classes=classes, d=d, latents=latents, sigma=sampling["sigma"])
    exponential_x, latent_x = (problem.sample(rng, test_size)[0] for problem in (exponential, latent))
    exact = latent.log_posterior(latent_x)
    approximate = latent.map_log_posterior(latent_x)
    gap = {"dataset": "cl_scm", "setting": "exact", "model": "MAP posterior", "value": divergence(exact, approximate)}
    rows = [{**gap, "metric": "kl_divergence"}]
    for n in train_sizes:
        rng = np.random.default_rng(derive_seed(seed, n))
        x, y = latent.sample(rng, n)
        cases = {
            "eci": (exponential.sample(rng, n), exponential_x, {"exact": exponential.log_posterior(exponential_x)}),
            "cl_scm": ((x, y), latent_x, {"exact": exact, "map": approximate}),
            "cl_scm_map_labels": ((x, latent.map_labels(rng, x)), latent_x, {"map": approximate}),
        }
        for dataset, (sample, test_x, posteriors) in cases.items():
            inputs, labels = map(torch.from_numpy, sample)
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed)
                perceptrons = nn.Linear(d, classes, dtype=inputs.dtype)
                layers = {"Perceptron layer": perceptrons, "GMU layer": MatchingLayer(inputs, labels, classes, latents)}
            for model, layer in layers.items():
                minimise_cross_entropy(layer, inputs, labels, iterations)
                learned = layer(torch.from_numpy(test_x)).log_softmax(1).detach().numpy()
                cell = {"dataset": dataset, "model": model, "train_size": n, "metric": "kl_divergence"}
                rows += [{**cell, "setting": name, "value": divergence(p, learned)} for name, p in posteriors.items()]
    return rows
