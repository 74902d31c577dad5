"""The settings and the plan of the study `theory`."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.seeds import derive_seed
from gmulab.strict import StrictModel
from gmulab.studies.study import Artifact, Catalog, Study


class Variation(StrictModel):
    """Figure 3."""

    dimensions: frozenset[PositiveInt] = Field(min_length=1)
    orders: frozenset[NonNegativeInt] = Field(min_length=1)
    intrinsic_dimension: PositiveInt
    pairs: int = Field(ge=2)

    @model_validator(mode="after")
    def _nested(self) -> Self:
        if not max(self.orders) < self.intrinsic_dimension <= min(self.dimensions):
            raise ValueError("intrinsic_dimension must be above every order, and no larger than any dimension")
        return self


class Sampling(StrictModel):
    """The shape of both sampling models. `spread` is the deviation of the exponential model's rates."""

    classes: int = Field(ge=2)
    d: PositiveInt
    latents: PositiveInt
    sigma: PositiveFloat
    spread: PositiveFloat

    @model_validator(mode="after")
    def _proper_subspaces(self) -> Self:
        if self.latents >= self.d:
            raise ValueError("d must be above latents, or every unit matches every input")
        return self


class Posteriors(StrictModel):
    """Propositions 1 and 2."""

    sampling: Sampling
    train_sizes: frozenset[Annotated[int, Field(ge=2)]] = Field(min_length=1)
    test_size: PositiveInt
    iterations: PositiveInt


class Settings(StudySettings):
    variation: Variation
    posteriors: Posteriors


def plan(settings: Settings, catalog: Catalog) -> Study:
    def measure(name: str, function: str, subject: StrictModel, seconds: float, seed: int) -> Task:
        options = {key: sorted(v) if isinstance(v, frozenset) else v for key, v in subject.model_dump().items()}
        measuring = call(function, **options, seed=derive_seed(name, seed))
        return Task("measure", Name("theory", name, seed=seed), measuring, labels={"seed": seed}, cost=Cost(seconds))

    fits = settings.posteriors
    fitting = fits.iterations * sum(0.005 + 2e-6 * n for n in fits.train_sizes)
    simulating = 2e-7 * settings.variation.pairs * sum(settings.variation.dimensions)
    seeds = settings.seed_list
    measurements = [
        measure("variation", f"{__package__}.variation:simulate", settings.variation, simulating, seed)
        for seed in seeds
    ]
    measurements += [
        measure("posteriors", f"{__package__}.posteriors:divergences", fits, fitting, seed) for seed in seeds
    ]
    distances = Artifact(
        "gmu_figure3",
        "figure",
        call(
            f"{__package__}.figures:figure3",
            intrinsic_dimension=settings.variation.intrinsic_dimension,
        ),
        "Figure 3: how much distances vary",
        "The coefficient of variation of the k-subspace distance between two Gaussian points; k = 0 is the Euclidean "
        "distance. Markers are simulated, and lines are the closed form.",
    )
    recovery = Artifact(
        "gmu_propositions",
        "figure",
        call(f"{__package__}.figures:propositions"),
        "Propositions 1 and 2: does one layer recover the posterior?",
        "The Kullback-Leibler (KL) divergence from each posterior to a layer that minimises the training "
        "cross-entropy. ECI is the paper's exponential, conditionally independent model, and CL-SCM its class-wise "
        "latent structural causal model. The MAP posterior takes each class's most probable latents. Panels b and c "
        "judge the same layers. Only in d, where labels are redrawn from it, is the MAP posterior the true one.",
    )
    return Study("Theory", measurements, [distances, recovery])
