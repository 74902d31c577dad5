"""The tables and figures that the study declares."""

from collections.abc import Mapping, Sequence

from gmulab.corruptions.suites import PAPER
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.models.roles import label, role, selection
from gmulab.studies.images.bench import CONTROL, RULE, ShiftedBench, shown_settings
from gmulab.studies.images.settings import Experiment
from gmulab.studies.study import Artifact

ADAPTATION_TABLES = {5: "mnist", 6: "fashion_mnist", 7: "cifar10"}

_PUBLISHED = Artifact(
    "vision_published",
    "figure",
    call(f"{__package__}.reproduction:reproduction"),
    "CIFAR-10: published against reproduced, for both networks",
    "Accuracy without adaptation, as a mean over our seeds, beside the paper's Tables 4 and 7.",
)

Chosen = Mapping[str, tuple[Experiment, ShiftedBench]]


def artifacts(chosen: Chosen, left_out: Sequence[str], seeds: Mapping[str, Sequence[int]]) -> list[Artifact]:
    layouts = {
        key: {"experiment": key, "dataset": experiment.dataset, "models": experiment.models, "settings": bench.settings}
        for key, (experiment, bench) in chosen.items()
    }
    everything = list(layouts.values())
    labels = [(model, label(model)) for layout in everything for model in layout["models"]]
    has_control = any(role(model) == "control" for model, _ in labels)
    protocol = f"{CONTROL} {RULE}" if has_control else RULE
    by_dataset = {each.dataset: set(each.models) for each, _ in chosen.values()}
    suites = {str(each.suite): PAPER[each.suite] for each, _ in chosen.values() if each.suite}
    return [
        *([_PUBLISHED] if by_dataset.get("cifar10", set()) >= {"vgg16", "gmu3_vgg16_rescaled"} else []),
        Artifact(
            "vision_summary",
            "figure",
            call(
                "gmulab.studies.images.summary:summary",
                labels=labels,
                datasets=[each.dataset for each, _ in chosen.values()],
            ),
            "Accuracy on clean and on corrupted images",
            protocol,
        ),
        Artifact(
            "vision_robustness",
            "figure",
            call(f"{__package__}.figures:robustness", layouts=everything),
            "Accuracy under each corruption",
            protocol,
        ),
        Artifact(
            "gmu_table4",
            "table",
            call(f"{__package__}.tables:table4", layouts=everything, left_out=left_out),
            "Table 4: accuracy on clean and corrupted images",
            protocol,
        ),
        *(
            Artifact(
                f"gmu_table{number}",
                "table",
                call(f"{__package__}.tables:adaptation_table", layout=layouts.get(key), number=str(number)),
                f"Table {number}: accuracy without and with test-time adaptation",
                f"Batch-norm statistics adapt to the test batches, afresh for each corruption. {protocol}",
                planned=key in layouts,
            )
            for number, key in ADAPTATION_TABLES.items()
        ),
        Artifact(
            "gmu_table8",
            "table",
            call(
                f"{__package__}.tables:table8",
                datasets=[each.dataset for each, bench in chosen.values() if len(bench.corruptions) > 1],
            ),
            "Table 8: wins and losses across corruptions",
            "Each corruption gives one pair of means over seeds. The pairs share their networks and images, so they "
            "are not independent. The tests are one-sided, for the first model being the better, and Holm's "
            f"correction runs within each panel. {protocol}",
        ),
        Artifact(
            "vision_corruptions",
            "figure",
            call(f"{__package__}.gallery:gallery"),
            "The corruptions",
            "One image under each corruption. Where there are five severities, the rows show the first and the last.",
            inputs={each.dataset: _examples(bench) for each, bench in chosen.values() if bench.corruptions},
            without_runs=call(f"{__package__}.gallery:bundled_gallery", suites=suites),
        ),
        Artifact(
            "vision_first_layer",
            "figure",
            call(f"{__package__}.figures:first_layer"),
            "What the first layer learns, and how it responds",
            "Top: orthonormal patches that, with the constant patch, span each unit's subspace. "
            "Bottom: the normalised output of each network's first three units, on one colour scale. "
            "The first seed is shown.",
            inputs=_first_layer(chosen, seeds),
        ),
    ]


def _examples(bench: ShiftedBench) -> Task:
    name = Name("images", bench.setup.dataset, "examples")
    return Task(
        "measure",
        name,
        call(f"{__package__}.examples:examples", settings=list(bench.test_sets)),
        bench.test_sets,
    )


def _first_layer(chosen: Chosen, seeds: Mapping[str, Sequence[int]]) -> dict[str, Task]:
    """A task that inspects the trained first layers, for each experiment that has a GMU network.

    The figure draws only the first of these whose dataset is not excluded.
    """
    looks = {}
    for key, (experiment, bench) in chosen.items():
        seed = seeds[key][0]
        by_role = {role(model): model for model in reversed(experiment.models) if role(model) != "candidate"}
        if "gmu" in by_role:
            models = {model: selection(model) for model in experiment.models if model in by_role.values()}
            settings = shown_settings(bench)
            looks[experiment.dataset] = Task(
                "measure",
                Name("images", experiment.dataset, "first_layer"),
                call(f"{__package__}.first_layer:look", models=list(models.items()), settings=settings),
                {name: bench.train(name, seed) for name in models} | {name: bench.test_sets[name] for name in settings},
                cost=Cost(memory_mb=4000),
            )
    return looks
