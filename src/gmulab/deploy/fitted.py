"""One fitted model, as data alone: a description in JSON, and arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np

from gmulab.errors import GmulabError
from gmulab.storage import FORMAT_VERSION, read_document, write_document
from gmulab.training.arrays import Arrays, read_arrays, write_arrays
from gmulab.training.decisions import Decision
from gmulab.training.settings import Selection

if TYPE_CHECKING:
    from torch import nn

# The name of the one array of an XGBoost model, which holds the bytes of that library's own format.
TREES = "trees"
# The builder of a head on a pretrained backbone, and the prefix of the names of that backbone's weights.
WITH_HEAD = "gmulab.models.pretrained:with_head"
OF_BACKBONE = "backbone."
_LINEAR = "gmulab.models.synthetic:linear"


@dataclass(frozen=True)
class Fitted:
    """A fitted model. `description` is the content of a run's model.json, and `weights` are its arrays.

    A linear model is stored as a network of one layer. XGBoost's trees are the only model with no `builder`. In
    regression the one output is standardised, and `description["target"]` has the mean and deviation that undo that. A
    classifier's `description["decision"]`, if it has one, calibrates its outputs.
    """

    description: Mapping[str, Any]
    weights: Arrays

    @classmethod
    def load(cls, folder: Path, selection: Selection = "last_epoch") -> Self:
        """The model in a task's `folder`."""
        description = read_document(folder / "model.json")
        weights, _ = read_arrays(folder / description.pop("weights")[selection], "Run the comparison again.")
        return cls(description, weights)

    def save(self, folder: Path) -> None:
        file = "last_epoch.safetensors"
        write_arrays(folder / file, self.weights, {"format_version": str(FORMAT_VERSION)})
        files = dict.fromkeys(get_args(Selection), file)
        write_document(folder / "model.json", {**self.description, "weights": files})

    @property
    def decision(self) -> Decision:
        return Decision.from_json(self.description.get("decision"))

    def deciding(self, decision: Mapping[str, Any]) -> Self:
        """A copy of this model that uses `decision`, the JSON of a `Decision`, to turn its outputs into predictions."""
        return replace(self, description={**self.description, "decision": decision})

    def on_backbone(self, backbone: "Fitted") -> Self:
        """Join this head, which was fitted on the features of `backbone`, to that backbone, so that it takes images."""
        (features,) = self.description["input_shape"]
        head = {key: self.description[key] for key in ("builder", "options")}
        options = {"backbone": backbone.description["backbone"], "features": features, "head": head}
        whole = {"builder": WITH_HEAD, "options": options, "input_shape": backbone.description["input_shape"]}
        weights = {OF_BACKBONE + name: value for name, value in backbone.weights.items()}
        weights |= {f"head.{name}": value for name, value in self.weights.items()}
        return replace(self, description={**self.description, **whole}, weights=weights)

    @property
    def has_trees(self) -> bool:
        return "builder" not in self.description

    @cached_property
    def network(self) -> "nn.Module":
        from gmulab.deploy.networks import rebuilt

        return rebuilt(self.description, self.weights)

    @cached_property
    def booster(self) -> Any:
        import xgboost  # It is slow to load, and most models do without it.

        return xgboost.Booster(model_file=bytearray(self.weights[TREES]))

    def outputs(self, x: np.ndarray, device: str = "cpu") -> np.ndarray:
        """Scores (n, classes) before calibration, or in regression values (n,), for encoded rows or uint8 images."""
        classes = self.description["classes"]
        if self.has_trees:
            outputs = self.booster.inplace_predict(x, predict_type="margin").reshape(len(x), -1)
            # For two classes, XGBoost gives the log-odds of the second.
            outputs = np.hstack([0 * outputs, outputs]) if classes == 2 else outputs
        elif self.description["builder"] == _LINEAR:
            with np.errstate(over="ignore", invalid="ignore"):
                outputs = x.astype(np.float32, copy=False) @ self.weights["weight"].T + self.weights["bias"]
            if np.isnan(outputs).any():
                raise GmulabError("the model's outputs hold NaN. Check the inputs for huge values.")
        else:
            from gmulab.deploy.networks import outputs_of

            outputs = outputs_of(self.network, x, device)
        outputs = np.nan_to_num(outputs)
        if classes:
            return outputs
        target = self.description["target"]
        return outputs[:, 0].astype(np.float64) * target["deviation"] + target["mean"]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Probabilities (n, classes), or in regression values (n,)."""
        return self.decision.predictions(self.outputs(x))

    def calibrated_network(self) -> "nn.Module":
        """The network with a last layer after which a softmax gives the calibrated probabilities."""
        from gmulab.deploy.networks import calibrated

        return calibrated(self.network, self.decision.calibration, self.description["classes"])
