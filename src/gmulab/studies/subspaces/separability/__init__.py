"""The separability paper's theory: Figure 1, the lemmas and the illustrations. None of it needs data or training."""

from typing import Annotated

from pydantic import Field, PositiveInt, model_validator

from gmulab.config.settings import StudySettings
from gmulab.data.strict import StrictModel
from gmulab.engine.task import Cost, Task
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.planning import Sizes

_HERE = "gmulab.studies.subspaces.separability"
_ILLUSTRATIONS = {
    3: ("a principal angle", "A line and a plane, with the principal vectors that make the angle between them."),
    4: ("a random quadratic layer", "Two lines through the origin, their features, and the exact test's hyperplane."),
    9: ("XOR as a union of subspaces", "Each class of the XOR problem lies on one line through the origin."),
    10: ("an activation alone", "With no weights before it, neither activation makes these two lines separable."),
}


class Phase(StrictModel):
    """Pairs of subspaces: in each of `dimensions` at one `rank`, and of each of `ranks` in one `dimension`."""

    rank: PositiveInt
    dimensions: Sizes
    dimension: PositiveInt
    ranks: Sizes
    widths: Sizes

    def pairs(self) -> list[tuple[int, int]]:
        return sorted({(d, self.rank) for d in self.dimensions} | {(self.dimension, r) for r in self.ranks})


class Thresholds(StrictModel):
    """Below three dimensions per rank, angles get so small that the projection classifier needs millions of units."""

    rank: PositiveInt
    dimensions: Sizes
    dimensions_per_rank: int = Field(ge=3)
    ranks: Sizes
    fit_from_rank: PositiveInt

    @model_validator(mode="after")
    def _measurable(self) -> "Thresholds":
        if self.dimensions[0] < 3 * self.rank:
            raise ValueError(f"dimensions must start at three times the rank or more, which is {3 * self.rank}")
        if sum(rank >= self.fit_from_rank for rank in self.ranks) < 2:
            raise ValueError("an exponent needs at least two of the ranks to be fit_from_rank or more")
        return self


class Lemmas(StrictModel):
    samples: int = Field(ge=1000)
    degrees: Sizes
    angles: tuple[Annotated[tuple[Annotated[float, Field(gt=0, le=90)], ...], Field(min_length=1)], ...]


class Settings(StudySettings):
    """`seeds` is the number of trials."""

    phase: Phase
    thresholds: Thresholds
    lemmas: Lemmas


def plan(settings: Settings, catalog: Catalog) -> Study:
    phase, thresholds, trials = settings.phase, settings.thresholds, settings.seeds

    def measure(experiment: str, params: dict[str, object], seconds: float) -> Task:
        name, function = f"separability/{experiment}", f"{_HERE}.measure:{experiment}"
        labels = {"dataset": "subspaces", "experiment": experiment}
        params = {**params, "trials": trials}
        return Task("measure", name, function, params, labels=labels, cost=Cost(trials * seconds), pack="separability")

    measurements = [
        measure("phase", {"pairs": phase.pairs(), "widths": phase.widths}, 0.01 * len(phase.pairs())),
        measure(
            "by_rank",
            thresholds.model_dump(include={"ranks", "dimensions_per_rank", "fit_from_rank"}),
            sum(0.05 + 1.5 * (rank / 20) ** 5 for rank in thresholds.ranks),
        ),
        measure(
            "by_dimension", thresholds.model_dump(include={"dimensions", "rank"}), 0.1 * len(thresholds.dimensions)
        ),
        measure("lemmas", settings.lemmas.model_dump(), 2e-6 * settings.lemmas.samples),
    ]
    figure1 = Artifact(
        "separability_figure1",
        "figure",
        f"{_HERE}.figure1:figure1",
        "Figure 1: the width that separates two subspaces",
        "Above, the share of trials in which a random quadratic layer passes the exact test. Below, the first width "
        "that separates, as the median and range of the trials. The bound is reconstructed from the paper's proof.",
        phase.model_dump(),
    )
    lemmas = Artifact(
        "separability_lemmas",
        "table",
        f"{_HERE}.tables:lemmas",
        "Numerical checks of Lemmas B.1 to B.4",
        "The statements are reconstructed from their proofs. B.3 says that the eigenvalues of E[aa'] - I are equal, "
        "and B.4 that they lie between γ1 and γ2. The verdicts use quadrature, which sampling confirms.",
    )
    illustrations = [
        Artifact(
            f"separability_figure{n}", "figure", f"{_HERE}.illustrations:figure{n}", f"Figure {n}: {title}", caption
        )
        for n, (title, caption) in _ILLUSTRATIONS.items()
    ]
    return Study("Separability: the exact test", measurements, [figure1, lemmas, *illustrations])
