"""One fitted model, as data alone: a description in JSON, and tensors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.migrations import current_model
from gmulab.models.catalogue import catalogue
from gmulab.storage import FORMAT_VERSION, read_document, write_document
from gmulab.training.batches import place
from gmulab.training.decisions import Decision
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Selection
from gmulab.training.store import SELECTIONS, construct
from gmulab.training.weights import read_weights, write_weights

# The name of the one tensor of an XGBoost model, which holds the bytes of that library's own format.
TREES = "trees"
CPU = torch.device("cpu")


@dataclass(frozen=True)
class Fitted:
    """`description` is a run's model.json. A linear model is a network of one layer, and trees have no `builder`.

    In regression the model's one output is a standard score, which `description["target"]` undoes. A
    classifier's `description["decision"]`, if it has one, calibrates its outputs.
    """

    description: Mapping[str, Any]
    weights: Mapping[str, Tensor]

    @classmethod
    def load(cls, folder: Path, selection: Selection = "last_epoch") -> Self:
        """The model in a task's `folder`."""
        description = read_document(folder / "model.json")
        weights, _ = read_weights(folder / description.pop("weights")[selection], "Run the comparison again.")
        return cls(description, weights)

    def save(self, folder: Path) -> None:
        file = "last_epoch.safetensors"
        write_weights(folder / file, self.weights, {"format_version": str(FORMAT_VERSION)})
        write_document(folder / "model.json", {**self.description, "weights": dict.fromkeys(SELECTIONS, file)})

    @property
    def decision(self) -> Decision:
        return Decision.from_json(self.description.get("decision"))

    def deciding(self, decision: Mapping[str, Any]) -> Self:
        """This model with the `decision` that was stored as JSON."""
        return replace(self, description={**self.description, "decision": decision})

    @property
    def has_trees(self) -> bool:
        return "builder" not in self.description

    @cached_property
    def network(self) -> nn.Module:
        description = current_model(self.description)
        _check_declared(description)
        network = construct(description)
        try:
            network.load_state_dict(self.weights)
        except RuntimeError as error:
            raise GmulabError(
                f"the stored weights do not fit the network that {description['builder']} now builds. "
                "Undo the edit to it, or run the comparison again."
            ) from error
        return place(network, "cpu").eval()

    @cached_property
    def booster(self) -> Any:
        import xgboost  # It takes a second to load, and most models do without it.

        return xgboost.Booster({"nthread": torch.get_num_threads()}, model_file=bytearray(self.weights[TREES].numpy()))

    def outputs(self, x: np.ndarray, device: torch.device = CPU) -> np.ndarray:
        """Scores (n, classes) before calibration, or in regression values (n,), for encoded rows or uint8 images."""
        classes = self.description["classes"]
        if self.has_trees:
            outputs = self.booster.inplace_predict(x, predict_type="margin").reshape(len(x), -1)
            # For two classes, XGBoost gives the log-odds of the second.
            outputs = np.hstack([0 * outputs, outputs]) if classes == 2 else outputs
        else:
            outputs = predict(place(self.network, device), x, device)
        if classes:
            return np.nan_to_num(outputs)
        target = self.description["target"]
        return as_predictions(outputs, regression=True) * target["deviation"] + target["mean"]

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Probabilities (n, classes), or in regression values (n,)."""
        return self.decision.predictions(self.outputs(x))

    def calibrated_network(self) -> nn.Module:
        """The network with a last layer after which a softmax gives the calibrated probabilities."""
        calibration = self.decision.calibration
        classes = self.description["classes"]
        last = nn.utils.skip_init(nn.Linear, classes, classes).requires_grad_(False)
        last.weight.copy_(calibration.scale * torch.eye(classes))
        last.bias.copy_(torch.tensor(calibration.shift))
        return nn.Sequential(self.network, last).eval()


def _check_declared(description: Mapping[str, Any]) -> None:
    """A file must not be able to name just any function to call."""
    known = {model.builder for model in catalogue().models.values()}
    known |= {layer.reference for layer in catalogue().layers.values()}
    references = [description["builder"]]
    unit = description["options"].get("unit")
    if isinstance(unit, dict):
        references.append(unit.get("class"))
    for reference in references:
        if reference not in known:
            raise GmulabError(
                f"the model is built by {reference!r}, which is not in this gmulab's catalogue. If it is yours, "
                "run this in the project whose config/config.yaml declares it."
            )
