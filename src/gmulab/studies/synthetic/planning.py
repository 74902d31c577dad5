"""From an experiment's settings to its tasks."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.synthetic.experiment import Experiment
from gmulab.studies.synthetic.networks import multiply_adds, network
from gmulab.studies.synthetic.rows import Row


def measurements(study: str, dataset: str, experiment: Experiment[Any], seeds: Sequence[int]) -> Iterator[Task]:
    """The tasks whose rows appear in metrics.csv under the name `dataset`."""
    for row in experiment.rows:
        for place, seed in enumerate(seeds):
            if place < experiment.seed_limit(row.setting):
                models = [model for model in experiment.models if place < experiment.seed_limit(model)]
                yield from _instance(study, dataset, experiment, row, models, seed)


def _instance(
    study: str, dataset: str, experiment: Experiment[Any], row: Row, models: Sequence[str], index: int
) -> Iterator[Task]:
    """Everything measured on one draw of a row's task. Its models, sizes and widths share that draw."""
    options = row.options()
    test_options = row.options() | row.test_options()
    name = Name(study, "_".join([dataset, *(f"{key}={value}" for key, value in options.items())]), seed=index)
    seed = derive_seed(row.task, json.dumps(options, sort_keys=True), index)

    def drawn(options: Mapping[str, Any], **sizes: int) -> Task:
        return Task(
            "data",
            name,
            call(f"{__package__}.data:draw", task=row.task, seed=seed, sizes=sizes, options=options),
            stored=False,
        )

    test = drawn(test_options, test=experiment.test_size)
    labels: dict[str, Any] = {"dataset": dataset, "setting": row.setting, "seed": index}
    framing = call(f"{__package__}.references:rates", task=row.task, seed=seed, options=test_options)
    yield Task("measure", name._replace(model="rates"), framing, {"test": test}, labels, Cost(0.1))
    for point in experiment.points():
        n = point["train_size"]
        width = point.get("width", experiment.width)
        data = drawn(options, train=n, validation=experiment.validation_size)
        training = experiment.training_for(n)
        inputs = {"data": data, "test": test}
        if experiment.converged_linear:
            yield Task(
                "measure",
                name._replace(model="linear"),
                call(f"{__package__}.references:converged_linear"),
                inputs,
                labels,
                Cost(0.5),
            )
        if experiment.class_pca:
            pca = call(f"{__package__}.references:class_pca", standardize=experiment.standardize)
            yield Task("measure", name._replace(model="pca"), pca, inputs, labels | point, Cost(0.5))
        for model in models:
            built = network(model, width, experiment.unit.model_dump(), experiment.standardize)
            workload = runs.Workload(n, 4 * options["d"], multiply_adds(built, options["d"], options.get("classes", 2)))
            size = f"_width={width}" if "width" in point and "width" in built["options"] else ""
            run = runs.train(name._replace(model=f"{model}_n={n}{size}"), data, built, training, seed, workload)
            own = {**labels, "model": model, **point}
            testing = replace(workload, rows=experiment.test_size)
            yield runs.evaluate(run, test, own, testing, splits={row.setting: "test"}, parameters=True)
