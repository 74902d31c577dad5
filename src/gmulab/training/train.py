"""The task that trains one model on one dataset with one seed."""

from collections.abc import Callable, Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Any

import torch
from torch import nn

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.storage import read_document, write_document
from gmulab.errors import GmulabError
from gmulab.seeds import derive_seed
from gmulab.training.batches import choose_device
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.loop import DivergedError, History, fit
from gmulab.training.scoring import METRICS, predict
from gmulab.training.settings import Training
from gmulab.training.store import construct, save_model

Trained = tuple[nn.Module, History]


def train(
    context: Context,
    *,
    model: Mapping[str, Any],
    training: Mapping[str, Any],
    seed: int,
    hooks: Mapping[str, Mapping[str, Any]],
) -> None:
    """Train on the "train" split of the input "data", and store the result. docs/extending.md lists the hooks."""
    data, settings, device = context.dataset(), Training(**training), choose_device(context.device)
    split = data.splits["train"]
    description = {**model, "input_shape": list(split.input_shape), "classes": data.classes}
    bound = {key: partial(resolve_name(hook["function"]), **hook["options"]) for key, hook in hooks.items()}
    name = "/".join(context.folder.parts[-4:-1])

    def attempt(rate: float, epochs: int) -> Trained:
        network = construct(description, derive_seed(seed, "weights"))
        if "initialise" in bound:
            bound["initialise"](network, data)
        history = fit(
            network,
            split,
            settings.model_copy(update={"learning_rate": rate, "epochs": epochs}),
            classes=data.classes,
            seed=seed,
            device=device,
            loss=bound.get("loss"),
            augment=bound.get("augment"),
            observe=(lambda trained, epoch: bound["observe"](trained, data, epoch)) if "observe" in bound else None,
            checkpoint=Checkpoint(context.folder / f"checkpoint-{rate:g}-{epochs}.pt", context.checkpoint_seconds),
            label=f"{name} at {rate:g}",
        )
        return network, history

    if settings.search:
        network, history = _search(context, data, settings, attempt)
    else:
        network, history = attempt(settings.learning_rate, settings.epochs)
    save_model(context.folder, description, network, history)
    context.notes.update(
        data_digest=split.digest,
        device=torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        learning_rate=history.curve[0]["learning_rate"],
        parameters=sum(weight.numel() for weight in network.parameters() if weight.requires_grad),
    )


def _search(context: Context, data: Dataset, settings: Training, attempt: Callable[[float, int], Trained]) -> Trained:
    """Train at the rate that scores best on the validation split. Scores are stored, so a restart repeats none."""
    if "validation" not in data.splits:
        raise GmulabError("training.search needs a validation split, and this dataset has none. Set it to [].")
    epochs = min(settings.search_epochs or settings.epochs, settings.epochs)
    path = context.folder / "search.json"
    scores: dict[str, dict[str, float] | None] = read_document(path)["validation"] if path.exists() else {}
    trained: dict[float, Trained] = {}
    for rate in settings.search:
        if str(rate) in scores:
            continue
        try:
            trained[rate] = attempt(rate, epochs)
            scores[str(rate)] = _validate(trained[rate][0], data.splits["validation"], settings, context.device)
        except DivergedError:
            scores[str(rate)] = None
        write_document(path, {"validation": scores})
    merits = {float(rate): (score["score"], -score["loss"]) for rate, score in scores.items() if score}
    if not merits:
        raise DivergedError(f"the loss is not finite at any rate in training.search, {list(settings.search)}")
    best = max(merits, key=merits.__getitem__)
    return trained[best] if epochs == settings.epochs and best in trained else attempt(best, settings.epochs)


def _validate(model: nn.Module, split: Split, settings: Training, device: str) -> dict[str, float]:
    """The accuracy, which is balanced if the classes are weighted, and the loss, which breaks ties."""
    outputs = predict(model, split.x, choose_device(device))
    metric = METRICS["balanced_accuracy" if settings.class_weights else "accuracy"]
    loss = nn.functional.cross_entropy(torch.from_numpy(outputs), torch.tensor(split.y))
    return {"score": metric(split.y, outputs.argmax(1)), "loss": loss.item()}
