"""The synthetic experiments of the GMU paper's appendix: Tables 10 to 12 and Figures 4 to 7."""

import re
from typing import Any, Literal

from gmulab.config.settings import StudySettings
from gmulab.seeds import seeds_of
from gmulab.studies.study import Catalog, Study
from gmulab.studies.synthetic.artifacts import against_baselines, figure, table
from gmulab.studies.synthetic.experiment import Part, Sweep
from gmulab.studies.synthetic.planning import measurements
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
_SINGLE_UNITS = (
    "Parameter counts are in brackets, and baselines are dashed. GMU-k is one unit with k rows, and GMU-kD has one row "
    "and its powers up to k. MLP-n has n hidden units, and mu-RBF-n has n radial basis functions. The inputs have d "
    "dimensions, K is the number of harmonics, and the subspace has rank k."
)
_SCALING = (
    "GMU(k)-MLP has a hidden layer of GMUs of order k, MLP an ordinary one, and R-[a,b] adds a + b residual blocks to "
    "that. Baselines are dashed. The grey steps are the Pareto front of the mean accuracies."
)
_READINGS = (
    "The inputs have d dimensions, and the spread is that of the classes' means. The classes share a covariance, "
    "except in the fitted reading, where each has its own and the spread is a variance."
)


class Settings(StudySettings):
    experiments: tuple[Name, ...]
    tree: Part[TreeRow]
    polynomial: Part[PolynomialRow]
    gaussian: Part[GaussianRow]
    fourier: Sweep[FourierRow]
    subspace_distance: Sweep[SubspaceRow]
    sparse_neural: Sweep[SparseNeuralRow]
    polynomial_scaling: Sweep[PolynomialRow]
    gaussian_scaling: Sweep[GaussianRow]


def plan(settings: Settings, catalog: Catalog) -> Study:
    def chosen(*names: Name) -> dict[str, Part[Any]]:
        return {name: getattr(settings, name) for name in names}

    # Recorded results already have their metrics, so we skip planning these thousands of tasks.
    experiments = [] if catalog.recorded else chosen(*settings.experiments).items()
    tasks = [
        task
        for name, experiment in experiments
        for task in measurements("synthetic", name, experiment, seeds_of(experiment.seeds or settings.seeds))
    ]
    trees = (
        "Each class is a tree over the d inputs, in which a child is α times its parent, plus noise. Train and test "
        "name how each set is drawn. G: α is 1 and the noise is Gaussian. GS: the noise is skewed. GM1 and GM2: α is "
        "drawn afresh, with a deviation of 1 and of 4. MG: each edge has a fixed random α. MGN: a fresh draw is added "
        "to that. A fresh draw is one Gaussian per sample. Any other rows, which the paired tests leave out, draw it "
        "for each edge: Gaussian as the paper prints it, or uniform from 0 to 1 or 4. Inputs are standardised one by "
        "one."
    )
    gaussians = (
        "The inputs have d dimensions, and the spread is that of the classes' means. The classes share a covariance, "
        "as printed. In the fitted rows, which the paired tests leave out, each has its own, and the spread is a "
        "variance: that reading was chosen to fit the paper."
    )
    artifacts = [
        table(10, "tree-structured classes", trees, "tree", settings.tree),
        table(11, "polynomial boundaries", "The paper calls the degree the setup.", "polynomial", settings.polynomial),
        table(12, "conditional Gaussians", gaussians, "gaussian", settings.gaussian),
        figure(
            4,
            "one unit against networks",
            _SINGLE_UNITS,
            f"{__package__}.figures:single_units",
            **chosen("fourier", "subspace_distance"),
        ),
        figure(
            5,
            "sparse neural structure under shift",
            _SCALING,
            f"{__package__}.figures:scaling",
            **chosen("sparse_neural"),
        ),
        figure(
            6,
            "scaling on polynomial boundaries",
            _SCALING,
            f"{__package__}.figures:scaling",
            **chosen("polynomial_scaling"),
        ),
        figure(
            7,
            "scaling on conditional Gaussians",
            f"{_SCALING} {_READINGS}",
            f"{__package__}.figures:scaling",
            **chosen("gaussian_scaling"),
        ),
    ]
    tests = []
    for name, experiment in chosen("tree", "polynomial", "gaussian").items():
        # A row that sets `alpha` or `reading` is another interpretation of one of the paper's rows. It is not
        # independent evidence, so the tests leave it out.
        rows = [row.setting for row in experiment.rows if not re.search("alpha=|reading=", row.setting)]
        tests += against_baselines("GMU(3)-MLP", experiment.models, name, rows, f" ({name})")
    return Study("More synthetic tasks", tasks, artifacts, tests)
