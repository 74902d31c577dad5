"""A run's network, with the weights that were reported."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gmulab.engine.paths import RECORD
from gmulab.engine.records import checked_record
from gmulab.errors import GmulabError
from gmulab.runs.first_release import reported_selection
from gmulab.storage import read_document

if TYPE_CHECKING:
    import torch

Selection = Literal["last_epoch", "lowest_loss"]


def load_network(
    run: str | os.PathLike[str], *, selection: Selection | None = None, device: "str | torch.device" = "cpu"
) -> "torch.nn.Module":
    """The network of a `run`, in evaluation mode. That is its folder, a run.json, or the folder of its seed.

    Its weights are those whose scores were reported, unless a `selection` names the other rule.
    """
    from gmulab.training.store import load_model

    if selection not in (None, "last_epoch", "lowest_loss"):
        raise GmulabError(f'selection must be "last_epoch" or "lowest_loss", not {selection!r}.')
    folder, reported = find_run(Path(run).expanduser())
    record = checked_record(folder, thorough=True) if (folder / RECORD).exists() else {}
    if not (folder / "model.json").exists():
        raise GmulabError(f"{folder} holds no network. Those of the pipeline are under results/runs.")
    labels = record.get("labels", {})
    chosen = selection or reported or labels.get("selection") or reported_selection(folder, record)
    return load_model(folder, chosen, device)


def find_run(path: Path) -> tuple[Path, Selection | None]:
    """The folder of the run that `path` stands for, and the selection rule if the path implies one."""
    if not path.exists():
        raise GmulabError(f"{path} does not exist. `gmulab trace` shows the folders of a figure's runs.")
    folder = path if path.is_dir() else path.parent
    if (folder / "model.json").is_file() or (folder / RECORD).is_file():
        return folder, next((rule for rule in ("last_epoch", "lowest_loss") if path.stem == rule), None)
    if (folder / "run.json").is_file():
        pointer = read_document(folder / "run.json")
        return find_run(Path(os.path.normpath(folder / pointer["folder"])))[0], pointer["selection"]
    found = sorted(file.parent for file in folder.glob("*/model.json"))
    if len(found) == 1:
        return found[0], None
    if found:
        raise GmulabError(
            f"{path} holds runs of several settings or versions of the code: {', '.join(each.name for each in found)}. "
            "Name one of them. `gmulab trace` shows which is behind a number."
        )
    raise GmulabError(f"{path} is not a finished run, whose folder would hold a model.json.")
