"""The settings and the plan of the study `separability_images`."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from gmulab.config.datasets.images import ImageSource
from gmulab.config.settings import DatasetName, DatasetNames, StudySettings
from gmulab.engine.calls import call, hook
from gmulab.engine.task import Cost, Name, Task
from gmulab.models.catalogue import specification as specification
from gmulab.seeds import derive_seed
from gmulab.strict import StrictModel
from gmulab.studies import runs
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.planning import Activations, Ridges, Sizes, probe_cost, sampled
from gmulab.training.settings import Training

_STUDY = "separability_images"
# How many times slower a probe is on each kind of input, used only to estimate costs. At any width, a few MCR² features
# lie among those of the wrong class, which makes a probe converge slowly.
_SLOWER = {"raw": 1, "mcr2": 20}


class Encoder(StrictModel):
    """The network that is trained for maximal coding rate reduction (MCR²).

    `rank` is the rank of the subspace that is fitted to each class. If `widths` is set, the probes on this network's
    features use it in place of the study's `widths`.
    """

    dataset: DatasetName
    model: Literal["mcr2_resnet18", "mcr2_cnn"] = "mcr2_resnet18"
    augment: bool = True
    classes: PositiveInt = 10
    width: PositiveInt
    features: PositiveInt
    rank: PositiveInt
    epsilon_squared: PositiveFloat
    training: Training
    widths: Sizes | None = None


class Settings(StudySettings):
    mcr2: Encoder | None
    datasets: DatasetNames
    per_class: PositiveInt
    activations: Activations
    widths: Sizes
    ridges: Ridges
    tuned_up_to: PositiveInt | None = None

    @model_validator(mode="after")
    def _tunes_at_some_width(self) -> Self:
        first = max(widths[0] for widths in (self.widths, self.mcr2 and self.mcr2.widths) if widths)
        if self.tuned_up_to and self.tuned_up_to < first:
            raise ValueError(f'"tuned_up_to" must be at least the first of the widths, {first}')
        return self


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = [
        task for name in settings.datasets for task in _probes(settings, "raw", name, catalog.dataset(name))
    ]
    encoder = settings.mcr2
    if encoder:
        features, check = _encode(encoder, catalog)
        own = settings.model_copy(update={"widths": encoder.widths or settings.widths})
        measurements += [check, *_probes(own, "mcr2", encoder.dataset, features)]
    figure = Artifact(
        "separability_figure8",
        "figure",
        call(
            f"{__package__}.figures:figure8",
            encoded=encoder.dataset if encoder else None,
            datasets=settings.datasets,
        ),
        "Figure 8: random features of real images",
        "The first two rows score the paper's probe, which has no penalty and is trained to convergence. "
        "In the third, a ridge penalty is chosen on validation images. Column (a) is the paper's Figure 8a, on the "
        "features of a network trained for maximal coding rate reduction (MCR²). The others are its Figure 8b.",
    )
    return Study("Separability: probes on images", measurements, [figure])


def _encode(encoder: Encoder, catalog: Catalog) -> tuple[Task, Task]:
    """The dataset of features from one trained network, and the check of their geometry."""
    name = Name(_STUDY, encoder.dataset, "mcr2", 0)
    data = catalog.dataset(encoder.dataset)
    images = catalog.source(encoder.dataset, ImageSource)  # type: ignore[type-abstract]
    work = {"mcr2_resnet18": 133, "mcr2_cnn": 12}[encoder.model] * encoder.width**2 * math.prod(images.shape[1:])
    workload = runs.Workload(images.rows[0], math.prod(images.shape), work)
    model = runs.network(encoder.model, encoder.width, features=encoder.features)
    hooks = {
        "loss": hook(
            "gmulab.separability.mcr2:mcr2_loss", epsilon_squared=encoder.epsilon_squared, classes=encoder.classes
        )
    }
    hooks |= {"augment": hook(f"{__package__}.encoder:crop_and_flip", padding=8)} if encoder.augment else {}
    run = runs.train(name, data, model, encoder.training, derive_seed("mcr2"), workload, hooks=hooks)
    inputs = {"run": run, "data": data}
    # Encoding trains nothing, but it uses the rule "train" because that rule gets a GPU on a cluster.
    features = Task(
        "train",
        name._replace(model="mcr2_features"),
        call(f"{__package__}.encoder:encode"),
        inputs,
        cost=workload.cost(1.2, 100),
    )
    check = Task(
        "measure",
        name,
        call(
            f"{__package__}.encoder:geometry",
            rank=encoder.rank,
            epsilon_squared=encoder.epsilon_squared,
        ),
        {**inputs, "features": features},
        labels={"dataset": encoder.dataset, "experiment": "geometry"},
        cost=Cost(images.rows[0] / 50, memory_mb=6000),
    )
    return features, check


def _probes(settings: Settings, experiment: str, dataset: str, source: Task) -> Iterator[Task]:
    tuned = tuple(width for width in settings.widths if width <= (settings.tuned_up_to or width))
    parts = [part for part in ((tuned, settings.ridges), (settings.widths[len(tuned) :], ())) if part[0]]
    where = {"inputs": experiment}
    for seed, activation, (widths, ridges) in product(settings.seed_list, settings.activations, parts):
        yield Task(
            "measure",
            Name(_STUDY, dataset, f"{experiment}_{activation}", seed),
            call(
                "gmulab.studies.subspaces.probing:probe_widths",
                activation=activation,
                widths=widths,
                seed=seed,
                ridges=ridges,
                coordinates=where,
            ),
            {"data": sampled(source, settings.per_class, seed)},
            {"dataset": dataset, "experiment": experiment, "model": activation, "seed": seed},
            # Classes that are only partly separable take the probe several times as long as synthetic ones.
            probe_cost(10 * settings.per_class, 10, widths, fits=(2 + len(ridges)) * _SLOWER[experiment]),
        )
