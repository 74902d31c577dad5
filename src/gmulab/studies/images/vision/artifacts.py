"""The tables and figures that the study declares."""

from collections.abc import Mapping, Sequence

from gmulab.engine.task import Cost, Task
from gmulab.studies.images.bench import CLEAN, CONTROL, RULE, ShiftedBench, selection_of, unit_of
from gmulab.studies.images.settings import Experiment
from gmulab.studies.study import Artifact

ADAPTATION_TABLES = {5: "mnist", 6: "fashion_mnist", 7: "cifar10"}
# The corruptions under which the first layer is shown, where the experiment has them.
SHOWN = ("brightness", "fog", "impulse_noise")

Chosen = Mapping[str, tuple[Experiment, ShiftedBench]]


def artifacts(chosen: Chosen, left_out: Sequence[str]) -> list[Artifact]:
    layouts = {
        key: {"experiment": key, "dataset": experiment.dataset, "models": experiment.models, "settings": bench.settings}
        for key, (experiment, bench) in chosen.items()
    }
    everything = {"layouts": list(layouts.values())}
    tables, figures = "gmulab.studies.images.vision.tables", "gmulab.studies.images.vision.figures"
    return [
        Artifact(
            "vision_robustness",
            "figure",
            f"{figures}:robustness",
            "Accuracy under each corruption",
            f"{CONTROL} {RULE}",
            everything,
        ),
        Artifact(
            "gmu_table4",
            "table",
            f"{tables}:table4",
            "Table 4: accuracy on clean and corrupted images",
            f"{CONTROL} {RULE}",
            {**everything, "left_out": left_out},
        ),
        *(
            Artifact(
                f"gmu_table{number}",
                "table",
                f"{tables}:adaptation_table",
                f"Table {number}: accuracy without and with test-time adaptation",
                f"Batch-norm statistics adapt to the test batches, afresh for each corruption. {CONTROL} {RULE}",
                {"layout": layouts.get(key), "number": str(number)},
            )
            for number, key in ADAPTATION_TABLES.items()
        ),
        Artifact(
            "gmu_table8",
            "table",
            f"{tables}:table8",
            "Table 8: wins and losses across corruptions",
            "Each corruption gives one pair of means over seeds. The pairs share their networks and images, so they "
            "are not independent. The tests are one-sided, for the first model being the better, and Holm's "
            f"correction runs within each panel. {CONTROL} {RULE}",
            {"datasets": [each.dataset for each, bench in chosen.values() if len(bench.corruptions) > 1]},
        ),
        Artifact(
            "vision_corruptions",
            "figure",
            f"{figures}:gallery",
            "The corruptions",
            "One test image of each dataset. Where a suite has five severities, the rows show the first and the last.",
            inputs={each.dataset: _examples(bench) for each, bench in chosen.values() if bench.corruptions},
        ),
        Artifact(
            "vision_first_layer",
            "figure",
            f"{figures}:first_layer",
            "What the first layer learns, and how it responds",
            "Top: orthonormal patches that, with the constant patch, span each unit's subspace. "
            "Bottom: the batch-normalised output of each network's first three units, on one colour scale. "
            "The first seed is shown.",
            inputs=_first_layer(chosen),
        ),
    ]


def _examples(bench: ShiftedBench) -> Task:
    function, name = "gmulab.studies.images.vision.examples:examples", f"images/{bench.setup.dataset}/examples"
    return Task("measure", name, function, {"settings": list(bench.test_sets)}, bench.test_sets, pack="images")


def _first_layer(chosen: Chosen) -> dict[str, Task]:
    """A look at each experiment that has a GMU. The figure draws the first that is not excluded."""
    looks = {}
    for experiment, bench in chosen.values():
        by_unit = {unit_of(model): model for model in reversed(experiment.models)}
        if "gmu" in by_unit:
            models = {model: selection_of(model) for model in experiment.models if model in by_unit.values()}
            settings = [CLEAN, *([name for name in SHOWN if name in bench.test_sets] or bench.corruptions[:3])]
            looks[experiment.dataset] = Task(
                "measure",
                f"images/{experiment.dataset}/first_layer",
                "gmulab.studies.images.vision.first_layer:look",
                {"models": list(models.items()), "settings": settings},
                {name: bench.train(name, 0) for name in models} | {name: bench.test_sets[name] for name in settings},
                cost=Cost(memory_mb=4000),
                pack="images",
            )
    return looks
