"""What the classifier and the regressor share: reading their inputs, training, and being stored."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor, nn

from gmulab.data.dataset import Split
from gmulab.data.encoder import Encoder
from gmulab.errors import GmulabError
from gmulab.migrations import encoder_from_ranges
from gmulab.models.catalogue import specification
from gmulab.seeds import derive_seed
from gmulab.sklearn.rows import Rows, checked_weights
from gmulab.sklearn.saved import REMEDY, column_names, read_estimator, write_estimator
from gmulab.training.batches import batch_slices, choose_device
from gmulab.training.isolation import start_threads, usual_modes
from gmulab.training.loop import fit
from gmulab.training.scoring import predict
from gmulab.training.settings import Training
from gmulab.training.stopping import early_stopped
from gmulab.training.store import construct
from gmulab.training.trainer import Loss

# Each category costs thousands of weights, so a column of identifiers would otherwise exhaust the memory.
MAX_CATEGORIES = 200


class _Network(BaseModel):
    model: Literal["gmu_s", "gmu_d"]
    width: int = Field(gt=0, multiple_of=4)
    dropout: float = Field(ge=0, le=1)


def outputs_of(network: nn.Module, batches: Iterable[np.ndarray]) -> np.ndarray:
    """What a fitted network gives for `batches` of encoded rows in float64."""
    with usual_modes(torch.device("cpu")), torch.no_grad():
        return torch.cat([network(torch.from_numpy(batch)) for batch in batches]).numpy()


class GMUEstimator(BaseEstimator, ABC):
    """The base of both estimators.

    A subclass defines `fit`, which must set `network_` last, and `_stored` and `_restore`, which save and load its
    network and what it knows of the target.
    """

    _file_key: ClassVar[str]
    network_: nn.Module

    def __init__(
        self,
        model: Literal["gmu_s", "gmu_d"] = "gmu_s",
        *,
        width: int = 512,
        epochs: int = 200,
        batch_size: int = 200,
        learning_rate: float = 5e-4,
        dropout: float = 0.2,
        device: str | torch.device = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.model = model
        self.width = width
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.device = device
        self.random_state = random_state

    @property
    def data_min_(self) -> np.ndarray:
        """Each column's least value in training, or NaN for a category."""
        return np.array([getattr(column, "low", np.nan) for column in self.encoder_.columns])

    @property
    def data_range_(self) -> np.ndarray:
        """Each column's greatest value in training, less its least."""
        return np.array([getattr(column, "high", np.nan) for column in self.encoder_.columns]) - self.data_min_

    def save(self, path: str | os.PathLike[str]) -> None:
        """Store the fitted estimator as safetensors which, unlike a pickle, runs no code when it is loaded."""
        check_is_fitted(self)
        network, target = self._stored()
        state = {
            "params": self.get_params(),
            "feature_names": list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None,
            "encoder": self.encoder_.to_json(),
            "loss_curve": self.loss_curve_,
        }
        write_estimator(Path(path), self._file_key, network.state_dict(), state | target)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The estimator that `save` stored."""
        try:
            with usual_modes(torch.device("cpu")):
                weights, state = read_estimator(Path(path), cls._file_key)
                estimator = cls(**state["params"])
                estimator.encoder_ = Encoder.from_json(state["encoder"])
                estimator.loss_curve_ = state["loss_curve"]
                estimator.n_features_in_ = len(estimator.encoder_.columns)
                if state["feature_names"] is not None:
                    estimator.feature_names_in_ = np.array(state["feature_names"], object)
                estimator._restore(weights, state)
        except GmulabError:
            raise
        # A file of version 1 has no checksum, so damage to it shows up only as one of these errors.
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise GmulabError(f"{path} is damaged. {REMEDY}") from error
        return estimator

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "data_min_" in state:  # It was pickled by the first release.
            state = dict(state)
            names = state.get("feature_names_in_")
            encoder = encoder_from_ranges(state.pop("data_min_"), state.pop("data_range_"), names)
            state["encoder_"] = Encoder.from_json(encoder)
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @abstractmethod
    def _stored(self) -> tuple[nn.Module, dict[str, Any]]:
        """The network as `_train` gave it, and JSON that describes the target."""

    @abstractmethod
    def _restore(self, weights: dict[str, Tensor], state: Mapping[str, Any]) -> None:
        """The reverse of `_stored`."""

    def _start_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, *, numeric: bool
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        """The checked inputs, targets and weights of the rows whose weight is not zero."""
        self._settings()
        # If this fit fails, an earlier network must not be left with the new encoder.
        self.__dict__.pop("network_", None)
        if y is not None and pd.isna(np.asarray(y, dtype=object)).any():
            raise GmulabError("y holds NaN or another gap. Leave out the rows that have no target.")
        targets = validate_data(self, y=y, y_numeric=numeric)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, targets)
        weights = checked_weights(sample_weight, len(frame))
        if len(frame) < 2:
            raise GmulabError("training needs at least 2 rows, and there is 1 sample.")
        if weights.all():
            return frame, targets, weights
        return frame[weights > 0], targets[weights > 0], weights[weights > 0]

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """`X` as a data frame with the encoder's column names, after scikit-learn has checked the columns of `X`."""
        if hasattr(X, "to_pandas"):  # as polars and pyarrow have
            X = X.to_pandas()
        if not isinstance(X, pd.DataFrame) or X.empty:
            numeric = reset or all(column.kind == "number" for column in self.encoder_.columns)
            X = check_array(
                X, dtype=[np.float64, np.float32] if numeric else object, ensure_all_finite=False, estimator=self
            )
        validate_data(self, X, skip_check_array=True, reset=reset)
        names = column_names(getattr(self, "feature_names_in_", None), self.n_features_in_)
        return pd.DataFrame(X, copy=False).set_axis(names, axis=1)

    def _fit_encoder(self, frame: pd.DataFrame) -> np.ndarray:
        self.encoder_ = Encoder.fit(frame, MAX_CATEGORIES)
        return self.encoder_.transform(frame)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _train(self, rows: Rows, classes: int, losses: Loss, seed: int, stop_early: bool = False) -> nn.Module:
        """Train a network to minimise the weighted mean of `losses(outputs, targets)`, which gives one loss a row."""
        options, training = self._settings()
        device = choose_device(self.device)
        # The trainer takes no sample weights, so each row's weight is passed as a second column of its target.
        data = Split(rows.x, np.column_stack([rows.y, rows.weights / rows.weights.mean()]).astype(np.float32))

        def loss(outputs: Tensor, targets: Tensor) -> Tensor:
            return (losses(outputs, targets[:, 0]) * targets[:, 1]).mean()

        with usual_modes(device):
            start_threads()
            parts = rows.validation_split(seed) if stop_early else None
            if parts:
                inner, validation = (Split(data.x[part], data.y[part]) for part in parts)

                def validation_loss(network: nn.Module) -> float:
                    outputs = torch.from_numpy(predict(network, validation.x, device))
                    return loss(outputs, torch.from_numpy(validation.y)).item()

                trial = self._network(options, classes, derive_seed(seed, "weights"))
                fitting = {"classes": classes, "seed": seed, "device": device, "loss": loss}
                training = early_stopped(trial, inner, training, validation_loss, **fitting)
            network = self._network(options, classes, derive_seed(seed, "weights"))
            history = fit(network, data, training, classes=classes, seed=seed, device=device, loss=loss)
            network.load_state_dict(history.lowest_weights)
            self.loss_curve_ = [row["loss"] for row in history.curve]
            # In float32, a row's prediction would depend in its sixth digit on the other rows of its batch.
            return network.cpu().double()

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        """The network's outputs (n, classes), or (n, 1) in regression."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        batches = (self.encoder_.transform(frame.iloc[rows], np.float64) for rows in batch_slices(len(frame), 2000))
        return outputs_of(self.network_, batches)

    def _settings(self) -> tuple[_Network, Training]:
        try:
            options = _Network(model=self.model, width=self.width, dropout=self.dropout)
            training = Training(epochs=self.epochs, batch_size=self.batch_size, learning_rate=self.learning_rate)
        except ValidationError as error:
            problem = error.errors()[0]
            raise GmulabError(f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}.") from None
        return options, training.model_copy(update={"half_life": max(1, training.epochs / 4)})

    def _network(self, options: _Network, classes: int, seed: int) -> nn.Module:
        model = specification(options.model, width=options.width, dropout=options.dropout)
        return construct({**model, "input_shape": [self.encoder_.width], "classes": classes}, seed)

    def _rebuilt(self, weights: dict[str, Tensor], classes: int) -> nn.Module:
        """The network that `weights` belong to.

        Its width and kind are read from the weights, because `set_params` may have changed the parameters after `fit`.
        """
        width = max(len(value) for name, value in weights.items() if name.endswith("running_mean"))
        powers = all(value.shape[1] == 1 for name, value in weights.items() if ".weights." in name)
        options = _Network(model="gmu_d" if powers else "gmu_s", width=width, dropout=self.dropout)
        network = self._network(options, classes, 0).double().eval()
        network.load_state_dict(weights)
        return network
