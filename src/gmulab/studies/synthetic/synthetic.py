"""The synthetic experiments of the GMU paper's appendix: Tables 10 to 12 and Figures 4 to 7."""

from typing import Any, Literal

from pydantic import PositiveFloat

from gmulab.config.settings import StudySettings
from gmulab.studies.study import Catalog, Study
from gmulab.studies.synthetic.artifacts import comparisons, figure, table
from gmulab.studies.synthetic.experiment import Experiment, Sweep
from gmulab.studies.synthetic.planning import Planner
from gmulab.studies.synthetic.rows import (
    FourierRow,
    GaussianRow,
    PolynomialRow,
    SparseNeuralRow,
    SubspaceRow,
    TreeRow,
)

Name = Literal[
    "tree",
    "polynomial",
    "gaussian",
    "fourier",
    "subspace_distance",
    "sparse_neural",
    "polynomial_scaling",
    "gaussian_scaling",
]
_SCALING = "Baselines are dashed. The grey steps are the Pareto front of the mean accuracies."


class Settings(StudySettings):
    experiments: tuple[Name, ...]
    pack_seconds: PositiveFloat
    tree: Experiment[TreeRow]
    polynomial: Experiment[PolynomialRow]
    gaussian: Experiment[GaussianRow]
    fourier: Sweep[FourierRow]
    subspace_distance: Sweep[SubspaceRow]
    sparse_neural: Sweep[SparseNeuralRow]
    polynomial_scaling: Sweep[PolynomialRow]
    gaussian_scaling: Sweep[GaussianRow]


def plan(settings: Settings, catalog: Catalog) -> Study:
    def chosen(*names: Name) -> dict[str, Experiment[Any]]:
        return {name: getattr(settings, name) for name in names}

    planner = Planner("synthetic", settings.seeds, settings.pack_seconds)
    measurements = [task for named in chosen(*settings.experiments).items() for task in planner.measurements(*named)]
    trees = (
        "Inputs are standardised one by one. α is one Gaussian draw per sample. The marked rows, which the paired "
        "tests leave out, draw it for each edge: Gaussian as the paper prints it, or uniform from 0 to 1 or 4."
    )
    artifacts = [
        table(10, "tree-structured classes", trees, "tree", settings.tree),
        table(11, "polynomial boundaries", "The setup is the degree.", "polynomial", settings.polynomial),
        table(12, "conditional Gaussians", "N_mu is the number of classes.", "gaussian", settings.gaussian),
        figure(
            4,
            "one unit against networks",
            "Parameter counts are in brackets. GMU-k has k rows, and GMU-kD has one row and its powers up to k.",
            "single_units",
            **chosen("fourier", "subspace_distance"),
        ),
        figure(5, "sparse neural structure under shift", _SCALING, "scaling", **chosen("sparse_neural")),
        figure(6, "scaling on polynomial boundaries", _SCALING, "scaling", **chosen("polynomial_scaling")),
        figure(7, "scaling on conditional Gaussians", _SCALING, "scaling", **chosen("gaussian_scaling")),
    ]
    tests = []
    for name, experiment in chosen("tree", "polynomial", "gaussian").items():
        baselines = [model for model in experiment.models if "GMU" not in model or model == "GMU(0)-MLP"]
        # Another reading of a row is no further evidence.
        rows = [row.setting for row in experiment.rows if "alpha=" not in row.setting]
        tests += comparisons("GMU(3)-MLP", baselines, name, rows, f" ({name})")
    return Study("More synthetic tasks", measurements, artifacts, tests)
