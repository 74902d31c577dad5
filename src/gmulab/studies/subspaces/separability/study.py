"""The settings and the plan of the study `separability`."""

from typing import Annotated

from pydantic import Field, PositiveInt, model_validator

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import Call, call
from gmulab.engine.task import Cost, Name, Task
from gmulab.strict import StrictModel
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.subspaces.planning import Sizes

Angles = Annotated[tuple[Annotated[float, Field(gt=0, le=90)], ...], Field(min_length=1)]
_ILLUSTRATIONS = {
    3: (
        f"{__package__}.illustrations:figure3",
        "a principal angle",
        "A line and a plane, with the principal vectors that make the angle between them.",
    ),
    4: (
        f"{__package__}.illustrations:figure4",
        "a random quadratic layer",
        "Two lines through the origin, their features, and the exact test's hyperplane.",
    ),
    9: (
        f"{__package__}.illustrations:figure9",
        "XOR as a union of subspaces",
        "Each class of the XOR problem lies on one line through the origin.",
    ),
    10: (
        f"{__package__}.illustrations:figure10",
        "an activation alone",
        "With no weights before it, neither activation makes these two lines separable.",
    ),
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
    """The sweeps, over dimension and over rank, of the first width that separates two subspaces.

    The dimension must be at least three times the rank. Below that, the angles between the subspaces get so small that
    the projection classifier needs millions of units.
    """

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


class Guarantees(StrictModel):
    """Pairs at chosen `angles`, pairs of unequal `ranks`, and unions of several `classes` of one `rank`."""

    angles: tuple[Angles, ...]
    ranks: tuple[tuple[PositiveInt, PositiveInt], ...]
    classes: tuple[Annotated[int, Field(ge=2)], ...]
    rank: PositiveInt


class Lemmas(StrictModel):
    samples: int = Field(ge=1000)
    degrees: Sizes
    angles: tuple[Angles, ...]


class Settings(StudySettings):
    """Each seed is a trial."""

    phase: Phase
    thresholds: Thresholds
    lemmas: Lemmas
    guarantees: Guarantees | None = None


def plan(settings: Settings, catalog: Catalog) -> Study:
    pairs = settings.phase.pairs()
    thresholds = settings.thresholds
    trials = settings.seeds

    def measure(experiment: str, measuring: Call, seconds: float) -> Task:
        labels = {"dataset": "subspaces", "experiment": experiment}
        cost = Cost(len(settings.seed_list) * seconds)
        return Task("measure", Name("separability", experiment), measuring, labels=labels, cost=cost)

    measurements = [
        measure(
            "phase",
            call(f"{__package__}.measure:phase", pairs=pairs, widths=settings.phase.widths, trials=trials),
            0.01 * len(pairs),
        ),
        measure(
            "by_rank",
            call(
                f"{__package__}.measure:by_rank",
                **thresholds.model_dump(include={"ranks", "dimensions_per_rank", "fit_from_rank"}),
                trials=trials,
            ),
            sum(0.05 + 1.5 * (rank / 20) ** 5 for rank in thresholds.ranks),
        ),
        measure(
            "by_dimension",
            call(
                f"{__package__}.measure:by_dimension",
                dimensions=thresholds.dimensions,
                rank=thresholds.rank,
                trials=trials,
            ),
            0.1 * len(thresholds.dimensions),
        ),
        measure(
            "lemmas",
            call(f"{__package__}.measure:lemmas", **settings.lemmas.model_dump(), trials=trials),
            2e-6 * settings.lemmas.samples,
        ),
    ]
    more = settings.guarantees
    if more:
        measurements += [
            # The bound, and so the work, grows as the inverse square of the smallest angle.
            *(
                measure(
                    "angles",
                    call(f"{__package__}.guarantees:at_angles", angles=each, trials=trials),
                    0.5 / min(each) ** 2,
                )
                for each in more.angles
            ),
            measure(
                "ranks",
                call(f"{__package__}.guarantees:unequal_ranks", ranks=more.ranks, trials=trials),
                0.02 * len(more.ranks),
            ),
            measure(
                "classes",
                call(f"{__package__}.guarantees:many_classes", classes=more.classes, rank=more.rank, trials=trials),
                0.2,
            ),
        ]
    guarantees = Artifact(
        "separability_guarantees",
        "table",
        call(f"{__package__}.tables:guarantee_table"),
        "Unequal angles, unequal ranks and more classes",
        "Theorem 3.1 promises that at its width the proof's classifier succeeds in 95% of trials. Lemmas B.5 and B.6 "
        "hold where their ratios, of what is sampled to what they allow, are below 1. All four bounds are "
        "reconstructed from the proofs.",
    )
    widths = Artifact(
        "separability_figure1",
        "figure",
        call(f"{__package__}.phase_diagram:figure1", **settings.phase.model_dump()),
        "Figure 1: the width that separates two subspaces",
        "Above, the share of trials in which a random quadratic layer passes the exact test. Below, the first width "
        "that separates, as the median and range of the trials. The bound is reconstructed from the paper's proof.",
    )
    checks = Artifact(
        "separability_lemmas",
        "table",
        call(f"{__package__}.tables:lemma_table"),
        "Numerical checks of Lemmas B.1 to B.4",
        "The statements are reconstructed from their proofs. B.3 says that the eigenvalues of E[aa'] - I are equal, "
        "and B.4 that they lie between γ1 and γ2. The verdicts use quadrature, which sampling confirms.",
    )
    proof = Artifact(
        "separability_proof",
        "figure",
        call(f"{__package__}.proof:proof_figure"),
        "Where the proof depends on the angles",
        "Each row is a pair of subspaces with those principal angles. Above are the exact eigenvalues of the matrix "
        "that Lemma B.3 takes for a multiple of the identity. The lemmas and the width are reconstructed from the "
        "proofs.",
    )
    illustrations = [
        Artifact(f"separability_figure{n}", "figure", call(draw), f"Figure {n}: {title}", caption)
        for n, (draw, title, caption) in _ILLUSTRATIONS.items()
    ]
    return Study("Separability: the exact test", measurements, [widths, proof, checks, guarantees, *illustrations])
