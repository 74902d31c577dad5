"""The task that calibrates one model and scores it on every split.

Each split is calibrated on the outputs for the other splits' test rows, leaving out its own test rows. In time order,
only earlier splits are used. Where the first split would have nothing to be calibrated on, the task's input INNER
supplies outputs for it. The final model is calibrated on all of these outputs together.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gmulab.data.context import Context
from gmulab.storage import atomic, read_document, write_document
from gmulab.training.decisions import Decision
from gmulab.training.probabilities import Calibration, fit_calibration

# The input that holds the outputs for the first split's validation rows, where no other split can calibrate it.
INNER = "inner"
DECISIONS = "decisions.json"
PREDICTIONS = "predictions.npz"


class HeldOut(NamedTuple):
    """A model's `outputs` and the `truth` for the dataset's `rows`."""

    outputs: np.ndarray
    truth: np.ndarray
    rows: np.ndarray

    @classmethod
    def load(cls, folder: Path) -> "HeldOut":
        with np.load(folder / "outputs.npz") as stored:
            return cls(stored["outputs"], stored["truth"], stored["rows"])


def calibrate_and_score(
    context: Context,
    *,
    seeds: Sequence[int],
    settings: Sequence[str],
    metrics: Sequence[str],
    calibrate: bool,
    likeliest: bool,
    in_time_order: bool,
) -> list[dict[str, Any]]:
    """Return the rows of scores, and store the calibrations and the predictions.

    The task's inputs are named "<seed> <setting>". The first of `settings` is the uncorrupted data.
    """
    tested = [HeldOut.load(context.inputs[f"{seed} {settings[0]}"]) for seed in seeds]
    inner = [HeldOut.load(context.inputs[INNER])] if INNER in context.inputs else []

    def decision_from(parts: Sequence[HeldOut], without: Sequence[int] | np.ndarray = ()) -> Decision:
        return Decision(_calibration(parts, without) if calibrate else Calibration(), likeliest)

    decisions = []
    rows = []
    for index, seed in enumerate(seeds):
        others = tested[:index] if in_time_order else tested
        decisions.append(decision_from([*inner, *others], without=tested[index].rows))
        for setting in settings:
            folder = context.inputs[f"{seed} {setting}"]
            labels = {**read_document(folder / "outputs.json")["provenance"], "seed": seed, "setting": setting}
            held_out = tested[index] if setting == settings[0] else HeldOut.load(folder)
            rows += [labels | row for row in _scores(decisions[-1], held_out, metrics)]

    by_seed = {str(seed): decision.to_json() for seed, decision in zip(seeds, decisions, strict=True)}
    write_document(context.folder / DECISIONS, {"splits": by_seed, "final": decision_from([*inner, *tested]).to_json()})
    _store_predictions(context.folder, decisions, tested)
    return rows


def _calibration(parts: Sequence[HeldOut], without: Sequence[int] | np.ndarray) -> Calibration:
    outputs, truth, rows = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    usable = ~np.isin(rows, without)
    # Two splits of a few groups can hold out the same rows, which leaves nothing to fit on.
    return fit_calibration(outputs[usable], truth[usable]) if usable.any() else Calibration()


def _scores(decision: Decision, part: HeldOut, metrics: Sequence[str]) -> list[dict[str, Any]]:
    one_class = len(np.unique(part.truth)) < 2
    defined = [metric for metric in metrics if not (metric == "roc_auc" and one_class)]
    return [{"metric": metric, "value": decision.score(metric, part.truth, part.outputs)} for metric in defined]


def _store_predictions(folder: Path, decisions: Sequence[Decision], tested: Sequence[HeldOut]) -> None:
    """The answers for the test rows of all splits together, which the report draws."""
    pairs = list(zip(decisions, tested, strict=True))
    arrays: dict[str, Any] = {
        "truth": np.concatenate([part.truth for part in tested]),
        "predictions": np.concatenate([decision.predictions(part.outputs) for decision, part in pairs]),
    }
    if arrays["predictions"].ndim == 2:
        arrays["classes"] = np.concatenate([decision.preferences(part.outputs).argmax(1) for decision, part in pairs])
        arrays["uncalibrated"] = np.concatenate([Decision().predictions(part.outputs) for part in tested])
    with atomic(folder / PREDICTIONS) as partial:
        np.savez(partial, **arrays)
