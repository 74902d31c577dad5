"""Are the classes of real images of low rank? The separability paper's Figure 2."""

from pydantic import PositiveInt

from gmulab.config.settings import DatasetNames, StudySettings
from gmulab.engine.task import Cost, Task
from gmulab.studies.study import Artifact, Catalog, Study


class Settings(StudySettings):
    """Nothing here is random, so `seeds` has no effect."""

    datasets: DatasetNames
    per_class: PositiveInt


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = [
        Task(
            "measure",
            f"separability_spectra/{name}",
            "gmulab.studies.subspaces.separability_spectra.measure:counts",
            {"per_class": settings.per_class},
            {"data": catalog.dataset(name)},
            labels={"dataset": name},
            cost=Cost(1 + settings.per_class / 200),
            pack="separability_spectra",
        )
        for name in settings.datasets
    ]
    figure = Artifact(
        "separability_figure2",
        "figure",
        "gmulab.studies.subspaces.separability_spectra.figures:figure2",
        "Figure 2: singular values per class",
        "How many singular values make up 95% and 99% of the Frobenius norm of each class's uncentred images.",
        {"datasets": settings.datasets},
    )
    return Study("Separability: the rank of image classes", measurements, [figure])
