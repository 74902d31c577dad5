"""The settings and the plan of the study `separability_spectra`."""

from pydantic import PositiveInt

from gmulab.config.settings import DatasetNames, StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.studies.study import Artifact, Catalog, Study


class Settings(StudySettings):
    """Nothing here is random, so `seeds` has no effect."""

    datasets: DatasetNames
    per_class: PositiveInt


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = [
        Task(
            "measure",
            Name("separability_spectra", name),
            call(f"{__package__}.measure:counts", per_class=settings.per_class),
            {"data": catalog.dataset(name)},
            labels={"dataset": name},
            cost=Cost(1 + settings.per_class / 100),
        )
        for name in settings.datasets
    ]
    figure = Artifact(
        "separability_figure2",
        "figure",
        call(f"{__package__}.figures:figure2", datasets=settings.datasets),
        "Figure 2: singular values per class",
        "How many singular values make up 95% and 99% of the Frobenius norm of each class's uncentred images.",
    )
    table = Artifact(
        "separability_rank_controls",
        "table",
        call(f"{__package__}.figures:controls"),
        "The rank of classes, centred and mixed",
        "How many singular values make up 95% of the norm, as the range over the classes. Much of the norm is the mean "
        "image's, which centring removes. Mixed classes are as many images, drawn from all classes.",
    )
    return Study("Separability: the rank of image classes", measurements, [figure, table])
