"""DIR/models.safetensors: a comparison's models, fitted on all its data, and what is needed to read new data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gmulab.deploy.fitted import OF_BACKBONE, WITH_HEAD, Fitted
from gmulab.errors import GmulabError, did_you_mean
from gmulab.migrations import current_bundle
from gmulab.models.roles import label
from gmulab.permissions import closed_now
from gmulab.storage import atomic, check_version
from gmulab.training.arrays import Arrays, read_arrays, write_arrays

FILE = "models.safetensors"
KEY = "gmulab_models"
# Version 1 has no calibration, and its schema has no code page, spellings, ranges or sizes.
# Version 2 has no pretrained backbone.
VERSION = 3


@dataclass(frozen=True)
class Bundle:
    """A comparison's fitted `models`, winner first. `labels` are the classes, and are empty for a regression.

    For a table, `inputs` has the keys "schema" and "encoder". For images, it has "shape" and "ranges". `source` is a
    hash of the data and the settings that the models were fitted with.
    """

    models: Mapping[str, Fitted]
    labels: list[str]
    inputs: Mapping[str, Any]
    source: str | None = None

    def save(self, folder: Path) -> None:
        arrays = {
            f"{_owner(name, model.description, key)}/{key}": each
            for name, model in self.models.items()
            for key, each in model.weights.items()
        }
        models = {name: model.description for name, model in self.models.items()}
        content = {
            "format_version": VERSION,
            "models": models,
            "labels": self.labels,
            "inputs": self.inputs,
            "source": self.source,
        }
        with atomic(folder / FILE) as partial:
            write_arrays(partial, arrays, {KEY: json.dumps(content)})
            # safetensors writes files that only their owner can read. Outputs are made no more readable than their
            # inputs, so all predictions would be private too.
            partial.chmod(0o666 & ~closed_now())

    @classmethod
    def load(cls, place: Path) -> Self:
        """The bundle in a comparison's folder, or in a copy of its file."""
        path = place / FILE if place.is_dir() else place
        if not path.exists():
            raise GmulabError(_why_absent(place))
        arrays, metadata = read_arrays(path, "Give the --out folder of `gmulab compare`, or run that again.")
        if KEY not in metadata:
            raise GmulabError(f"{path} was not written by `gmulab compare`. Give that command's --out folder.")
        content = json.loads(metadata[KEY])
        check_version(content["format_version"], path, VERSION)
        content = current_bundle(content)
        models = {name: Fitted(about, _weights_of(name, about, arrays)) for name, about in content["models"].items()}
        return cls(models, content["labels"], content["inputs"], content["source"])

    @property
    def takes_images(self) -> bool:
        return "shape" in self.inputs

    def inputs_of(self, model: str) -> Mapping[str, Any]:
        """`inputs`, with the shape of the images that `model` takes. A backbone has a resolution of its own."""
        return (
            {**self.inputs, "shape": self.models[model].description["input_shape"]}
            if self.takes_images
            else self.inputs
        )

    def choose(self, wanted: str | None) -> str:
        """The model that --model names, by its name or its label in the report. By default, the winner."""
        if wanted is None:
            return next(iter(self.models))
        for name in self.models:
            if wanted.casefold() in (name.casefold(), label(name).casefold()):
                return name
        raise GmulabError(f'--model "{wanted}" is not in this comparison{did_you_mean(wanted, self.models)}.')


def _owner(model: str, description: Mapping[str, Any], key: str) -> str:
    """The prefix under which the weight `key` is stored: the `model`'s name, or "" for a backbone's weight.

    The heads share one backbone, so this stores its weights only once.
    """
    return "" if description.get("builder") == WITH_HEAD and key.startswith(OF_BACKBONE) else model


def _weights_of(model: str, description: Mapping[str, Any], arrays: Arrays) -> Arrays:
    keys = {name: name.partition("/")[2] for name in arrays}
    return {key: arrays[name] for name, key in keys.items() if name == f"{_owner(model, description, key)}/{key}"}


def _why_absent(place: Path) -> str:
    if not (place / "compare.json").is_file():
        what = "is not the --out folder of `gmulab compare`" if place.exists() else "does not exist"
        return f"{place} {what}. Check the path."
    return (
        f"{place} holds no fitted model, since its comparison is unfinished or was made by an earlier gmulab. "
        "Run `gmulab compare` again with the same data, options and --out."
    )
