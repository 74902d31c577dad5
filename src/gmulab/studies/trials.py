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
    classes = {layer.reference: name for name, layer in config.settings.layers.items() if layer}
    if not (builders or classes):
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
            _try_out(f'the model "{name}"', network, model.example, model.outputs, precision)
        elif isinstance(unit, dict) and unit["class"] in classes:
            shapes = [getattr(config.sources[dataset], "shape", None) for dataset in task.datasets]
            shape = next(filter(None, shapes), (3, 32, 32))
            _try_out(f'the layer "{classes[unit["class"]]}"', network, shape, None, precision)


def network_in(params: Mapping[str, Any]) -> Specification | None:
    """The network that a task trains, if any. A tuning task of `rivals` keeps it in the options of its `fitting`."""
    options = params.get("fitting", {}).get("options", params)
    network = options.get("model")
    return cast(Specification, network) if isinstance(network, dict) and "builder" in network else None


def _try_out(what: str, network: Specification, shape: tuple[int, ...], outputs: int | None, precision: str) -> None:
    passed = _PASSED / digest_of(network, shape, outputs, precision, code_in(json.dumps(network)).digest)
    if passed.exists():
        return
    from gmulab.studies.trial_run import try_out

    try:
        try_out(network, shape, outputs, precision)
    except GmulabError as error:
        raise GmulabError(f"{what}: {error}") from None
    write_text(passed, "")
