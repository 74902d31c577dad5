"""Linear probes on real images and on their MCR² features: the separability paper's Figure 8."""

import math
from collections.abc import Iterator

from pydantic import PositiveFloat, PositiveInt

from gmulab.config.datasets.images import ImageSource
from gmulab.config.settings import DatasetName, DatasetNames, StudySettings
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
    pack_name,
    probe_cost,
    probe_task,
    sample,
    training_pack,
)
from gmulab.training.settings import Training

_STUDY = "separability_images"
_HERE = f"gmulab.studies.subspaces.{_STUDY}"


class Encoder(StrictModel):
    """The MCR² network. `rank` is that of the subspaces which are fitted to its classes."""

    dataset: DatasetName
    classes: PositiveInt = 10
    width: PositiveInt
    features: PositiveInt
    rank: PositiveInt
    epsilon_squared: PositiveFloat
    training: Training


class Settings(StudySettings):
    mcr2: Encoder | None
    datasets: DatasetNames
    per_class: PositiveInt
    activations: Activations
    widths: Sizes
    ridges: Ridges


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = [
        task for name in settings.datasets for task in _probes(settings, "raw", name, catalog.dataset(name))
    ]
    if encoder := settings.mcr2:
        features, geometry = _encode(encoder, catalog)
        measurements += [geometry, *_probes(settings, "mcr2", encoder.dataset, features)]
    figure = Artifact(
        "separability_figure8",
        "figure",
        f"{_HERE}.figures:figure8",
        "Figure 8: random features of real images",
        "The first two rows score the paper's probe, which has no penalty and is trained to convergence. "
        "In the third, a ridge penalty is chosen on validation images.",
        {"encoded": encoder.dataset if encoder else None, "datasets": settings.datasets},
    )
    return Study("Separability: probes on images", measurements, [figure])


def _encode(encoder: Encoder, catalog: Catalog) -> tuple[Task, Task]:
    """The dataset of features from one trained network, and the check of their geometry."""
    name, data = f"{_STUDY}/mcr2/{encoder.dataset}", catalog.dataset(encoder.dataset)
    images = catalog.source(encoder.dataset, ImageSource)  # type: ignore[type-abstract]
    workload = runs.Workload(
        images.rows[0], math.prod(images.shape), 133 * encoder.width**2 * math.prod(images.shape[1:])
    )
    model = specification("mcr2_resnet18", width=encoder.width, features=encoder.features)
    hooks = {
        "loss": hook(
            "gmulab.separability.mcr2:mcr2_loss", epsilon_squared=encoder.epsilon_squared, classes=encoder.classes
        ),
        "augment": hook(f"{_HERE}.encoder:crop_and_flip", padding=8),
    }
    pack = training_pack(name, workload.cost(3 * encoder.training.epochs, encoder.training.batch_size).cpu_seconds)
    run = runs.train(name, data, model, encoder.training, derive_seed("mcr2"), workload, hooks=hooks, pack=pack)
    inputs, cost = {"run": run, "data": data}, workload.cost(1.2, 100)
    # Encoding follows training in the same job, which holds the GPU.
    features = Task("train", f"{name}/features", f"{_HERE}.encoder:encode", inputs=inputs, cost=cost, pack=pack)
    geometry = Task(
        "measure",
        f"{name}/geometry",
        f"{_HERE}.encoder:geometry",
        encoder.model_dump(include={"rank", "epsilon_squared"}),
        {**inputs, "features": features},
        labels={"dataset": encoder.dataset, "experiment": "geometry"},
        cost=Cost(images.rows[0] / 50, memory_mb=6000),
        pack=_STUDY,
    )
    return features, geometry


def _probes(settings: Settings, experiment: str, dataset: str, source: Task) -> Iterator[Task]:
    # Classes that are only partly separable take the probe several times as long as synthetic ones.
    cost = probe_cost(10 * settings.per_class, 10, settings.widths, fits=2 + len(settings.ridges))
    for seed in range(settings.seeds):
        for activation in settings.activations:
            group = f"{experiment}/{dataset}/{activation}"
            yield probe_task(
                f"{_STUDY}/{group}/seed{seed}",
                sample(source, settings.per_class, seed),
                {"dataset": dataset, "experiment": experiment, "model": activation, "seed": seed},
                cost,
                pack_name(_STUDY, group, settings.seeds * cost.cpu_seconds),
                {"inputs": experiment},
                activation=activation,
                widths=settings.widths,
                seed=seed,
                ridges=settings.ridges,
            )
