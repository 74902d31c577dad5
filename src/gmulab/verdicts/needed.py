"""How many seeds would decide an inconclusive claim, if its effects and their spread are as they were measured."""

import math
from functools import partial

import numpy as np

from gmulab.config.claims import Claim
from gmulab.stats.bounds import deviation
from gmulab.stats.power import power_within, values_needed
from gmulab.verdicts.rule import Parts, bounds


def seeds_needed(claim: Claim, parts: Parts, per_seed: float, level: float) -> int | None:
    """The seeds in all that give some verdict an 80% chance, at the corrected `level`. None if over 10,000 values do.

    A claim that is not tested across seeds gets the number of its own units, such as datasets.
    """
    needed = values_needed(partial(_chance_of_a_verdict, claim, parts, level))
    if needed is None:
        return None
    # The values in hand did not decide it, even if they had a good chance to.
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
