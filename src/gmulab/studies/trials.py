"""A quick trial of each network that runs a user's own code, before any job starts."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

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


def try_out_users_networks(tasks: Mapping[str, Sequence[Task]], config: Config) -> None:
    """Try each user-defined model or layer that the `tasks` need, and raise an error that names any that fails.

    `tasks` maps each study to its tasks.
    """
    builders = {model.builder: name for name, model in config.settings.models.items() if model}
    layers = {layer.reference: name for name, layer in config.settings.layers.items() if layer}
    if not (builders or layers):
        return
    for task in with_upstream((task for own in tasks.values() for task in own), config.settings.scale).values():
        network = network_in(task.params)
        if network is None:
            continue
        unit = network["options"].get("unit")
        precision = task.params.get("training", {}).get("precision", "float32")
        if network["builder"] in builders and not is_ours(network["builder"]):
            name = builders[network["builder"]]
            model = catalog()[name]
            shape, classes = _shape_and_classes(task, config, model.example)
            _try_out(f'the model "{name}"', network, shape, classes, model.outputs, precision)
        elif isinstance(unit, dict) and unit["class"] in layers:
            shape, classes = _shape_and_classes(task, config, (3, 32, 32))
            _try_out(f'the layer "{layers[unit["class"]]}"', network, shape, classes, None, precision)


def _shape_and_classes(task: Task, config: Config, example: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """The shape of one input of `task`, and its number of classes. Where config does not say, `example` and ten."""
    declared: dict[str, Any] = {}
    for name in task.datasets:
        source = config.sources.get(name)
        # The sizes in the entry of a user's table are only estimates.
        if source and source.kind != "table":
            declared |= source.model_dump(exclude_unset=True)
    shape = (declared["width"],) if "width" in declared else declared.get("shape", ())
    crop = task.params.get("hooks", {}).get("augment", {}).get("options", {}).get("crop")
    if crop and shape:
        shape = (shape[0], crop, crop)
    return shape if len(shape) == len(example) else example, declared.get("classes") or 10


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
