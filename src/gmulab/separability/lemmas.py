"""Numerical checks of the paper's Lemmas B.1 to B.6, as reconstructed from their proofs.

With w standard Gaussian, x = U1ᵀw and y = U2ᵀw, the lemmas concern a, which is x given ‖x‖ > ‖y‖, and b, which is x
given the opposite. Since E[aaᵀ] + E[bbᵀ] = 2I, a check of the first is also one of the second.
"""

import math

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
    """Lemma B.4: γ1 and γ2, its lower and upper bounds on the eigenvalues of E[aaᵀ] - I."""
    sines = np.sin(angles)
    rank = len(angles)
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


def moment_bound(rank: int, power: int) -> float:
    """Lemma B.6: its bound on E[Xᵖ] for X = aaᵀ - E[aaᵀ]. That is Bernstein's condition, with R = 2r and A² = 8r²."""
    return math.factorial(power) * (2.0 * rank) ** power


def tail_bound(rank: int, terms: int, delta: float) -> float:
    """Lemma B.5: a bound on the largest eigenvalue of a sum of `terms` copies of Lemma B.6's X.

    The copies are independent, and the bound is exceeded with a probability of at most `delta`.
    """
    logarithm = math.log(rank / delta)
    scale = 2 * rank
    variance = terms * moment_bound(rank, 2)
    return scale * logarithm + math.sqrt((scale * logarithm) ** 2 + 2 * variance * logarithm)


def bernstein_ratios(bases: np.ndarray, rng: np.random.Generator, terms: int = 100) -> tuple[float, float]:
    """Two ratios of a sampled value to its bound, which are at most 1 if the lemmas hold.

    The first is for Lemma B.5, at the 95th percentile. The second is for Lemma B.6, and is the largest over the moments
    2 to 6.
    """
    rank = bases.shape[2]
    x, y = rng.standard_normal((500 * terms, bases.shape[1])) @ bases
    a = x[np.square(x).sum(axis=1) > np.square(y).sum(axis=1)][: 200 * terms]
    centred = a[:, :, None] * a[:, None] - a.T @ a / len(a)
    tops = np.linalg.eigvalsh(centred.reshape(-1, terms, rank, rank).sum(1))[:, -1]
    moments = [
        np.linalg.eigvalsh(np.linalg.matrix_power(centred, p).mean(0))[-1] / moment_bound(rank, p) for p in range(2, 7)
    ]
    return float(np.quantile(tops, 0.95)) / tail_bound(rank, terms, 0.05), float(max(moments))
