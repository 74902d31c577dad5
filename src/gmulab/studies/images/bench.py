"""The tasks that train and test networks on one image dataset. All the image studies are planned with them."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gmulab.config.datasets.images import ImageSource, Released
from gmulab.corruptions.suites import IDENTITY, PAPER, RELEASED_ONLY, recipe, severities
from gmulab.engine.calls import Call, call, hook
from gmulab.engine.task import Cost, Labels, Name, Task
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models import roles
from gmulab.models.entries import Specification
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.images.settings import Adaptation, Setup, Shifted
from gmulab.studies.study import Catalog
from gmulab.training.settings import Selection

CLEAN = "clean"
RULE = "Baselines keep their last epoch, and GMU networks and controls the epoch with the lowest training loss."
CONTROL = "The control is an ordinary convolution on normalised, dithered patches."
# For estimates only: multiply-adds for each pixel and squared width, and the like cost of all else for each width.
WORK = {
    "gmulab.models.vgg:vgg16": (75, 1300),
    "gmulab.models.rescaled_vgg:rescaled_vgg16": (75, 1300),
    "gmulab.models.cnn:norb_cnn": (5, 200),
}
USUAL_WORK = (9, 200)
USUAL_WIDTH = 64


class Bench:
    """Equal settings give equal tasks, so studies that ask for the same run share it.

    A `variant` is a suffix for the dataset's name, and the call that makes those images from the dataset's own.
    """

    def __init__(self, setup: Setup, catalog: Catalog, variant: tuple[str, Call] | None = None) -> None:
        self.setup = setup
        self.catalog = catalog
        self.name = setup.dataset
        self.source = catalog.source(setup.dataset, ImageSource)  # type: ignore[type-abstract]
        self.data = catalog.dataset(setup.dataset)
        if variant:
            self.name += f"_{variant[0]}"
            self.data = Task("data", Name(dataset=self.name), variant[1], {"data": self.data})
        train_rows, test_rows = self.source.rows
        if setup.held_out:
            holding = call("gmulab.data.images.held_out:held_out", rows=setup.held_out)
            self.data = Task("data", Name(dataset=f"{self.name}-held_out"), holding, {"data": self.data})
            train_rows = max(2, train_rows - setup.held_out)
            test_rows = setup.held_out
        self.clean = self.view(self.data, "test")
        self.train_rows = min(train_rows, setup.train_rows or sys.maxsize)
        self.test_rows = min(test_rows, setup.test_rows or sys.maxsize)

    def view(self, data: Task, split: str, shape: Sequence[int] | None = None) -> Task:
        """`split` of `data` as a test set of this setup."""
        viewing = call(
            "gmulab.data.images.views:testing_view",
            split=split,
            rows=self.setup.test_rows,
            crop=self.setup.crop,
            shape=shape,
        )
        return Task("data", data.name, viewing, {"data": data}, stored=False)

    def train(
        self,
        model: str,
        seed: int,
        *,
        name: str | None = None,
        selection: Selection | None = None,
        augmenting: Call | None = None,
        **options: Any,
    ) -> Task:
        """A run of the catalogue's `model`. With further `options`, or its own `augmenting`, it needs a `name`."""
        setup = self.setup
        data = self.data
        network = runs.network(model, self.setup.width, **options)
        if setup.train_rows:
            data = Task(
                "data",
                data.name,
                call("gmulab.data.images.views:training_view", rows=setup.train_rows),
                {"data": data},
                stored=False,
            )
        hooks = {"augment": augmenting} if augmenting else {}
        if setup.crop or setup.augmentation.rotation or setup.augmentation.shift:
            if augmenting:
                raise GmulabError(f'"{name}" has its own augmentation, so "crop" and "augmentation" must be left out.')
            hooks["augment"] = hook(
                "gmulab.training.augment:augment", crop=setup.crop, **setup.augmentation.model_dump()
            )
        return runs.train(
            Name("images", self.name, name or model, seed),
            data,
            network,
            setup.training,
            derive_seed(setup.dataset, seed),
            self._workload(network, self.train_rows),
            selection=selection or roles.selection(model),
            hooks=hooks,
        )

    def score(
        self, run: Task, data: Task, setting: str, metrics: Sequence[str] = ("accuracy",), parameters: bool = False
    ) -> Task:
        """The task that scores `run` on the test set `data`, which its rows call `setting`."""
        labels = {
            "dataset": self.name,
            **self.subset(self),
            "model": run.name.model,
            "seed": run.name.seed or 0,
        }
        workload = self._testing(run, setting)
        splits = {setting: "test"}
        return runs.evaluate(run, data, labels, workload, splits=splits, metrics=metrics, parameters=parameters)

    def score_adapted(self, run: Task, data: Task, setting: str, adaptation: Adaptation) -> Task:
        labels: Labels = {"setting": setting}
        if adaptation.rows and adaptation.rows < self.test_rows:
            fewer = Bench(self.setup.model_copy(update={"test_rows": adaptation.rows}), self.catalog)
            data = fewer.view(data, "test")
            labels = {**labels, "subset": f"{self.subset(fewer)['subset']} for adaptation"}
        plain = self.score(run, data, setting)
        options = adaptation.model_dump(exclude={"rows"})
        adapting = call("gmulab.training.adapt:evaluate_adapted", selection=plain.params["selection"], **options)
        return replace(plain, call=adapting, labels={**plain.labels, **labels})

    def subset(self, tester: "Bench") -> Labels:
        """The label by which a score says so if it used only part of this training set or of `tester`'s test set."""
        if tester.setup.held_out:
            return {"subset": f"{self.train_rows:,} training and {tester.test_rows:,} held-out training images"}
        used = (("training", self.train_rows, self.source.rows[0]), ("test", tester.test_rows, tester.source.rows[1]))
        subset = " and ".join(f"{rows:,} {part}" for part, rows, total in used if rows < total)
        return {"subset": f"{subset} images" if subset else ""}

    def _testing(self, run: Task, setting: str) -> runs.Workload:
        return self._workload(run.params["model"], self.test_rows)

    def _workload(self, network: Specification, rows: int) -> runs.Workload:
        pixels = self.setup.crop**2 if self.setup.crop else math.prod(self.source.shape[1:])
        width = self.setup.width or USUAL_WIDTH
        products, other = WORK.get(network["builder"], USUAL_WORK)
        work = pixels * width * (products * width + other) / network["options"].get("stride", 1) ** 2
        return runs.Workload(rows, math.prod(self.source.shape), work)


