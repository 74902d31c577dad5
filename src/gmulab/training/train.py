"""The task that trains one model on one dataset with one seed."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import torch

from gmulab.data.context import Context
from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.references import resolve
from gmulab.seeds import derive_seed
from gmulab.training.batches import choose_device
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.loop import fit_together
from gmulab.training.regression import in_own_units
from gmulab.training.search import Trained, search, validation_scores
from gmulab.training.settings import Training
from gmulab.training.stack import stack_size
from gmulab.training.store import construct, save_model
from gmulab.training.targets import standardize


def train(
    context: Context,
    *,
    model: Mapping[str, Any],
    training: Mapping[str, Any],
    seed: int,
    hooks: Mapping[str, Mapping[str, Any]],
) -> None:
    """Train on the "train" split of the input "data", and store the result. docs/extending.md lists the hooks."""
    data = context.dataset()
    settings = Training(**training)
    device = choose_device(context.device)
    split = data.splits["train"]
    description = {**model, "input_shape": list(split.input_shape), "classes": data.classes}
    if data.regression:
        scores, description["target"] = standardize(split.y)
        split = Split(split.x, scores)
    finished = partial(in_own_units, target=description.get("target"))
    bound = {key: partial(resolve(hook["function"]), **hook["options"]) for key, hook in hooks.items()}
    name = "/".join(context.folder.parts[-4:-1])

    def fresh() -> torch.nn.Module:
        network = construct(description, derive_seed(seed, "weights"))
        if "initialise" in bound:
            bound["initialise"](network, data)
        return network

    def observe(network: torch.nn.Module, epoch: int) -> Mapping[str, float]:
        return bound["observe"](finished(network), data, epoch)

    def attempt(rates: Sequence[float], epochs: int) -> dict[float, Trained]:
        listed = [f"{rate:g}" for rate in rates]
        checkpoint = context.folder / f"checkpoint-{'+'.join(listed[:10])}-{epochs}.pt"
        learners = fit_together(
            [(fresh(), settings.model_copy(update={"learning_rate": rate, "epochs": epochs})) for rate in rates],
            split,
            classes=data.classes,
            seed=seed,
            device=device,
            loss=bound.get("loss"),
            augment=bound.get("augment"),
            observe=observe if "observe" in bound else None,
            checkpoint=Checkpoint(checkpoint, context.checkpoint_seconds),
            label=f"{name} at {', '.join(listed)}",
        )
        return {each.training.learning_rate: (each.model, each.history) for each in learners if not each.diverged}

    def validate(network: torch.nn.Module) -> dict[str, float]:
        return validation_scores(finished(network), data, settings, device)

    if not settings.search:
        network, history = attempt([settings.learning_rate], settings.epochs)[settings.learning_rate]
    elif "validation" in data.splits:
        # Training several rates side by side has been measured only on a CPU, for tables, and with no hooks.
        is_plain = device.type == "cpu" and len(split.input_shape) == 1 and not hooks and not settings.compile
        most = stack_size(fresh()) if is_plain else 1
        network, history = search(attempt, validate, settings, context.folder / "search.json", most)
    else:
        raise GmulabError("training.search needs a validation split, and this dataset has none. Set it to [].")
    save_model(context.folder, description, network, history)
    context.notes.update(
        data_digest=data.splits["train"].digest,
        device=torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        learning_rate=history.curve[0]["learning_rate"] / (settings.rate(0) / settings.learning_rate),
        parameters=sum(weight.numel() for weight in network.parameters() if weight.requires_grad),
    )
