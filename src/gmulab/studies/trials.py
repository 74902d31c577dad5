"""A quick trial of each network that runs a user's own code, before any job starts."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.datasets.images import ImageSource
from gmulab.config.datasets.tables import BundledTable, TableSource
from gmulab.config.load import Config
from gmulab.engine.code import code_in
from gmulab.engine.task import Task, with_upstream
from gmulab.errors import GmulabError
from gmulab.models.catalogue import catalog
from gmulab.models.entries import Specification
from gmulab.references import is_ours
from gmulab.storage import digest_of, write_text

# A trial is slow because it imports torch. So a trial that passes leaves a marker file in this folder, and is not
# repeated until the network's code or settings change.
_PASSED = Path(".gmulab/trials")
Options = Mapping[str, Any]


def try_out_users_networks(tasks: Mapping[str, Sequence[Task]], config: Config) -> None:
    """Try each user-defined model or layer that the `tasks` need, and raise an error that names any that fails.

    `tasks` maps each study to its tasks.
    """
    models = {name: (model.builder, model.options) for name, model in config.settings.models.items() if model}
    layers = {name: (layer.reference, layer.options) for name, layer in config.settings.layers.items() if layer}
    if not (models or layers):
        return
    for task in with_upstream((task for own in tasks.values() for task in own), config.settings.scale).values():
        network = network_in(task.params)
        if network is None:
            continue
        unit: Any = network["options"].get("unit")
        is_layer = isinstance(unit, dict) and "class" in unit
        precision = task.params.get("training", {}).get("precision", "float32")
        name = _entry_of(network["builder"], network["options"], models, task.name.model)
        layer = _entry_of(unit["class"], unit["options"], layers, task.name.model) if is_layer else None
        if name and not is_ours(network["builder"]):
            model = catalog()[name]
            shape, classes = _shape_and_classes(task, config, model.example)
            _try_out(f'the model "{name}"', network, shape, classes, model.outputs, precision)
        elif layer:
            shape, classes = _shape_and_classes(task, config, (3, 32, 32))
            _try_out(f'the layer "{layer}"', network, shape, classes, None, precision)


def _entry_of(reference: str, options: Options, entries: Mapping[str, tuple[str, Options]], run: str) -> str | None:
    """The name of the entry behind the run called `run`. Several entries may share a `reference`."""
    named = {name: own for name, (declared, own) in entries.items() if declared == reference}
    if run in named:
        return run
    alike = (name for name, own in named.items() if own == {key: options[key] for key in options.keys() & own.keys()})
    return max(alike, key=lambda name: len(named[name]), default=next(iter(named), None))


def _shape_and_classes(task: Task, config: Config, example: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """The shape of one input of `task`, and its number of classes. Where config does not say, `example` and ten."""
    shape = example
    classes = 10
    source = config.sources.get(next(iter(task.datasets), ""))
    if source is None or not _has_only_our_data_tasks(task):
        return shape, classes
    if "classes" in source.model_fields_set and isinstance(source, TableSource | ImageSource):
        classes = source.classes
    # A table's width is only an estimate, unless the table comes with scikit-learn.
    if isinstance(source, BundledTable) and "width" in source.model_fields_set:
        shape = (source.width,)
    elif isinstance(source, ImageSource) and "shape" in source.model_fields_set:
        shape = source.shape
    elif isinstance(source, ImageFolder):
        shape = (example[0], source.size, source.size)
    augment = task.params.get("hooks", {}).get("augment", {})
    if augment.get("function") == "gmulab.training.augment:augment" and augment["options"].get("crop"):
        shape = (shape[0], augment["options"]["crop"], augment["options"]["crop"])
    return shape if len(shape) == len(example) else example, classes


def _has_only_our_data_tasks(task: Task) -> bool:
    """A user's own task may turn a dataset into one of any shape."""
    return all(is_ours(each.call["function"]) and _has_only_our_data_tasks(each) for each in task.inputs.values())


def network_in(params: Mapping[str, Any]) -> Specification | None:
    """The network that a task trains, if any. A tuning task of `rivals` keeps it in the options of its `fitting`."""
    options = params.get("fitting", {}).get("options", params)
    network = options.get("model")
    return cast(Specification, network) if isinstance(network, dict) and "builder" in network else None


def _try_out(
    what: str, network: Specification, shape: tuple[int, ...], classes: int, outputs: int | None, precision: str
) -> None:
    passed = _PASSED / digest_of(network, shape, classes, outputs, precision, code_in(json.dumps(network)).digest)
    if passed.exists():
        return
    from gmulab.studies.trial_run import try_out

    try:
        try_out(network, shape, classes, outputs, precision)
    except GmulabError as error:
        raise GmulabError(f"{what}: {error}") from None
    write_text(passed, "")
