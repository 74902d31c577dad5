"""The splits of a comparison, each with the tasks that fit and test every model on it."""

from dataclasses import dataclass, replace
from pathlib import Path

from gmulab.compare.heads import HEADS, HeadBench
from gmulab.compare.lineup import CLASSICAL, chosen_models
from gmulab.compare.settings import Settings
from gmulab.compare.tables import BALANCED, CALIBRATION, REFIT, TableBench, needs_inner_split, selection_of
from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.datasets.tables import TableSource
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.errors import GmulabError
from gmulab.models.roles import role
from gmulab.studies.images.bench import CLEAN, ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Catalog
from gmulab.studies.tables.recipe import Boosting, epochs_text, training_rows, with_epochs
from gmulab.training.settings import Training

IMAGE_MODELS = ("cnn", "gmu_cnn", "normalized_cnn", "gain_control_cnn")
FEWEST_STEPS = 200
SMALLEST_BATCH = 16


@dataclass(frozen=True)
class Round:
    """The tasks of one split.

    `data` makes the split, and `fitted` has the task that fits each model, simplest first. `test_sets` maps each
    setting, such as a corruption, to the task that makes its test set and the cost of testing a model on that set.
    """

    data: Task
    fitted: dict[str, Task]
    test_sets: dict[str, tuple[Task, Cost]]
    # A head is tested on its backbone's features, and so only on the clean images.
    features: Task | None = None

    def tests_of(self, model: str) -> dict[str, tuple[Task, Cost]]:
        return {CLEAN: (self.features, Cost(0.1, 0.1))} if self.features and model in HEADS else self.test_sets

    def outputs(self, model: str, setting: str, is_shown: bool = False) -> Task:
        """The task that stores the outputs of `model` on the test set of `setting`.

        With `is_shown`, the command reports the score in its progress lines as soon as the task finishes.
        """
        run = self.fitted[model]
        data, cost = self.tests_of(model)[setting]
        applying = call("gmulab.compare.held_out:held_out_outputs", selection=selection_of(run))
        if run.cost.gpu_seconds is None:
            cost = replace(cost, gpu_seconds=None)
        labels = {"tested": model} if is_shown else {}
        return Task("evaluate", run.name, applying, {"run": run, "data": data}, labels, cost)


@dataclass(frozen=True)
class Experiment:
    """All the rounds of a comparison, and the `pairs` of models to test against each other.

    `rounds` is keyed by seed, and the round under None fits the final models on all of the data. The `inner` round, if
    there is one, splits the first round's training rows again, to get held-out outputs that can calibrate the first
    round. `method` describes the training for the report.
    """

    rounds: dict[int | None, Round]
    inner: Round | None
    pairs: list[tuple[str, str]]
    method: str
    in_time_order: bool = False


