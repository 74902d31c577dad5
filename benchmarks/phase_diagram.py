"""Figure 1 of the separability paper: a search per trial against solving every cell, in CPU time.

The searches and our per-cell test cover the paper's whole grid. The general solver (cvxpy with Clarabel) is slow, so
it covers every cell of the first `--solver-trials` trials only, and its time is scaled up.
"""

import argparse
import time
from collections.abc import Callable

import cvxpy as cp
import numpy as np

from gmulab.separability import is_separable
from gmulab.separability.thresholds import draw_trial, exact_thresholds

WIDTHS = range(40, 98, 3)
COLUMNS = sorted({(dimension, 10) for dimension in range(20, 41)} | {(40, rank) for rank in range(1, 21)})


def general_solver(weights: np.ndarray, basis1: np.ndarray, basis2: np.ndarray) -> bool:
    """Condition (5) as a semidefinite program: the largest margin of a v in the unit box."""
    v, margin = cp.Variable(len(weights)), cp.Variable()
    constraints = [cp.abs(v) <= 1]
    for sign, block in ((1, weights @ basis1), (-1, weights @ basis2)):
        rank = block.shape[1]
        form = np.einsum("ni,nj->ijn", block, block).reshape(rank * rank, -1) @ v
        constraints.append(sign * cp.reshape(form, (rank, rank), order="C") >> margin * np.eye(rank))
    return bool(cp.Problem(cp.Maximize(margin), constraints).solve(solver="CLARABEL") > 1e-6)


def searched(trials: int) -> np.ndarray:
    firsts = [[first or np.inf for first in exact_thresholds(*column, WIDTHS, trials)] for column in COLUMNS]
    return np.array(firsts)[..., None] <= np.array(WIDTHS)


def cell_by_cell(trials: int, test: Callable[..., bool]) -> np.ndarray:
    answers = np.empty((len(COLUMNS), trials, len(WIDTHS)), dtype=bool)
    for column, trial in np.ndindex(answers.shape[:2]):
        bases, rng = draw_trial(*COLUMNS[column], trial)
        weights = rng.standard_normal((WIDTHS[-1], bases.shape[1]))
        answers[column, trial] = [test(weights[:width], *bases) for width in WIDTHS]
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=25)
    parser.add_argument("--solver-trials", type=int, default=2)
    options = parser.parse_args()

    start = time.process_time()
    ours = searched(options.trials)
    our_seconds = time.process_time() - start
    print(f"search per trial: {ours.size} cells in {our_seconds:.1f} s")
    for test, trials in ((is_separable, options.trials), (general_solver, min(options.solver_trials, options.trials))):
        start = time.process_time()
        answers = cell_by_cell(trials, test)
        seconds = time.process_time() - start
        differences = int((answers != ours[:, :trials]).sum())
        ratio = seconds / answers.size / (our_seconds / ours.size)
        print(f"{test.__name__} per cell: {answers.size} cells in {seconds:.1f} s, {ratio:.1f} times as long per cell")
        if differences:
            raise SystemExit(f"{differences} answers differ from the search's")
    print("all answers agree")


if __name__ == "__main__":
    main()
