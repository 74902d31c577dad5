"""The trained networks that the playground sets side by side, from a scale's runs or from a comparison."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from torch import nn

from gmulab.compare.workspace import DATASET, SCALE
from gmulab.config.load import load_config
from gmulab.data.dataset import Dataset, Split
from gmulab.data.images.depth import Ranges
from gmulab.deploy.bundle import Bundle
from gmulab.engine.metrics import RECORDED
from gmulab.engine.records import read_record
from gmulab.engine.task import Task
from gmulab.errors import GmulabError
from gmulab.models.catalogue import catalog
from gmulab.play.advice import gmulab_command, how_to_train, is_project, snakemake_command
from gmulab.report.labels import heading, readable
from gmulab.runs.network import load_network
from gmulab.storage import read_document
from gmulab.studies.plan import Plan

EXAMPLES = 20
# The published files number their classes, and do not name them.
CLASS_NAMES = {
    "fashion_mnist": ("T-shirt", "trousers", "pullover", "dress", "coat", "sandal", "shirt", "trainer", "bag", "boot"),
    "cifar10": ("aeroplane", "car", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "lorry"),
    "smallnorb": ("animal", "person", "aeroplane", "lorry", "car"),
}


@dataclass(frozen=True)
class Lineup:
    """Networks by model name, which all take images of one `shape` (C, H, W), with `examples` to try them on."""

    name: str
    origin: str
    shape: Sequence[int]
    classes: Sequence[str]
    networks: Mapping[str, nn.Module]
    examples: Split
    ranges: Ranges = field(default_factory=dict)

    @property
    def grey(self) -> bool:
        return self.shape[0] == 1

    @property
    def suite(self) -> str:
        return "mnist" if self.grey else "cifar"


def of_scale(scale: str | None) -> list[Lineup]:
    """For each dataset of the study `vision`, the first finished run of each model."""
    plan = Plan(load_config({"only": ["vision"], **({"scale": scale} if scale else {})}))
    if plan.scale == RECORDED:
        raise GmulabError(f"a record holds scores, but no networks. {how_to_train('demo')}")
    finished: dict[str, dict[str, Task]] = defaultdict(dict)
    for score in plan.studies["vision"].measurements:
        run = score.inputs["run"]
        if run.name.model not in finished[run.name.dataset] and read_record(run.folder(plan.scale)):
            finished[run.name.dataset][run.name.model] = run
    lineups = [_of_runs(plan.scale, dataset, runs) for dataset, runs in finished.items() if runs]
    # A stereo pair is not a picture that a user could draw or upload.
    lineups = [lineup for lineup in lineups if lineup.shape[0] in (1, 3)]
    if not lineups:
        message = f"there are no up-to-date image networks here. {how_to_train(plan.scale)}"
        if is_project(Path()):
            message += f"\nIf you trained some before an edit or an upgrade, `{gmulab_command('keep')}` can save those."
        raise GmulabError(message)
    return lineups


def of_comparison(folder: Path) -> Lineup:
    bundle = Bundle.load(folder)
    if not bundle.takes_images:
        raise GmulabError(f"{folder} compared models of a table. The playground needs a comparison of images.")
    networks = {name: bundle.models[name].calibrated_network() for name in catalog() if name in bundle.models}
    stored = sorted((folder / "work/results/data" / SCALE / DATASET).glob("*/dataset.json"), key=_changed)
    examples = Split(np.empty(0, np.uint8), np.empty(0, int))
    if stored:
        examples = _examples(Dataset.load(stored[-1].parent).splits["train"])
    origin = "These networks were fitted on all of your images, so they have seen the examples before."
    shape = bundle.inputs["shape"]
    ranges = bundle.inputs["ranges"]
    return Lineup("Your images", origin, shape, bundle.labels, networks, examples, ranges)


def _of_runs(scale: str, dataset: str, runs: Mapping[str, Task]) -> Lineup:
    first = next(iter(runs.values()))
    folder = first.datasets[dataset].folder(scale)
    if not read_record(folder):
        raise GmulabError(f"{folder} is missing. `{snakemake_command('data', scale)}` makes it again.")
    data = Dataset.load(Path(folder))
    shape = read_document(Path(first.folder(scale), "model.json"))["input_shape"]
    classes = data.details.get("classes") or CLASS_NAMES.get(dataset.removesuffix("_sample"), range(data.classes))
    networks = {model: load_network(run.folder(scale)) for model, run in runs.items()}
    origin = f"These networks were trained on {readable(dataset)} at the {scale} scale. The examples are test images."
    return Lineup(heading(dataset), origin, shape, list(map(str, classes)), networks, _examples(data.splits["test"]))


def _examples(split: Split) -> Split:
    """The first image of each class, then the second, and so on."""
    turn = np.empty(len(split), int)
    for value in np.unique(split.y):
        turn[split.y == value] = np.arange((split.y == value).sum())
    chosen = np.lexsort((split.y, turn))[:EXAMPLES]
    return Split(np.array(split.x[chosen]), split.y[chosen])


def _changed(file: Path) -> float:
    return file.stat().st_mtime
