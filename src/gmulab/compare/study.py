"""Does a GMU help on one dataset? Each seed is another split. `gmulab compare` runs this study."""

from typing import Any, get_args

from gmulab.compare.rounds import Experiment, on_images, on_table
from gmulab.compare.settings import Metric, Settings
from gmulab.compare.tables import BALANCED, BY_DEFAULT, selection_of
from gmulab.config.datasets import Source
from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.datasets.tables import TableSource
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.errors import GmulabError
from gmulab.studies.study import Artifact, Catalog, Study

ON_REQUEST = True


def plan(settings: Settings, catalog: Catalog) -> Study:
    source = catalog.source(settings.dataset, Source)  # type: ignore[type-abstract]
    metrics = metrics_of(settings.metric, regression=isinstance(source, TableSource) and not source.classes)
    metric = metrics[0]
    if isinstance(source, TableSource):
        experiment = on_table(settings, source, metric)
    elif isinstance(source, ImageFolder):
        experiment = on_images(settings, source, metric)
    else:
        raise GmulabError(f'"{settings.dataset}" comes already split. Name a table or an image folder.')

    seeds = list(settings.seed_list)
    refitted = experiment.rounds[None].fitted
    scored = {model: _scoring(settings, experiment, model, metrics) for model in refitted}
    inputs = {f"scores {model}": task for model, task in scored.items()}
    inputs |= {f"data {seed}": experiment.rounds[seed].data for seed in seeds}
    explaining: dict[str, Any] = {"metric": metric, "seeds": seeds}
    artifacts = [
        Artifact(
            "compare_scores",
            "table",
            call("gmulab.compare.artifacts:scores", pairs=experiment.pairs, metric=metric),
            "Scores",
            experiment.method,
        ),
        Artifact(
            "compare_splits",
            "figure",
            call("gmulab.compare.artifacts:splits", metric=metric),
            "Each split",
            "A line joins one split's scores.",
        ),
        Artifact(
            "compare_errors",
            "figure",
            call("gmulab.compare.explanations:errors", **explaining),
            "Residuals" if metric in BY_DEFAULT["regression"] else "Confusion matrix",
            "The winner's predictions for the test data of all splits together.",
            inputs,
        ),
    ]
    if metric not in BY_DEFAULT["regression"]:
        caption = "The winner's probabilities for the test data of all splits together, in bins of equal size."
        drawing = call("gmulab.compare.reliability:reliability", **explaining)
        artifacts.append(Artifact("compare_calibration", "figure", drawing, "Calibration", caption, inputs))
    if isinstance(source, TableSource):
        caption = (
            "How much worse the winner scores on test rows when one column is shuffled. A bar is the mean over splits, "
            "and its line their range. Columns that repeat each other can all look unimportant."
        )
        selections = {model: selection_of(task) for model, task in refitted.items()}
        shuffling = call("gmulab.compare.explanations:importance", **explaining, selections=selections)
        fits = {f"{model} {seed}": task for seed in seeds for model, task in experiment.rounds[seed].fitted.items()}
        title = "Permutation importance"
        artifacts.append(Artifact("compare_importance", "figure", shuffling, title, caption, inputs | fits))
    return Study("Does a GMU help?", [*scored.values(), *refitted.values()], artifacts)


def _scoring(settings: Settings, experiment: Experiment, model: str, metrics: list[str]) -> Task:
    """The task whose rows are the scores of `model` on every split."""
    seeds = list(settings.seed_list)
    names = list(experiment.rounds[seeds[0]].tests_of(model))
    inputs = {
        f"{seed} {name}": experiment.rounds[seed].outputs(model, name, is_shown=name == names[0])
        for seed in seeds
        for name in names
    }
    if experiment.inner:
        inputs["inner"] = experiment.inner.outputs(model, names[0])
    scoring = call(
        "gmulab.compare.scoring:calibrate_and_score",
        seeds=seeds,
        settings=names,
        metrics=metrics,
        # The constant guess predicts the classes' shares, so it is calibrated already.
        calibrate=model != "constant" and metrics[0] not in BY_DEFAULT["regression"],
        likeliest=metrics[0] not in BALANCED,
        in_time_order=experiment.in_time_order,
    )
    labels = {"dataset": settings.dataset, "model": model}
    return Task("measure", Name("compare", settings.dataset, model), scoring, inputs, labels, Cost(0.1 * len(inputs)))


def metrics_of(chosen: str | None, *, regression: bool) -> list[str]:
    """The metrics that are stored. The first of them decides the winner and the verdicts."""
    usual = BY_DEFAULT["regression" if regression else "classification"]
    if chosen and (chosen in BY_DEFAULT["regression"]) != regression:
        suitable = [name for name in get_args(Metric) if (name in BY_DEFAULT["regression"]) == regression]
        raise GmulabError(
            f"the metric {chosen} is not for {'regression' if regression else 'classes'}. "
            f"Choose from {', '.join(suitable)}, or name the other kind of target with --task."
        )
    return list(dict.fromkeys([chosen or usual[0], *usual]))
