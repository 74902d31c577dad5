"""Declarations of the tables, figures and paired tests that experiments feed."""

from collections.abc import Sequence
from typing import Any

from gmulab.studies.study import Artifact, Comparison
from gmulab.studies.synthetic.experiment import Experiment

_RULE = "Every network keeps its last epoch, at the learning rate that did best on validation data."


def table(number: int, subject: str, caption: str, dataset: str, experiment: Experiment[Any]) -> Artifact:
    return Artifact(
        f"gmu_table{number}",
        "table",
        "gmulab.studies.synthetic.tables:accuracy_table",
        f"Table {number}: {subject}",
        f"{caption} {_RULE}",
        {"number": str(number), **_layout(dataset, experiment)},
    )


def figure(number: int, subject: str, caption: str, function: str, **experiments: Experiment[Any]) -> Artifact:
    return Artifact(
        f"gmu_figure{number}",
        "figure",
        f"gmulab.studies.synthetic.figures:{function}",
        f"Figure {number}: {subject}",
        f"{caption} {_RULE}",
        {"layouts": [_layout(dataset, experiment) for dataset, experiment in experiments.items()]},
    )


def comparisons(
    reference: str, others: Sequence[str], dataset: str, settings: Sequence[str], suffix: str = ""
) -> list[Comparison]:
    """`reference` against each of `others` over the rows `settings`, in the family of the dataset's table."""
    where = {"dataset": [dataset], "setting": list(settings)}
    return [
        Comparison(f"{reference} against {other}{suffix}", reference, other, where=where, family=dataset)
        for other in others
        if other != reference
    ]


def _layout(dataset: str, experiment: Experiment[Any]) -> dict[str, Any]:
    return {
        "dataset": dataset,
        "settings": [row.setting for row in experiment.rows],
        "models": experiment.models,
        **experiment.model_dump(include={"train_size", "width", "train_sizes", "widths"}),
    }
