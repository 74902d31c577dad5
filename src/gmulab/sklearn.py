"""The tabular GMU network as a scikit-learn classifier."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gmulab.data.dataset import Split
from gmulab.data.storage import FORMAT_VERSION, atomic, check_version
from gmulab.errors import GmulabError
from gmulab.models import specification
from gmulab.seeds import derive_seed
from gmulab.training.batches import batch_slices, choose_device
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.store import construct

__all__ = ["GMUClassifier"]

MODELS = ("gmu_s", "gmu_d")


class GMUClassifier(ClassifierMixin, BaseEstimator):
    """A residual network whose first layer holds GMUs of orders 0 to 3, trained as in the GMU paper.

    Inputs must be finite numbers, and are scaled to [0, 1] by the training rows. Put an imputer or an encoder before
    it in a `Pipeline`. The learning rate halves after each quarter of `epochs`, and the epoch with the lowest training
    loss is kept. `device` is used for training; the fitted `network_` is on the CPU, in float64.

    Fitted attributes: `classes_`, `n_features_in_`, `feature_names_in_`, `data_min_`, `data_range_`, `network_` and
    `loss_curve_`.
    """

    def __init__(
        self,
        model: Literal["gmu_s", "gmu_d"] = "gmu_s",
        *,
        width: int = 512,
        epochs: int = 200,
        batch_size: int = 200,
        learning_rate: float = 5e-4,
        dropout: float = 0.2,
        class_weight: Literal["balanced"] | Mapping[Any, float] | None = "balanced",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.model = model
        self.width = width
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.class_weight = class_weight
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on `X` (n, d) and the labels `y` (n,)."""
        training, device = self._training(), choose_device(self.device)
        x, y = validate_data(self, X, y, dtype=[np.float64, np.float32], ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise GmulabError(f'y has only one class, "{self.classes_[0]}". A classifier needs at least two.')
        self.data_min_ = x.min(axis=0).astype(np.float64)
        self.data_range_ = x.max(axis=0) - self.data_min_
        scaled = np.empty(x.shape, np.float32)
        for batch in batch_slices(len(x), 10_000):
            scaled[batch] = self._scale(x[batch])

        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        loss = torch.nn.CrossEntropyLoss(torch.tensor(weights, dtype=torch.float32, device=device))
        network, data = self._network(derive_seed(seed, "weights")), Split(scaled, labels.astype(np.int64))
        with torch.enable_grad():
            history = fit(network, data, training, classes=len(self.classes_), seed=seed, device=device, loss=loss)
        network.load_state_dict(history.lowest_weights)
        # In float32, a row's probabilities would depend in their sixth digit on the other rows of its batch.
        self.network_ = network.cpu().double()
        self.loss_curve_ = [row["loss"] for row in history.curve]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probabilities (n, classes), in the order of `classes_`."""
        check_is_fitted(self, "network_")
        x = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        with torch.no_grad():
            scores = [self.network_(torch.from_numpy(self._scale(x[batch]))) for batch in batch_slices(len(x), 1000)]
        return torch.cat(scores).softmax(dim=1).numpy()

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class (n,) of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Store the fitted classifier as safetensors which, unlike a pickle, runs no code when it is loaded."""
        check_is_fitted(self, "network_")
        params = self.get_params()
        if isinstance(self.class_weight, Mapping):
            params["class_weight"] = list(self.class_weight.items())  # The keys of a JSON object can only be text.
        if isinstance(self.random_state, np.random.RandomState):
            params["random_state"] = None
        names = [name for name in ("classes_", "feature_names_in_", "data_min_", "data_range_") if hasattr(self, name)]
        arrays = {name: [getattr(self, name).tolist(), getattr(self, name).dtype.str] for name in names}
        state = {"format_version": FORMAT_VERSION, "params": params, "arrays": arrays, "loss_curve": self.loss_curve_}
        with atomic(Path(path)) as partial:
            text = json.dumps(state, default=lambda value: value.item())
            save_file(self.network_.state_dict(), partial, metadata={"gmu_classifier": text})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The classifier that `save` stored."""
        try:
            with safe_open(path, "pt") as file:
                state = json.loads((file.metadata() or {})["gmu_classifier"])
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a mapping)
        except (SafetensorError, KeyError):
            raise GmulabError(f"{path} is damaged, or was not written by GMUClassifier.save.") from None
        check_version(state["format_version"], Path(path))
        classifier = cls(**state["params"])
        if isinstance(pairs := state["params"]["class_weight"], list):
            classifier.class_weight = dict(pairs)
        for name, (values, dtype) in state["arrays"].items():
            setattr(classifier, name, np.array(values, dtype))
        classifier.n_features_in_, classifier.loss_curve_ = len(classifier.data_min_), state["loss_curve"]
        classifier.network_ = classifier._network(0).double().eval()
        classifier.network_.load_state_dict(weights)
        return classifier

    def _training(self) -> Training:
        if self.model not in MODELS:
            raise GmulabError(f"model must be one of {MODELS}, not {self.model!r}.")
        try:
            training = Training(epochs=self.epochs, batch_size=self.batch_size, learning_rate=self.learning_rate)
        except ValidationError as error:
            problem = error.errors()[0]
            raise GmulabError(f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}.") from None
        return training.model_copy(update={"half_life": max(1, training.epochs / 4)})

    def _network(self, seed: int) -> torch.nn.Module:
        model = specification(self.model, width=self.width, dropout=self.dropout)
        return construct({**model, "input_shape": self.data_min_.shape, "classes": len(self.classes_)}, seed)

    def _scale(self, x: np.ndarray) -> np.ndarray:
        return (x - self.data_min_) / np.where(self.data_range_ > 0, self.data_range_, 1)
