"""One row of a table: a task's parameters, under the names that the GMU paper prints."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from gmulab.strict import StrictModel

Regime = Literal["G", "GS", "GM1", "GM2", "MG", "MGN"]


class Row(StrictModel):
    """`task` names the generator in `gmulab.data.synthetic`."""

    task: ClassVar[str]

    @property
    def setting(self) -> str:
        """The row's name in metrics.csv, spelt as in the published cells. Defaults are left out."""
        values = self.model_dump(exclude_defaults=True)
        return ";".join(f"{key}={f'{value:g}' if isinstance(value, float) else value}" for key, value in values.items())

    @abstractmethod
    def options(self) -> dict[str, Any]:
        """The generator's options that shape the training data."""

    def test_options(self) -> dict[str, Any]:
        """The options that shape only the test data. Rows that differ only in these share their trained models."""
        return {}


class SparseLinearRow(Row):
    task = "sparse_linear"
    C: int = Field(ge=2)
    N_total: PositiveInt
    d: int = Field(ge=2)
    sigma: NonNegativeFloat
    N_max: PositiveInt
    test: Literal["same", "ood"]

    @model_validator(mode="after")
    def _enough_supports(self) -> Self:
        supports = sum(math.comb(self.N_total, size) for size in range(1, self.N_max + 1))
        if self.N_max > self.N_total or supports < self.C:
            raise ValueError("each of the C classes needs its own set of up to N_max latents. Raise N_total")
        return self

    def options(self) -> dict[str, Any]:
        shape = {"classes": self.C, "latents": self.N_total, "d": self.d, "max_active": self.N_max}
        return {**shape, "sigma": self.sigma, "shift": self.test == "ood"}


class FourierRow(Row):
    task = "fourier"
    K: PositiveInt
    d: PositiveInt

    @model_validator(mode="after")
    def _room_for_noise(self) -> Self:
        if self.d <= 2 * self.K + 1:
            raise ValueError("d must be above 2K + 1, or every input is a Fourier series")
        return self

    def options(self) -> dict[str, Any]:
        return {"terms": self.K, "d": self.d}


class SubspaceRow(Row):
    task = "subspace_distance"
    k: PositiveInt
    d: PositiveInt

    @model_validator(mode="after")
    def _proper_subspace(self) -> Self:
        if self.d <= self.k:
            raise ValueError("d must be above k, or every distance is zero")
        return self

    def options(self) -> dict[str, Any]:
        return {"rank": self.k, "d": self.d}


class SparseNeuralRow(Row):
    task = "sparse_neural"
    N_total: PositiveInt
    C: int = Field(default=20, ge=2)
    d: int = Field(default=10, ge=2)
    h: PositiveInt = 32
    sigma: NonNegativeFloat = 0.01
    test: Literal["same", "ood"] = "ood"

    def options(self) -> dict[str, Any]:
        shape = {"classes": self.C, "latents": self.N_total, "d": self.d, "hidden": self.h}
        return {**shape, "sigma": self.sigma, "shift": self.test == "ood"}


class TreeRow(Row):
    task = "tree"
    d: int = Field(ge=2)
    branching: PositiveInt
    train: Regime
    test: Regime
    C: int = Field(default=10, ge=2)
    alpha: Literal["per_sample", "per_edge", "uniform"] = "per_sample"

    def options(self) -> dict[str, Any]:
        shape = {"classes": self.C, "d": self.d, "branching": self.branching, "train": self.train}
        return shape if self.train in ("G", "GS", "MG") else {**shape, "alpha": self.alpha}

    def test_options(self) -> dict[str, Any]:
        return {"test": self.test, "alpha": self.alpha}


class PolynomialRow(Row):
    """`setup` is the paper's name for the degree of the polynomial."""

    task = "polynomial"
    setup: PositiveInt
    C: int = Field(default=2, ge=2)
    d: int = Field(default=10, ge=2)

    def options(self) -> dict[str, Any]:
        return {"classes": self.C, "d": self.d, "degree": self.setup}


class GaussianRow(Row):
    """Gaussian classes, of which there are `N_mu`.

    `reading` picks an interpretation of the paper. With "printed", the classes share a covariance and `sigma_mu` is a
    standard deviation. With "fitted", which was chosen to match the published scores, each class has its own covariance
    and `sigma_mu` is a variance.
    """

    task = "gaussian"
    N_mu: int = Field(ge=2)
    d: int = Field(ge=2)
    sigma_mu: NonNegativeFloat
    reading: Literal["printed", "fitted"] = "printed"

    def options(self) -> dict[str, Any]:
        printed = {"classes": self.N_mu, "d": self.d, "sigma_mu": self.sigma_mu}
        fitted = {"sigma_mu": round(math.sqrt(self.sigma_mu), 6), "shared": False}
        return printed | fitted if self.reading == "fitted" else printed