def _adapted(training: Training, epochs: int | None, rows: int, metric: str) -> Training:
    """`training`, adapted to this comparison.

    `epochs`, if given, replaces its length. Batches shrink if training on so few `rows` would otherwise take under
    FEWEST_STEPS steps. Class weights stay on only if `metric` counts every class equally.
    """
    training = with_epochs(training, epochs) if epochs else training
    batch = min(training.batch_size, max(SMALLEST_BATCH, rows * training.epochs // FEWEST_STEPS))
    return training.model_copy(
        update={"batch_size": batch, "class_weights": training.class_weights and metric in BALANCED}
    )


def _method(width: int | None, training: Training, stops_early: bool = False) -> str:
    length = f"{'up to ' * stops_early}{epochs_text(training)} in batches of {training.batch_size}"
    rule = (
        "Each network and XGBoost found its best length on validation rows, and was then trained again with them."
        if stops_early
        else "Baselines keep their last epoch, and other networks the one with the lowest training loss."
    )
    return f"Networks{f' of width {width}' if width else ''} were trained for {length}. {rule}"


def on_table(settings: Settings, table: TableSource, metric: str) -> Experiment:
    training = _adapted(settings.tables.training, settings.epochs, training_rows(table), metric)
    steps = None if settings.epochs else settings.tables.max_steps
    usual = ["linear", *settings.tables.all_models]
    models = chosen_models(settings.models, usual, "tables")
    networks = tuple(model for model in models if model not in CLASSICAL)
    boosting = (settings.tables.xgboost or Boosting()) if "xgboost" in models else None
    changes = {"training": training, "max_steps": steps, "models": networks, "xgboost": boosting}
    recipe = settings.tables.model_copy(update=changes)
    seeds = settings.seed_list
    bench = TableBench(settings.dataset, table, recipe, metric, seeds, linear="linear" in models)
    testing = recipe.workloads(table).test.cost(1, 100)

    def round_of(seed: int | None, inner: bool = False) -> Round:
        data, fitted = bench.fit(seed, inner=inner)
        return Round(data, fitted, {"": (data, testing)})

    rounds = {seed: round_of(seed) for seed in (*seeds, None)}
    inner = round_of(seeds[0], inner=True) if table.classes and needs_inner_split(seeds, bench.in_time_order) else None
    rivals = [*recipe.baselines, *["linear"] * bench.linear]
    pairs = [(model, rival) for model in recipe.challengers for rival in rivals]
    tuning = "The linear model's penalty was chosen on validation rows, and nothing else was tuned."
    method = f"{_method(recipe.width, bench.training, bench.stops_early)} {tuning}"
    return Experiment(rounds, inner, pairs, method, bench.in_time_order)


def on_images(settings: Settings, folder: ImageFolder, metric: str) -> Experiment:
    images = settings.images
    name = settings.dataset
    seeds = settings.seed_list
    training = _adapted(images.training, settings.epochs, folder.rows[0], metric)
    suite = images.suite or ("mnist" if folder.shape[0] == 1 else "cifar")
    setup = Shifted(dataset=name, width=images.width, training=training, suite=suite, corruptions=images.corruptions)
    models = chosen_models(settings.models, [*IMAGE_MODELS, *HEADS], "images")
    networks = [model for model in models if model not in HEADS]
    heads = [model for model in models if model in HEADS and images.backbone]
    if not networks and not heads:
        raise GmulabError("the chosen models need a backbone, and there is none. Name one with --backbone.")
    # This computes and caches the folder's checksum, so that the copies of `folder` below need not each compute it.
    folder.task(name)
    head_training = _adapted(settings.tables.training, None, folder.rows[0], metric)
    head_bench = HeadBench(name, folder, images.backbone, head_training) if heads and images.backbone else None

    def round_of(seed: int | None, inner: bool = False) -> Round:
        split_seed = 0 if folder.comes_split and seed is not None else seed
        source = folder.model_copy(update={"split_seed": split_seed, "inner": inner})
        bench = ShiftedBench(setup, Catalog({name: source}))
        fitted = {model: bench.train(model, seed or 0) for model in networks}
        sets = {CLEAN: bench.clean} if inner else bench.test_sets
        tests = {
            key: (data, bench.score(fitted[networks[0]], data, key).cost) for key, data in sets.items() if networks
        }
        features = None
        if head_bench:
            features = head_bench.split(bench.data, seed or 0)
            fitted |= {model: head_bench.fit(Name("images", name, model, seed or 0), features) for model in heads}
        if inner or seed is None:
            place = CALIBRATION if inner else REFIT
            fitted = {model: replace(run, name=Name(place, name, model, 0)) for model, run in fitted.items()}
        return Round(bench.data, fitted, tests, features)

    rounds = {seed: round_of(seed) for seed in (*seeds, None)}
    inner = round_of(seeds[0], inner=True) if needs_inner_split(seeds, folder.comes_split) else None
    # A GMU helps only if nothing without GMUs could take its place. A user's own model is tested as a GMU is.
    fitted = [*networks, *heads]
    rivals = [model for model in fitted if role(model) in ("baseline", "control") or model == "gain_control_cnn"]
    pairs = [(model, rival) for model in fitted if model not in rivals for rival in rivals]
    methods = [f"{_method(images.width, training)} No network was tuned."] if networks else []
    if heads:
        methods.append(
            f"The heads classify the frozen features of {Path(str(images.backbone)).name}, at its own resolution. "
            "On validation images, the linear head chose its penalty, and the GMU head its length of training."
        )
    return Experiment(rounds, inner, pairs, " ".join(methods))
