"""The settings and the plan of the study `separability_probes`."""

from collections.abc import Iterator, Sequence
from itertools import product

from pydantic import Field, PositiveInt, model_validator

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call, hook
from gmulab.engine.task import Cost, Labels, Name, Task
from gmulab.models.catalogue import specification as specification
from gmulab.seeds import derive_seed
from gmulab.strict import StrictModel
from gmulab.studies import runs
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.planning import Activations, Ridges, Sizes, Union, probe_cost
from gmulab.training.settings import Training

_STUDY = "separability_probes"
_SYMBOLS = "There are K subspaces of rank r in d dimensions."


class Probes(StrictModel):
    union: Union
    activations: Activations
    widths: Sizes
    # If these ridge penalties are given, a second probe is fitted with the one that does best on the validation split.
    ridges: Ridges | None = None
    reach: float | None = Field(None, gt=0, le=1)
    until_separated: bool = False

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
    five = settings.figure7
    measurements = [
        *(_probes("figure5", sweeps, settings.seed_list) if sweeps else ()),
        *(_during_training(settings.figure6, settings.seed_list) if settings.figure6 else ()),
        *(_probes("figure7", five, settings.seed_list) if five else ()),
    ]
    artifacts = [
        Artifact(
            "separability_figure5",
            "figure",
            call(
                f"{__package__}.figures:figure5",
                base=sweeps.union.coordinates if sweeps else {},
                widths=sweeps.widths if sweeps else (),
            ),
            "Figure 5: width against rank and number of classes",
            f"Training accuracy of a converged linear probe on random features of a union of subspaces. {_SYMBOLS}",
        ),
        Artifact(
            "separability_figure6",
            "figure",
            call(f"{__package__}.figures:figure6"),
            "Figure 6: separability during training",
            "Training accuracy of a converged linear probe on each hidden layer of an MLP. Stars mark initialisation. "
            "The loss is drawn without its interval.",
        ),
        Artifact(
            "separability_figure7",
            "figure",
            call(f"{__package__}.figures:figure7", widths=five.widths if five else ()),
            "Figure 7: five activations",
            "A converged linear probe on random features, scored on its training points and on fresh ones. "
            f"The tuned probe adds a ridge penalty, chosen on validation points. {_SYMBOLS}",
        ),
    ]
    return Study("Separability: probes on synthetic data", measurements, artifacts)


def _probes(experiment: str, probes: Probes, seeds: Sequence[int]) -> Iterator[Task]:
    widths = probes.widths
    ridges = probes.ridges or ()
    for union, seed, activation in product(probes.unions(), seeds, probes.activations):
        sweep = call(
            f"{__package__}.sweep:sweep_widths",
            activation=activation,
            widths=widths,
            seed=seed,
            coordinates=union.coordinates,
            ridges=ridges,
            reach=probes.reach,
            until_separated=probes.until_separated,
        )
        yield Task(
            "measure",
            Name(_STUDY, union.name, activation, seed),
            sweep,
            {"data": union.data(seed)},
            {"dataset": "subspaces", "experiment": experiment, "model": activation, "seed": seed},
            probe_cost(union.rows, union.classes, widths, 1 + len(ridges)),
        )


def _during_training(during: During, seeds: Sequence[int]) -> Iterator[Task]:
    union = during.union
    width = during.width
    hooks = {"observe": hook(f"{__package__}.during:probe_layers")}
    # Probing costs about as much as ten further passes through the network.
    workload = runs.Workload(union.rows, 4 * union.dimension, 10 * width * (union.dimension + width))
    for activation, seed in product(("relu", "quadratic"), seeds):
        model = runs.network(f"gaussian_{activation}_mlp", width)
        data = union.data(seed)
        name = Name(_STUDY, union.name, f"{activation}_mlp", seed)
        run_seed = derive_seed("figure6", seed)
        run = runs.train(name, data, model, during.training, run_seed, workload, hooks=hooks)
        labels: Labels = {"dataset": "subspaces", "experiment": "figure6", "model": activation, "seed": seed}
        yield Task(
            "measure",
            name,
            call(f"{__package__}.during:probe_curves", seed=run_seed),
            {"run": run, "data": data},
            labels,
            Cost(1),
        )
