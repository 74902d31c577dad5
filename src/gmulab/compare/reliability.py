"""The calibration plot: whether what the winner calls 30% happens three times in ten."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.calibration import calibration_curve

from gmulab.compare.explanations import short, winners_predictions
from gmulab.models.roles import label
from gmulab.report.content import Plot, Results
from gmulab.report.style import COLOURS, panels, plain, series
from gmulab.storage import read_document

MOST_BINS = 10
FEWEST_ROWS_A_BIN = 30


def reliability(results: Results, metric: str, seeds: Sequence[int]) -> Plot:
    """Plot observed against predicted probability, for the rarer of two classes, or else each row's likeliest class."""
    winner, held_out = winners_predictions(results, metric)
    truth = held_out["truth"]
    classes = list(read_document(results.folder(f"data {seeds[0]}") / "dataset.json")["details"]["classes"])
    rarer = int(np.bincount(truth, minlength=2).argmin())
    bins = int(np.clip(len(truth) // FEWEST_ROWS_A_BIN, 2, MOST_BINS))
    figure, axes = panels(size=(4.0, 3.8))
    ax = axes[0, 0]
    ax.plot([0, 1], [0, 1], color="black", linewidth=0.8, linestyle=":", label="Perfect")
    styles = {
        "uncalibrated": {"label": "Before calibration", "color": COLOURS[-1], "marker": "s"},
        "predictions": {"label": "As predicted", **series(0)},
    }
    curves = []
    for key, style in styles.items():
        probabilities = held_out[key]
        shown = np.full(len(truth), rarer) if len(classes) == 2 else probabilities.argmax(1)
        stated = probabilities[np.arange(len(truth)), shown]
        observed, predicted = calibration_curve(
            truth == shown, stated, pos_label=True, n_bins=bins, strategy="quantile"
        )
        ax.plot(predicted, observed, clip_on=False, **style)
        curves.append(pd.DataFrame({"curve": style["label"], "predicted": predicted, "observed": observed}))
    what = f'"{short(classes[rarer])}"' if len(classes) == 2 else "the likeliest class"
    ax.set(title=plain(label(winner)), xlim=(0, 1), ylim=(0, 1), aspect="equal")
    ax.set(xlabel=f"Predicted probability of {what}", ylabel="Share that were of that class")
    ax.legend(loc="upper left")
    return Plot(figure, pd.concat(curves, ignore_index=True), ["Points below the diagonal promise too much."])
