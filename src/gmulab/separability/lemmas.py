"""Numerical checks of the paper's Lemmas B.1 to B.4, as reconstructed from their proofs.

With w standard Gaussian, x = U1ᵀw and y = U2ᵀw, the lemmas concern a, which is x given ‖x‖ > ‖y‖, and b, which is x
given the opposite. Since E[aaᵀ] + E[bbᵀ] = 2I, a check of the first is also one of the second.
"""

import numpy as np
import scipy.integrate
import scipy.special

from gmulab.separability.subspaces import principal_angles


def expected_extremes(degrees: int) -> tuple[float, float]:
    """Lemma B.1: the means of the smaller and the larger of two independent χ² variables."""
    gap = 2 / np.sqrt(np.pi) * scipy.special.poch(degrees / 2, 0.5)
    return degrees - gap, degrees + gap


def projection_spectrum_error(bases: np.ndarray) -> float:
    """Lemma B.2: how far the eigenvalues of U1U1ᵀ - U2U2ᵀ are from ±sin θ and zeros, for `bases` (2, d, r), 2r ≤ d."""
    first, second = bases
    sines = np.sin(principal_angles(first, second))
    claimed = np.concatenate([-sines[::-1], np.zeros(len(first) - 2 * len(sines)), sines])
    return float(np.abs(np.linalg.eigvalsh(first @ first.T - second @ second.T) - claimed).max())


def excess_bounds(angles: np.ndarray) -> tuple[float, float]:
    """Lemma B.4: γ1 and γ2, between which it puts the eigenvalues of E[aaᵀ] - I."""
    sines, rank = np.sin(angles), len(angles)
    return float(np.sqrt(2 / np.pi / (rank + 1)) * sines.min()), float(np.linalg.norm(sines) / rank)


def sampled_excess(bases: np.ndarray, samples: int, rng: np.random.Generator) -> np.ndarray:
    """E[aaᵀ] - I, (r, r), by Monte Carlo. Lemma B.3 says that it is a multiple of the identity."""
    chunk = min(samples, 50_000)
    moments = []
    for _ in range(samples // chunk):
        x, y = rng.standard_normal((chunk, bases.shape[1])) @ bases
        a = x[np.square(x).sum(axis=1) > np.square(y).sum(axis=1)]
        moments.append(a.T @ a / len(a))
    return np.mean(moments, axis=0) - np.eye(bases.shape[2])


def exact_excess(angles: np.ndarray) -> np.ndarray:
    """The increasing eigenvalues (r,) of E[aaᵀ] - I, by quadrature.

    In principal vectors E[aaᵀ] - I = E[sign(q) xxᵀ] is diagonal, where q = ‖x‖² - ‖y‖² = Σ s_l (g_l² - h_l²), with
    s = sin θ and independent standard Gaussians g and h. By symmetry entry l is E[sign(q) s_l (g_l² - h_l²)] / 2, and
    inverting the characteristic function of q turns that into the integral below.
    """
    squares = np.sin(angles) ** 2

    def integrand(t: float) -> np.ndarray:
        factors = 1 + squares * t**2
        return 2 / np.pi * squares / factors / np.sqrt(factors).prod()

    return np.sort(scipy.integrate.quad_vec(integrand, 0, np.inf)[0])
