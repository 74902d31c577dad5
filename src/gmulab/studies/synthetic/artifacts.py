"""Declarations of the tables, figures and paired tests that experiments feed."""

from collections.abc import Sequence
from typing import Any

from gmulab.engine.calls import call
from gmulab.studies.study import Artifact, Comparison
from gmulab.studies.synthetic.experiment import Experiment
from gmulab.studies.synthetic.networks import role_of

_RULE = "Every network keeps its last epoch, at the learning rate that did best on validation data."


def table(number: int, subject: str, caption: str, dataset: str, experiment: Experiment[Any]) -> Artifact:
    return Artifact(
        f"gmu_table{number}",
        "table",
        call(f"{__package__}.tables:accuracy_table", number=str(number), **_layout(dataset, experiment)),
        f"Table {number}: {subject}",
        f"{caption} {_RULE}",
    )


def figure(number: int, subject: str, caption: str, function: str, **experiments: Experiment[Any]) -> Artifact:
    return Artifact(
        f"gmu_figure{number}",
        "figure",
        call(function, layouts=[_layout(dataset, experiment) for dataset, experiment in experiments.items()]),
        f"Figure {number}: {subject}",
        f"{caption} {_RULE}",
    )


def comparisons(
    reference: str, others: Sequence[str], dataset: str, settings: Sequence[str], suffix: str = ""
) -> list[Comparison]:
    """Paired tests of `reference` against each of `others`, across the table rows `settings`.

    All the tests on one `dataset` form one family for Holm's correction.
    """
    where = {"dataset": [dataset], "setting": list(settings)}
    return [
        Comparison(f"{reference} against {other}{suffix}", reference, other, where=where, family=dataset)
        for other in others
        if other != reference
    ]


def against_baselines(
    reference: str, models: Sequence[str], dataset: str, settings: Sequence[str], suffix: str
) -> list[Comparison]:
    """`reference`, and each of `models` that is not the paper's, against every baseline."""
    baselines = [model for model in models if role_of(model) == "baseline"]
    challengers = [reference, *(model for model in models if role_of(model) == "candidate")]
    return [test for model in challengers for test in comparisons(model, baselines, dataset, settings, suffix)]


def _layout(dataset: str, experiment: Experiment[Any]) -> dict[str, Any]:
    return {
        "dataset": dataset,
        "settings": [row.setting for row in experiment.rows],
        "models": experiment.models,
        **experiment.model_dump(include={"train_size", "width", "train_sizes", "widths"}),
    }
