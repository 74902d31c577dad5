"""Linear probes on unions of subspaces: the separability paper's Figures 5, 6 and 7."""

from collections.abc import Iterator

from pydantic import PositiveInt, model_validator

from gmulab.config.settings import StudySettings
from gmulab.data.strict import StrictModel
from gmulab.engine.references import hook
from gmulab.engine.task import Cost, Task
from gmulab.models import specification
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.planning import (
    Activations,
    Ridges,
    Sizes,
    Union,
    pack_name,
    probe_cost,
    probe_task,
    training_pack,
)
from gmulab.training.settings import Training

_STUDY = "separability_probes"
_HERE = f"gmulab.studies.subspaces.{_STUDY}"


class Probes(StrictModel):
    union: Union
    activations: Activations
    widths: Sizes
    # With these, a second probe is tuned for test accuracy.
    ridges: Ridges | None = None

    def unions(self) -> list[Union]:
        return [self.union]


class Sweeps(Probes):
    ranks: Sizes
    classes: Sizes

    def unions(self) -> list[Union]:
        return self.union.varied(rank=self.ranks, classes=self.classes)

    @model_validator(mode="after")
    def _all_possible(self) -> "Sweeps":
        self.unions()
        return self


class During(StrictModel):
    union: Union
    width: PositiveInt
    training: Training


class Settings(StudySettings):
    figure5: Sweeps | None
    figure6: During | None
    figure7: Probes | None


def plan(settings: Settings, catalog: Catalog) -> Study:
    sweeps = settings.figure5
    measurements = [
        *(_probes("figure5", sweeps, settings.seeds) if sweeps else ()),
        *(_during_training(settings.figure6, settings.seeds) if settings.figure6 else ()),
        *(_probes("figure7", settings.figure7, settings.seeds) if settings.figure7 else ()),
    ]
    artifacts = [
        Artifact(
            "separability_figure5",
            "figure",
            f"{_HERE}.figures:figure5",
            "Figure 5: width against rank and number of classes",
            "Training accuracy of a converged linear probe on random features of a union of subspaces.",
            {"base": sweeps.union.coordinates} if sweeps else {"base": {}},
        ),
        Artifact(
            "separability_figure6",
            "figure",
            f"{_HERE}.figures:figure6",
            "Figure 6: separability during training",
            "Training accuracy of a converged linear probe on each hidden layer of an MLP. Stars mark initialisation.",
        ),
        Artifact(
            "separability_figure7",
            "figure",
            f"{_HERE}.figures:figure7",
            "Figure 7: five activations",
            "A converged linear probe on random features, scored on its training points and on fresh ones. "
            "The tuned probe adds a ridge penalty, chosen on validation points.",
        ),
    ]
    return Study("Separability: probes on synthetic data", measurements, artifacts)


def _probes(experiment: str, probes: Probes, seeds: int) -> Iterator[Task]:
    for union in probes.unions():
        cost = probe_cost(union.rows, union.classes, probes.widths, 1 + len(probes.ridges or ()))
        for seed in range(seeds):
            for activation in probes.activations:
                group = f"{union.name}/{activation}"
                yield probe_task(
                    f"{_STUDY}/{group}/seed{seed}",
                    union.data(seed),
                    {"dataset": "subspaces", "experiment": experiment, "model": activation, "seed": seed},
                    cost,
                    pack_name(_STUDY, group, seeds * cost.cpu_seconds),
                    union.coordinates,
                    activation=activation,
                    widths=probes.widths,
                    seed=seed,
                    ridges=probes.ridges or (),
                )


def _during_training(during: During, seeds: int) -> Iterator[Task]:
    union, width = during.union, during.width
    # Probing costs about as much as ten further passes through the network.
    workload = runs.Workload(union.rows, 4 * union.dimension, 10 * width * (union.dimension + width))
    pack = training_pack(f"{_STUDY}/figure6", seeds * union.rows * during.training.epochs / 10_000)
    for activation in ("relu", "quadratic"):
        model = specification(f"gaussian_{activation}_mlp", width=width)
        for seed in range(seeds):
            name, data = f"{_STUDY}/{activation}_mlp/seed{seed}", union.data(seed)
            hooks = {"observe": hook(f"{_HERE}.during:probe_layers")}
            run_seed = derive_seed("figure6", seed)
            run = runs.train(name, data, model, during.training, run_seed, workload, hooks=hooks, pack=pack)
            yield Task(
                "measure",
                name,
                f"{_HERE}.during:probe_curves",
                {"seed": run_seed},
                {"run": run, "data": data},
                labels={"dataset": "subspaces", "experiment": "figure6", "model": activation, "seed": seed},
                cost=Cost(1),
                pack=_STUDY,
            )
