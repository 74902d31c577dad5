"""The settings and the plan of the study `leaderboard`. docs/leaderboard.md describes each key."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import PositiveFloat, PositiveInt, field_validator

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.errors import GmulabError
from gmulab.models.catalogue import catalogue, shipped
from gmulab.models.roles import label
from gmulab.report.labels import readable
from gmulab.strict import StrictModel
from gmulab.studies.images.arm_plans import CONVOLUTION, Arm, ArmBench, ArmExperiment, labels_of
from gmulab.studies.images.bench import CONTROL, shown_settings
from gmulab.studies.study import Artifact, Catalog, Study

_FAIR = "On each dataset, every network has the same batches and training, and keeps its last epoch."


class Entrant(Arm):
    """An arm that is no `rival` gets a verdict against each that is."""

    rival: bool = False


class Margins(StrictModel):
    clean: PositiveFloat
    corrupted: PositiveFloat


class Settings(StudySettings):
    # A scale leaves an experiment or an arm out by setting it to null.
    experiments: dict[str, ArmExperiment | None]
    arms: dict[str, Entrant | None]
    margins: Margins
    timing_rounds: PositiveInt

    @field_validator("arms")
    @classmethod
    def _with_users_layers(cls, arms: dict[str, Entrant | None]) -> dict[str, Entrant | None]:
        own = [name for name in catalogue().layers if name not in shipped().layers]
        for name in own:
            arm = arms.get(name)
            if arm and arm.layer != name:
                raise ValueError(f'"{name}" is already the name of another arm. Give your layer another name')
        return arms | {name: Entrant(layer=name) for name in own if name not in arms}


def plan(settings: Settings, catalog: Catalog) -> Study:
    arms = {name: arm for name, arm in settings.arms.items() if arm}
    if CONVOLUTION not in arms:
        raise GmulabError(f'"arms" needs "{CONVOLUTION}", against which the others are timed.')
    seeds = settings.seed_list
    benches = [ArmBench(each, catalog) for each in settings.experiments.values() if each]
    measurements = [
        task
        for bench in benches
        for task in (*bench.scores(arms, seeds), *_costs(bench, arms, seeds, settings.timing_rounds))
    ]
    challengers = [name for name, arm in arms.items() if not arm.rival]
    rivals = [name for name, arm in arms.items() if arm.rival]
    # With nothing of the user's to judge, each of our own arms is set against the convolution.
    pairs = [(a, b) for a in challengers for b in rivals] or [(a, CONVOLUTION) for a in arms if a != CONVOLUTION]
    labels = labels_of(arms)
    datasets = [bench.experiment.dataset for bench in benches]
    looks = {key: task for bench in benches for key, task in _looks(bench, arms, seeds)}
    artifacts = [
        Artifact(
            "leaderboard",
            "table",
            call(f"{__package__}.table:table", labels=labels, pairs=pairs, margins=settings.margins.model_dump()),
            "First layers on clean and corrupted images",
            f"{_FAIR} {CONTROL} {_training(benches)}",
        ),
        Artifact(
            "leaderboard_summary",
            "figure",
            call("gmulab.studies.images.summary:summary", labels=labels, datasets=datasets),
            "Clean and corrupted accuracy",
            _FAIR,
        ),
        Artifact(
            "leaderboard_layers",
            "figure",
            call(f"{__package__}.responses:responses", labels=labels),
            "What each first layer sees",
            "The batch-normalised output of each layer's first three units, for one test image and the first seed. "
            "Red is above the unit's mean and blue below it, and the darkest shades are four deviations away.",
            inputs=looks,
        ),
        Artifact(
            "leaderboard_corruptions",
            "table",
            call("gmulab.studies.images.arms:scores", labels=labels),
            "Accuracy under each corruption",
            _FAIR,
        ),
    ]
    return Study("Leaderboard", measurements, artifacts, page=True, idle=not challengers)


def _first_runs(bench: ArmBench, arms: Mapping[str, Arm], seeds: Sequence[int]) -> dict[str, Task]:
    return {name: bench.train(name, arm, min(seeds)) for name, arm in arms.items() if bench.seeds(name, seeds)}


def _costs(bench: ArmBench, arms: Mapping[str, Arm], seeds: Sequence[int], rounds: int) -> Iterator[Task]:
    """Each arm is timed beside the convolution in a task of its own, so that a new arm costs only its own time."""
    convolution = bench.train(CONVOLUTION, arms[CONVOLUTION], min(seeds))
    batch = bench.experiment.training.batch_size
    for name, run in _first_runs(bench, arms, seeds).items():
        timing = call(f"{__package__}.cost:cost", batch=batch, rounds=rounds, augment=arms[name].augmenting)
        inputs = {"run": run, "convolution": convolution, "data": bench.bench.clean}
        labels: dict[str, Any] = {"dataset": bench.experiment.dataset, "model": name, "seed": min(seeds)}
        step = run.cost.cpu_seconds * batch / (bench.experiment.training.epochs * bench.bench.train_rows)
        yield Task("measure", run.name, timing, inputs, labels, Cost(1 + 3 * rounds * step, None, run.cost.memory_mb))


def _looks(bench: ArmBench, arms: Mapping[str, Arm], seeds: Sequence[int]) -> Iterator[tuple[str, Task]]:
    settings = shown_settings(bench.shifted)
    test_sets = {setting: bench.shifted.test_sets[setting] for setting in settings}
    dataset = bench.experiment.dataset
    for name, run in _first_runs(bench, arms, seeds).items():
        # A whole model need not start with one layer and its batch norm.
        if arms[name].layer:
            looking = call(
                "gmulab.studies.images.vision.first_layer:look", models=[("run", "last_epoch")], settings=settings
            )
            where = Name("images", dataset, f"{name}_first_layer")
            yield f"{name} {dataset}", Task("measure", where, looking, {"run": run, **test_sets}, cost=Cost(1))


def _training(benches: Sequence[ArmBench]) -> str:
    sentences = []
    for bench in benches:
        experiment = bench.experiment
        network = label(experiment.layers.get(CONVOLUTION, "network"))
        width = f" of width {experiment.width}" if experiment.width else ""
        epochs = experiment.training.epochs
        sentences.append(
            f"On {readable(experiment.dataset)}, a {network}{width} trains for {epochs} epoch{'s' * (epochs > 1)}."
        )
    return " ".join(sentences)
