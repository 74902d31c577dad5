"""What the winner gets wrong, and which columns it relies on. Both are measured on the splits' test rows."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from gmulab.compare.scoring import DECISIONS, PREDICTIONS
from gmulab.compare.verdicts import TITLES, by_split, ranking
from gmulab.data.dataset import Dataset
from gmulab.data.encoder import Encoder
from gmulab.deploy.fitted import Fitted
from gmulab.models.roles import label
from gmulab.report.content import Plot, Results
from gmulab.report.style import COLOURS, panels, plain
from gmulab.storage import read_document
from gmulab.training.metrics import METRICS
from gmulab.training.settings import Selection

MOST_CLASSES = 20
MOST_COLUMNS = 20
MOST_POINTS = 3000
# Permutation importance predicts the test rows once for every column. MOST_SHUFFLED is the approximate budget of
# predicted rows over all columns and splits. FEWEST_ROWS and MOST_ROWS bound the sample of rows from one split.
MOST_SHUFFLED = 300_000
FEWEST_ROWS = 100
MOST_ROWS = 2000

Selections = Mapping[str, Selection]


def winners_predictions(results: Results, metric: str) -> tuple[str, dict[str, np.ndarray]]:
    """The winner, and its answers for the test rows of all splits."""
    winner = ranking(by_split(results.metrics(), metric), metric)[0]
    with np.load(results.folder(f"scores {winner}") / PREDICTIONS) as stored:
        return winner, dict(stored)


def errors(results: Results, metric: str, seeds: Sequence[int]) -> Plot:
    """A confusion matrix, or in regression the residuals."""
    winner, held_out = winners_predictions(results, metric)
    data = Dataset.load(results.folder(f"data {seeds[0]}"))
    if data.regression:
        return _residuals(held_out["truth"], held_out["predictions"], plain(label(winner)), data.details["target"])
    return _confusion(held_out["truth"], held_out["classes"], plain(label(winner)), list(data.details["classes"]))


def importance(results: Results, metric: str, seeds: Sequence[int], selections: Selections) -> Plot:
    """How much worse the winner scores when one column is shuffled. A column's one-hot inputs move together."""
    winner = ranking(by_split(results.metrics(), metric), metric)[0]
    rng = np.random.default_rng(0)
    sign = 1 if METRICS[metric].higher_is_better else -1
    losses = []
    budget = MOST_SHUFFLED
    for data, model in _splits(results, winner, seeds, selections):
        spans = Encoder.from_json(data.details["encoder"]).inputs_of()
        test = data.splits["test"]
        rows = _sample(test.y, np.clip(MOST_SHUFFLED // len(spans) // len(seeds), FEWEST_ROWS, MOST_ROWS), data, rng)
        x = test.x[rows]
        y = test.y[rows]
        usual = model.decision.score(metric, y, model.outputs(x))
        for name, span in spans.items():
            kept = x[:, span].copy()
            x[:, span] = rng.permutation(kept)
            shuffled = model.decision.score(metric, y, model.outputs(x))
            losses.append({"column": name, "loss": sign * (usual - shuffled)})
            x[:, span] = kept
        budget -= len(rows) * len(spans)
        if budget <= 0:
            break
    numbers = pd.DataFrame(losses).groupby("column")["loss"].agg(["mean", "min", "max", "count"])
    numbers = numbers.sort_values("mean", ascending=False, kind="stable")
    top = numbers.head(MOST_COLUMNS)
    figure, axes = panels(size=(5.5, 0.9 + 0.22 * len(top)))
    ax = axes[0, 0]
    places = range(len(top))
    ax.barh(places, top["mean"], color=COLOURS[5])
    ax.hlines(places, top["min"], top["max"], color="black", linewidth=0.8)
    ax.set_yticks(places, map(short, top.index))
    ax.set(
        title=plain(label(winner)),
        xlabel=f"{TITLES[metric]}: how much worse when shuffled",
        ylim=(len(top) - 0.5, -0.5),
    )
    shown = [f"These are the {len(top)} most important of {len(numbers):,} columns."] * (len(top) < len(numbers))
    return Plot(figure, numbers.reset_index(), shown)


def _splits(
    results: Results, model: str, seeds: Sequence[int], selections: Selections
) -> Iterator[tuple[Dataset, Fitted]]:
    decisions = read_document(results.folder(f"scores {model}") / DECISIONS)["splits"]
    for seed in seeds:
        fitted = Fitted.load(results.folder(f"{model} {seed}"), selections[model])
        yield Dataset.load(results.folder(f"data {seed}")), fitted.deciding(decisions[str(seed)])


def _sample(y: np.ndarray, count: int, data: Dataset, rng: np.random.Generator) -> np.ndarray:
    """About `count` random row numbers. In classification, they include every class of `y`."""
    rows = rng.permutation(len(y))
    return rows[:count] if data.regression else np.union1d(rows[:count], rows[np.unique(y[rows], return_index=True)[1]])


def _confusion(truth: np.ndarray, predicted: np.ndarray, title: str, classes: list[str]) -> Plot:
    counts = pd.DataFrame(confusion_matrix(truth, predicted, labels=range(len(classes))), classes, classes)
    top = counts.index[counts.index.isin(counts.sum(axis=1).nlargest(MOST_CLASSES).index)]
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).loc[top, top].to_numpy()
    side = 2.2 + 0.3 * len(top)
    figure, axes = panels(size=(side + 0.6, side))
    ax = axes[0, 0]
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts.loc[top, top]):
        colour = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:,}" if count else "", ha="center", va="center", color=colour, fontsize=7)
    ax.set_xticks(range(len(top)), map(short, top), rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(top)), map(short, top))
    ax.set(title=title, xlabel="Predicted class", ylabel="True class")
    shown = [f"These are the {len(top)} largest of {len(classes):,} classes."] * (len(top) < len(classes))
    numbers = counts.rename_axis(index="true", columns="predicted").stack().rename("count").reset_index()
    return Plot(figure, numbers, ["Colour shows the share of the true class.", *shown])


def _residuals(truth: np.ndarray, predicted: np.ndarray, title: str, target: str) -> Plot:
    numbers = pd.DataFrame({"true": truth, "predicted": predicted, "residual": truth - predicted})
    numbers = numbers.sample(min(len(numbers), MOST_POINTS), random_state=0)
    figure, axes = panels(size=(5.0, 3.2))
    ax = axes[0, 0]
    ax.axhline(0, color="black", linewidth=0.8)
    ax.scatter(numbers["predicted"], numbers["residual"], s=7, alpha=0.4, linewidths=0)
    ax.set(title=title, xlabel=f"Predicted {short(target)}", ylabel="True value less the prediction")
    shown = [f"These are {len(numbers):,} of the {len(truth):,} predictions."] * (len(numbers) < len(truth))
    return Plot(figure, numbers, ["A curve or a funnel shows a pattern that the model misses.", *shown])


def short(text: str) -> str:
    return plain(text if len(text) <= 28 else f"{text[:25]}...")