class ShiftedBench(Bench):
    """A bench with clean and corrupted `test_sets`. `settings` also names those that cannot be made here."""

    def __init__(self, setup: Shifted, catalog: Catalog, variant: tuple[str, Call] | None = None) -> None:
        super().__init__(setup, catalog, variant)
        self.copies = len(severities(setup.suite)) if setup.suite and not setup.spread_severities else 1
        self._corrupting = (
            f"{__package__}.corrupted:corrupt_in_turn"
            if setup.spread_severities
            else f"{__package__}.corrupted:corrupt_test_set"
        )
        self.test_sets = {CLEAN: self.clean}
        if setup.released and not variant:
            self.test_sets |= self._released(setup.released, setup.corruptions)
        elif setup.suite:
            names = PAPER[setup.suite] if setup.corruptions is None else setup.corruptions
            self.test_sets |= {name: self._regenerated(name, setup.suite) for name in names}
        lacking = RELEASED_ONLY[setup.suite] if setup.suite and setup.corruptions is None else []
        self.settings = [CLEAN, *sorted({*self.test_sets, *lacking} - {CLEAN})]
        self.corruptions = [name for name in self.test_sets if name not in (CLEAN, IDENTITY)]

    def _released(self, dataset: str, names: Sequence[str] | None) -> dict[str, Task]:
        source = self.catalog.source(dataset, Released)
        if source.of != self.setup.dataset:
            raise GmulabError(
                f'"{dataset}" is made from {source.of}, not from {self.setup.dataset}. '
                'Set "released" to null to have the corruptions regenerated.'
            )
        names = source.corruptions if names is None else names
        for name in set(names) - set(source.corruptions):
            raise GmulabError(f'"{dataset}" has no corruption "{name}"{did_you_mean(name, source.corruptions)}')
        return {name: self.view(self.catalog.dataset(dataset), name) for name in names}

    def _regenerated(self, name: str, suite: str) -> Task:
        recipe(suite, name, 1)
        values = self.copies * self.test_rows * math.prod(self.source.shape)
        cost = Cost(1 + values / 5e6, memory_mb=2000 + 3 * values // 10**6)
        where = Name(dataset=f"{self.name}-corrupted", model=name)
        return Task("corrupt", where, call(self._corrupting, name=name, suite=suite), {"data": self.clean}, cost=cost)

    def _testing(self, run: Task, setting: str) -> runs.Workload:
        workload = super()._testing(run, setting)
        return workload if setting == CLEAN else replace(workload, rows=self.copies * workload.rows)


def shown_settings(bench: ShiftedBench) -> list[str]:
    """The test sets under which a first layer is pictured."""
    usual = [name for name in ("brightness", "fog", "impulse_noise") if name in bench.test_sets]
    return [CLEAN, *(usual or bench.corruptions[:3])]
