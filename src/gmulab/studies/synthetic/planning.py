"""From an experiment's settings to its tasks, packed so that starting a job costs little beside its work."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from gmulab.engine.task import Cost, Task
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.synthetic.experiment import Experiment
from gmulab.studies.synthetic.networks import multiply_adds, network
from gmulab.studies.synthetic.rows import Row

_HERE = "gmulab.studies.synthetic"


class Planner:
    """Plans the experiments of `study`, starting a new job after about `pack_seconds` of training."""

    def __init__(self, study: str, seeds: int, pack_seconds: float) -> None:
        self.study, self.seeds, self.pack_seconds = study, seeds, pack_seconds
        self._planned_seconds = 0.0
        self._runs: dict[str, Task] = {}

    def measurements(self, dataset: str, experiment: Experiment[Any]) -> Iterator[Task]:
        """The tasks whose rows appear in metrics.csv under the name `dataset`."""
        for row in experiment.rows:
            for seed in range(self.seeds):
                yield from self._instance(dataset, experiment, row, seed)

    def _instance(self, dataset: str, experiment: Experiment[Any], row: Row, index: int) -> Iterator[Task]:
        """Everything measured on one draw of a row's task. Its models, sizes and widths share that draw."""
        options = row.options()
        stem = f"{self.study}/{dataset}/{'_'.join(f'{key}={value}' for key, value in options.items())}/seed{index}"
        seed = derive_seed(row.task, json.dumps(options, sort_keys=True), index)
        source = {"task": row.task, "seed": seed, "options": options}
        test_source = {**source, "options": {**options, **row.test_options()}}
        test = _data(stem, test_source, test=experiment.test_size)
        labels: dict[str, Any] = {"dataset": dataset, "setting": row.setting, "seed": index}
        framing: dict[str, Any] = {"cost": Cost(0.5), "pack": self._pack(), "labels": labels}
        yield Task("evaluate", f"{stem}/rates", f"{_HERE}.references:rates", test_source, {"test": test}, **framing)
        for point in experiment.points():
            n, width = point["train_size"], point.get("width", experiment.width)
            data = _data(stem, source, train=n, validation=experiment.validation_size)
            training = experiment.training_for(n)
            if experiment.converged_linear:
                function = f"{_HERE}.references:converged_linear"
                yield Task("evaluate", f"{stem}/linear", function, {}, {"data": data, "test": test}, **framing)
            for name in experiment.models:
                model = network(name, width, experiment.unit.model_dump(), experiment.standardize)
                size = multiply_adds(model, options["d"], options.get("classes", 2))
                workload = runs.Workload(n, 4 * options["d"], size)
                run = runs.train(f"{stem}/{name}_n={n}", data, model, training, seed, workload)
                yield runs.evaluate(
                    self._packed(run),
                    test,
                    {**labels, "model": name, **point},
                    replace(workload, rows=experiment.test_size),
                    splits={row.setting: "test"},
                    parameters=True,
                )

    def _pack(self) -> str:
        return f"{self.study}/pack{int(self._planned_seconds // self.pack_seconds)}"

    def _packed(self, run: Task) -> Task:
        """`run` in the current pack, or the same run where an earlier row has already asked for it."""
        if run.path not in self._runs:
            self._runs[run.path] = replace(run, pack=self._pack())
            self._planned_seconds += run.cost.cpu_seconds
        return self._runs[run.path]


def _data(name: str, source: Mapping[str, Any], **sizes: int) -> Task:
    return Task("data", name, f"{_HERE}.data:draw", {**source, "sizes": sizes}, stored=False)
