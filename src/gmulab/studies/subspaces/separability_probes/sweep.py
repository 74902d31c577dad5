"""A probe's accuracy at each listed width, and a search between those widths for the least that reaches a target."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from gmulab.data.context import Context
from gmulab.studies.subspaces.probing import curve_rows, probe_scores, random_layer

# The number of bisection steps. If each listed width is twice the one before, four steps find a width that is at most a
# sixteenth too large.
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
    """The probe's scores at each of `widths`.

    With `reach`, bisection looks for the least width whose training accuracy is at least `reach`, and adds that width
    to the curve. With `until_separated`, no larger width is fitted once the training accuracy is 1.
    """
    data = context.dataset()

    @cache
    def scores(width: int) -> dict[str, float]:
        return probe_scores(data, random_layer(data, activation, width, seed), ridges)

    def accuracy(width: int) -> float:
        return scores(width)["train_accuracy"]

    curve = {}
    separated = False
    for width in widths:
        # A wider layer contains the units of a narrower one. So once a width separates the classes, all larger widths
        # do too.
        curve[width] = {"train_accuracy": 1.0} if separated else scores(width)
        separated = until_separated and curve[width]["train_accuracy"] == 1
    high = next((width for width in widths if curve[width]["train_accuracy"] >= reach), None) if reach else None
    if reach and high:
        low = max((width for width in widths if width < high), default=0)
        least = _bisect(lambda width: accuracy(width) >= reach, low, high)
        curve.setdefault(least, {"train_accuracy": accuracy(least)})
    return curve_rows(curve, coordinates)


def _bisect(enough: Callable[[int], bool], low: int, high: int) -> int:
    for _ in range(_HALVINGS):
        middle = (low + high + 1) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high
