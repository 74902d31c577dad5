"""A probe's accuracy at each listed width, and the least width between them that is wide enough."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from gmulab.data.context import Context
from gmulab.studies.subspaces.probing import curve_rows, probe_scores, random_layer

# Where the listed widths double, this many leave the least width at most a sixteenth too large.
_HALVINGS = 4


def sweep_widths(
    context: Context,
    *,
    activation: str,
    widths: Sequence[int],
    seed: int,
    coordinates: Mapping[str, Any],
    ridges: Sequence[float],
    reach: float | None,
    until_separated: bool,
) -> list[dict[str, Any]]:
    """With `reach`, the curve gains the least width found at which its training accuracy is that high."""
    data = context.dataset()

    @cache
    def scores(width: int) -> dict[str, float]:
        return probe_scores(data, random_layer(data, activation, width, seed), ridges)

    def accuracy(width: int) -> float:
        return scores(width)["train_accuracy"]

    curve, separated = {}, False
    for width in widths:
        # A wider layer holds the narrower one, so the probe that separated that one separates it too.
        curve[width] = {"train_accuracy": 1.0} if separated else scores(width)
        separated = until_separated and curve[width]["train_accuracy"] == 1
    if reach and (high := next((width for width in widths if curve[width]["train_accuracy"] >= reach), None)):
        low = max((width for width in widths if width < high), default=0)
        least = _bisect(lambda width: accuracy(width) >= reach, low, high)
        curve.setdefault(least, {"train_accuracy": accuracy(least)})
    return curve_rows(curve, coordinates)


def _bisect(enough: Callable[[int], bool], low: int, high: int) -> int:
    for _ in range(_HALVINGS):
        middle = (low + high + 1) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
