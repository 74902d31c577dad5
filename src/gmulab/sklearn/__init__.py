"""The tabular GMU network as scikit-learn estimators. Pickles store this module's path, so they are defined here."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from torch.nn.functional import cross_entropy

from gmulab.errors import GmulabError
from gmulab.sklearn.base import GMUEstimator, outputs_of
from gmulab.sklearn.rows import Rows
from gmulab.sklearn.saved import array_from_json, array_to_json
from gmulab.training.batches import batch_slices
from gmulab.training.decisions import Decision
from gmulab.training.probabilities import Calibration, fit_calibration
from gmulab.training.regression import in_own_units
from gmulab.training.targets import standardize

__all__ = ["GMUClassifier", "GMURegressor"]


def _cross_entropies(outputs: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return cross_entropy(outputs, labels.long(), reduction="none")


class GMUClassifier(ClassifierMixin, GMUEstimator):
    """A residual network whose first layer holds GMUs of orders 0 to 3, trained as in the GMU paper.

    It takes an array of numbers, or a data frame that may also hold categories and dates, and either may have gaps.
    The learning rate halves after each quarter of `epochs`, and the epoch with the lowest training loss is kept.
    With `calibrate`, a trial on four fifths of the rows first shows how to turn the outputs into probabilities.
    `device` is used for training; the fitted `network_` is on the CPU, in float64.

    Fitted attributes: `classes_`, `n_features_in_`, `feature_names_in_`, `encoder_`, `data_min_`, `data_range_`,
    `network_`, `calibration_` and `loss_curve_`.
    """

    _file_key = "gmu_classifier"
    # Defaults for classifiers that were pickled before these attributes existed, so that they behave as they did then.
    calibrate = False
    calibration_ = Calibration()
    _likeliest = False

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
        calibrate: bool = True,
        device: str | torch.device = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            model, width=width, epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, dropout=dropout,
            device=device, random_state=random_state,
        )  # fmt: skip
        self.class_weight = class_weight
        self.calibrate = calibrate

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `X` (n, d) and the labels `y` (n,). A row of weight 2 counts as two rows."""
        frame, y, weights = self._start_fit(X, y, sample_weight, numeric=False)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise GmulabError(f'y has only one class, "{self.classes_[0]}". A classifier needs at least two.')
        rows = Rows.merged(self._fit_encoder(frame), labels, weights)
        by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=y, sample_weight=weights)
        if not (np.isfinite(by_class).all() and by_class.min() >= 0 and by_class.any()):
            raise GmulabError(f"class_weight cannot be {self.class_weight}. None may be negative, or all be zero.")
        seed = self._seed()

        def trained(part: Rows) -> torch.nn.Module:
            weighted = part._replace(weights=part.weights * by_class[part.y])
            return self._train(weighted, len(self.classes_), _cross_entropies, seed)

        self.calibration_ = self._calibration(rows, by_class, trained, seed) if self.calibrate else Calibration()
        self._likeliest = bool(np.allclose(by_class, by_class[0]))
        self.network_ = trained(rows)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probabilities (n, classes), in the order of `classes_`."""
        outputs = self._outputs(X)
        return self.calibration_.probabilities(outputs)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The predicted class (n,) of each row.

        With equal class weights, this is the class with the highest calibrated probability. With unequal weights, it is
        the class with the highest uncalibrated output, so that the weights still affect the choice.
        """
        outputs = self._outputs(X)
        scores = Decision(self.calibration_, self._likeliest).preferences(outputs)
        return self.classes_[scores.argmax(axis=1)]

    def _calibration(
        self, rows: Rows, by_class: np.ndarray, trained: Callable[[Rows], torch.nn.Module], seed: int
    ) -> Calibration:
        parts = rows.validation_split(seed, by_class=True)
        if parts is None or len(np.unique(rows.y[parts[1]])) < 2:
            # There are too few rows to fit a calibration, but the bias that the class weights add can still be undone.
            return Calibration(shift=(-np.log(np.maximum(by_class, 1e-12))).tolist())
        inner, validation = (rows.take(part) for part in parts)
        batches = (validation.x[part].astype(np.float64) for part in batch_slices(len(validation.y), 2000))
        outputs = outputs_of(trained(inner), batches)
        # The validation rows are weighted to have the classes' shares among all rows.
        everywhere, here = (np.bincount(part.y, part.weights)[validation.y] for part in (rows, validation))
        return fit_calibration(outputs, validation.y, validation.weights * everywhere / here)

    def _stored(self) -> tuple[torch.nn.Module, dict[str, Any]]:
        state = {
            "classes": array_to_json(self.classes_),
            "calibration": asdict(self.calibration_),
            "likeliest": self._likeliest,
        }
        return self.network_, state

    def _restore(self, weights: dict[str, torch.Tensor], state: Mapping[str, Any]) -> None:
        self.classes_ = array_from_json(state["classes"])
        self.calibration_ = Calibration(**state["calibration"])
        self._likeliest = state["likeliest"]
        self.network_ = self._rebuilt(weights, len(self.classes_))


class GMURegressor(RegressorMixin, GMUEstimator):
    """The network of `GMUClassifier`, with one output, trained on the squared error of the standardised target.

    With `early_stopping`, a trial run is validated on a fifth of the rows to find the best number of epochs, and the
    network is then trained on all rows for that long. `network_` predicts in the target's own units. `loss_curve_` is
    in units of the target's variance.
    """

    _file_key = "gmu_regressor"
    # The default for regressors that were pickled before this parameter existed, so that they behave as they did then.
    early_stopping = False

    def __init__(
        self,
        model: Literal["gmu_s", "gmu_d"] = "gmu_s",
        *,
        width: int = 512,
        epochs: int = 200,
        batch_size: int = 200,
        learning_rate: float = 5e-4,
        dropout: float = 0.2,
        early_stopping: bool = True,
        device: str | torch.device = "auto",
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        super().__init__(
            model, width=width, epochs=epochs, batch_size=batch_size, learning_rate=learning_rate, dropout=dropout,
            device=device, random_state=random_state,
        )  # fmt: skip
        self.early_stopping = early_stopping

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `X` (n, d) and the numbers `y` (n,). A row of weight 2 counts as two rows."""
        frame, y, weights = self._start_fit(X, y, sample_weight, numeric=True)
        rows = Rows.merged(self._fit_encoder(frame), y.astype(np.float64), weights)
        scores, self._target = standardize(rows.y, rows.weights)
        network = self._train(
            rows._replace(y=scores),
            0,
            lambda outputs, scores: (outputs[:, 0] - scores).square(),
            self._seed(),
            self.early_stopping,
        )
        self.network_ = in_own_units(network, self._target)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The predicted value (n,) of each row."""
        return self._outputs(X)[:, 0]

    def _stored(self) -> tuple[torch.nn.Module, dict[str, Any]]:
        return self.network_.get_submodule("0"), {"target": self._target}

    def _restore(self, weights: dict[str, torch.Tensor], state: Mapping[str, Any]) -> None:
        self._target = state["target"]
        self.network_ = in_own_units(self._rebuilt(weights, 0), self._target)
