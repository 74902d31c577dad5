"""How many seeds would decide an inconclusive claim, if its effects and their spread are as they were measured."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gmulab.config.claims import Claim
from gmulab.stats.bounds import deviation
from gmulab.stats.power import power_within, values_needed
from gmulab.verdicts.context import unit
from gmulab.verdicts.rule import INCONCLUSIVE, LEVEL, Parts, bounds, corrected


def decide(family: Sequence[tuple[Claim, dict[str, Any]]]) -> list[dict[str, Any]]:
    """Apply Holm's correction to a `family` of claims, and estimate the seeds that each inconclusive claim needs.

    The rows are changed in place, and also returned.
    """
    rows = corrected([row for _, row in family])
    for claim, row in family:
        if row["verdict"] != INCONCLUSIVE or row["reason"]:
            continue
        # Holm's correction divides the level by the number of claims whose p-value is at least as large.
        sharing = sum(other["pvalue"] >= row["pvalue"] for other in rows)
        needed = seeds_needed(claim, row["samples"], row["per_seed"], LEVEL / sharing)
        if needed is None:
            row["reason"] = "its effect is too near the bound"
            row["note"] = f"{row['note']} Its effect is so near a bound that 10,000 values would not decide it.".strip()
        else:
            row["seeds_needed"] = needed
            row["reason"] = f"it needs about {needed} {'seeds' if 'seed' in claim.across else unit(claim)}"
    return rows


def seeds_needed(claim: Claim, parts: Parts, per_seed: float, level: float) -> int | None:
    """The total number of seeds that gives an 80% chance of a verdict, at the corrected significance `level`.

    The result is None if even 10,000 values would not be enough. For a claim that is not tested across seeds, the
    result counts whatever it is tested across, such as datasets.
    """
    needed = values_needed(partial(_chance_of_a_verdict, claim, parts, level))
    if needed is None:
        return None
    # The values that we already have did not decide the claim, so ask for at least one more, whatever the estimate
    # says.
    in_hand = min(map(len, parts.values()))
    return math.ceil(max(needed, in_hand + 1) / per_seed)


def _chance_of_a_verdict(claim: Claim, parts: Parts, level: float, n: int) -> float:
    above, below = bounds(claim)

    def chance(sample: np.ndarray, low: float, high: float, level: float) -> float:
        return power_within(float(sample.mean()), deviation(sample, claim.resolution), n, low, high, level)

    outsides = [(-math.inf, above)] * math.isfinite(above) + [(below, math.inf)] * math.isfinite(below)
    contradicted = max(chance(sample, *side, level / len(parts)) for sample in parts.values() for side in outsides)
    # Any other verdict needs every part to be settled, by meeting the condition or by lying within the margin.
    settled = 1.0
    for sample in parts.values():
        tied = chance(sample, -claim.margin, claim.margin, 0.05) if claim.margin else 0.0
        settled *= max(tied, chance(sample, above, below, level))
    return max(contradicted, settled)
