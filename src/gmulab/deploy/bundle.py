"""DIR/models.safetensors: every model of a comparison, fitted on all its data, with all that new data needs."""

import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from gmulab.data.storage import FORMAT_VERSION, check_version
from gmulab.data.tabular.options import OpenmlTask, flag
from gmulab.deploy.fitted import Fitted
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.roles import label
from gmulab.training.weights import read_weights, write_weights

FILE, KEY = "models.safetensors", "gmulab_models"
# The keys of a dataset's entry that `gmulab compare` worked out itself.
_DERIVED = {"kind", "path", "rows", "width", "classes", "shape", "comes_split", *OpenmlTask.model_fields}


@dataclass(frozen=True)
class Bundle:
    """`models` has the winner first. `labels` are the classes, of which a regression has none.

    A table's `inputs` are its "schema" and its "encoder". For images they are their "shape" and their "ranges".
    """

    models: Mapping[str, Fitted]
    labels: list[str]
    inputs: Mapping[str, Any]

    def save(self, folder: Path) -> None:
        tensors = {f"{name}/{key}": each for name, model in self.models.items() for key, each in model.weights.items()}
        models = {name: model.description for name, model in self.models.items()}
        content = {"format_version": FORMAT_VERSION, "models": models, "labels": self.labels, "inputs": self.inputs}
        write_weights(folder / FILE, tensors, {KEY: json.dumps(content)})

    @classmethod
    def load(cls, place: Path) -> Self:
        """The bundle in a comparison's folder, or in a copy of its file."""
        if not (path := place / FILE if place.is_dir() else place).exists():
            raise GmulabError(_why_absent(place))
        tensors, metadata = read_weights(path, "Give the --out folder of `gmulab compare`, or run that again.")
        if KEY not in metadata:
            raise GmulabError(f"{path} was not written by `gmulab compare`. Give that command's --out folder.")
        content = json.loads(metadata[KEY])
        check_version(content["format_version"], path)
        models = {
            name: Fitted(
                about, {key.split("/", 1)[1]: each for key, each in tensors.items() if key.startswith(f"{name}/")}
            )
            for name, about in content["models"].items()
        }
        return cls(models, content["labels"], content["inputs"])

    @property
    def takes_images(self) -> bool:
        return "shape" in self.inputs

    def choose(self, wanted: str | None) -> str:
        """The model that --model names, by its name or its label in the report. By default, the winner."""
        if wanted is None:
            return next(iter(self.models))
        for name in self.models:
            if wanted.casefold() in (name, label(name).casefold()):
                return name
        raise GmulabError(f'--model "{wanted}" is not in this comparison{did_you_mean(wanted, self.models)}.')


def _why_absent(place: Path) -> str:
    if not (place / "compare.json").is_file():
        what = "is not the --out folder of `gmulab compare`" if place.exists() else "does not exist"
        return f"{place} {what}. Check the path."
    command = f"gmulab compare DATA --target COLUMN --out {shlex.quote(str(place))}"
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError):
        command = _earlier_command(place)
    return (
        f"{place} holds no fitted model, since its comparison is unfinished or was made by an earlier gmulab. "
        f"Run the comparison again, which fits the models on all the data:\n  {command}"
    )


def _earlier_command(folder: Path) -> str:
    config = yaml.safe_load((folder / "work/config/config.yaml").read_bytes())
    (entry,), study = config["datasets"].values(), config["studies"]["compare"]
    options = {key: value for key, value in entry.items() if key not in _DERIVED}
    options |= {key: study[key] for key in ("seeds", "epochs", "metric") if key in study}
    options |= {"width": study["tables"]["width"]} if "tables" in study else {}
    words = ["gmulab", "compare", entry.get("path") or f"openml:{entry['task_id']}", "--out", str(folder)]
    for key, values in options.items():
        option = flag(key)
        for value in values if isinstance(values, list) else [values]:
            words += [option] * value if isinstance(value, bool) else [f"{option}={value}"]
    return shlex.join(words)
