"""DIR/models.safetensors: every model of a comparison, fitted on all its data, with all that new data needs."""

import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from gmulab.data.tables.options import OpenmlTask, flag
from gmulab.deploy.fitted import Fitted
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.roles import label
from gmulab.permissions import closed_now
from gmulab.storage import atomic, check_version
from gmulab.training.weights import read_weights, write_weights

FILE, KEY = "models.safetensors", "gmulab_models"
# Version 1 has no calibration, and its schema has no code page, spellings, ranges or sizes.
VERSION = 2
# The keys of a dataset's entry that `gmulab compare` worked out itself.
_DERIVED = {"kind", "path", "rows", "width", "classes", "shape", "comes_split", *OpenmlTask.model_fields}


@dataclass(frozen=True)
class Bundle:
    """`models` has the winner first. `labels` are the classes, of which a regression has none.

    A table's `inputs` are its "schema" and its "encoder". For images they are their "shape" and their "ranges".
    `source` is a hash of the data and the settings that the models were fitted with.
    """

    models: Mapping[str, Fitted]
    labels: list[str]
    inputs: Mapping[str, Any]
    source: str | None = None

    def save(self, folder: Path) -> None:
        tensors = {f"{name}/{key}": each for name, model in self.models.items() for key, each in model.weights.items()}
        models = {name: model.description for name, model in self.models.items()}
        content = {
            "format_version": VERSION,
            "models": models,
            "labels": self.labels,
            "inputs": self.inputs,
            "source": self.source,
        }
        with atomic(folder / FILE) as partial:
            write_weights(partial, tensors, {KEY: json.dumps(content)})
            # safetensors makes every file private, and predictions would then all have to be private too.
            partial.chmod(0o666 & ~closed_now())

    @classmethod
    def load(cls, place: Path) -> Self:
        """The bundle in a comparison's folder, or in a copy of its file."""
        if not (path := place / FILE if place.is_dir() else place).exists():
            raise GmulabError(_why_absent(place))
        tensors, metadata = read_weights(path, "Give the --out folder of `gmulab compare`, or run that again.")
        if KEY not in metadata:
            raise GmulabError(f"{path} was not written by `gmulab compare`. Give that command's --out folder.")
        content = json.loads(metadata[KEY])
        check_version(content["format_version"], path, VERSION)
        if content["format_version"] == 1 and "schema" in content["inputs"]:
            _add_ranges(content["inputs"])
        models = {
            name: Fitted(
                about, {key.split("/", 1)[1]: each for key, each in tensors.items() if key.startswith(f"{name}/")}
            )
            for name, about in content["models"].items()
        }
        return cls(models, content["labels"], content["inputs"], content.get("source"))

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


def _add_ranges(inputs: Mapping[str, Any]) -> None:
    """Version 1 has each column's range only in the encoder."""
    for column in inputs["encoder"]["columns"]:
        if "low" in column:
            inputs["schema"]["columns"][column["name"]]["range"] = [column["low"], column["high"]]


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
