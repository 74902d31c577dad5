"""When does one random nonlinear layer make a union of subspaces linearly separable?

See docs/separability.md. The MCR² loss needs torch, so it is imported from `gmulab.separability.mcr2`.
"""

from gmulab.separability.bounds import projection_classifier, reconstructed_corollary_width, reconstructed_theorem_width
from gmulab.separability.checks import SolverError
from gmulab.separability.exact import is_separable, one_against_all, separating_hyperplane
from gmulab.separability.features import random_features
from gmulab.separability.probe import Probe, fit_probe
from gmulab.separability.subspaces import principal_angles, random_subspaces, sample_union, subspaces_at_angles

__all__ = [
    "Probe",
    "SolverError",
    "fit_probe",
    "is_separable",
    "one_against_all",
    "principal_angles",
    "projection_classifier",
    "random_features",
    "random_subspaces",
    "reconstructed_corollary_width",
    "reconstructed_theorem_width",
    "sample_union",
    "separating_hyperplane",
    "subspaces_at_angles",
]
