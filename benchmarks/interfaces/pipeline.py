"""Snakemake's targets, against an empty workflow or an earlier release."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.interfaces.measuring import Row, Setup, checkout, python

FIRST_RELEASE = "a720de6"
SECOND_RELEASE = "7e45acd"
# One row of each table at the paper's settings, with one seed. Table 12's 500 epochs are cut to the others' 100.
STUDIES = {
    "sparse_linear": {"rows": [{"C": 20, "N_total": 25, "d": 100, "sigma": 0.01, "N_max": 3, "test": "ood"}]},
    "synthetic": {
        "experiments": ["tree", "polynomial", "gaussian"],
        "tree": {"rows": [{"d": 100, "branching": 8, "train": "G", "test": "G"}]},
        "polynomial": {"rows": [{"setup": 2}]},
        "gaussian": {"rows": [{"N_mu": 10, "d": 100, "sigma_mu": 0.1}], "training": {"epochs": 100}},
    },
}


def snakemake(folder: Path, *arguments: object) -> float:
    return python(folder, "-m", "snakemake", "--cores", 1, *arguments, source=folder)


def targets(setup: Setup) -> Iterator[Row]:
    ours = checkout("HEAD", setup.folder / "ours")
    (setup.folder / "Snakefile").write_text("rule all:\n    input: []\n")
    empty = snakemake(setup.folder, "--dry-run")
    for scale in ("demo", "paper"):
        planning = snakemake(ours, "--dry-run", "all", "--config", f"scale={scale}")
        yield Row(f"A dry run of `all` at the {scale} scale", "An empty workflow", planning, empty)
    first = checkout(FIRST_RELEASE, setup.folder / "first")
    for work, file, target in (
        ("One figure of the record", "vision_robustness.pdf", 0.75),
        ("All of it", "index.html", 0.5),
    ):
        times = [snakemake(folder, f"figures/recorded/{file}") for folder in (ours, first)]
        yield Row(work, FIRST_RELEASE, *times, target)
    yield Row(
        "The same again, with nothing to do", "An empty workflow", snakemake(ours, "figures/recorded/index.html"), empty
    )


def studies(setup: Setup) -> Iterator[Row]:
    folders = [checkout(commit, setup.folder / commit) for commit in ("HEAD", SECOND_RELEASE)]
    for study, settings in STUDIES.items():
        config = setup.folder / f"{study}.yaml"
        config.write_text(yaml.safe_dump({"scale": "paper", "seeds": 1, "only": [study], "studies": {study: settings}}))
        metrics = f"results/paper/{study}/metrics.csv"
        times = [snakemake(folder, metrics, "--configfile", config) for folder in folders]
        yield Row(f"`{study}` at the paper's settings", SECOND_RELEASE, *times, 0.5)
        yield Row("Its mean accuracy", SECOND_RELEASE, *map(partial(_mean_accuracy, metrics), folders))


def _mean_accuracy(metrics: str, folder: Path) -> float:
    table = pd.read_csv(folder / metrics)
    return table.loc[table["metric"] == "accuracy", "value"].mean()
