"""From a model's outputs to its answers: probabilities and a class, or a value."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from gmulab.training.metrics import score
from gmulab.training.probabilities import Calibration

# These metrics look only at the predicted class.
OF_CLASSES = ("accuracy", "balanced_accuracy", "f1_macro")


@dataclass(frozen=True)
class Decision:
    """How a model's outputs become probabilities and a predicted class.

    With `likeliest`, the predicted class is the one with the highest calibrated probability. Otherwise it is the one
    with the highest output. A model that was trained with classes counting equally then predicts rare classes more
    often than their probabilities would, which is what a balanced metric rewards.
    """

    calibration: Calibration = field(default_factory=Calibration)
    likeliest: bool = False

    @classmethod
    def from_json(cls, content: Mapping[str, Any] | None) -> Self:
        return cls(Calibration(**content["calibration"]), content["likeliest"]) if content else cls()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def predictions(self, outputs: np.ndarray) -> np.ndarray:
        """Probabilities (n, classes). The outputs (n,) of a regression are its predictions already."""
        return outputs if outputs.ndim == 1 else self.calibration.probabilities(outputs)

    def preferences(self, outputs: np.ndarray) -> np.ndarray:
        """Scores (n, classes), of which the predicted class has the highest."""
        return self.calibration.logits(outputs) if self.likeliest else outputs

    def score(self, metric: str, truth: np.ndarray, outputs: np.ndarray) -> float:
        return score(metric, truth, self.preferences(outputs) if metric in OF_CLASSES else self.predictions(outputs))
