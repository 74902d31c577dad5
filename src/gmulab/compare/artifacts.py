"""The comparison's table and figure."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from gmulab.compare.verdicts import (
    ALPHA,
    CORRUPTED,
    TITLES,
    Scores,
    by_split,
    count_splits,
    digits,
    estimate,
    headline,
    judge,
)
from gmulab.models.roles import label
from gmulab.report.content import Plot, Results, Table
from gmulab.report.grids import pvalue, with_interval
from gmulab.report.style import panels, plain, series
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL


def scores(results: Results, pairs: Sequence[Sequence[str]], metric: str) -> Table:
    rows = results.metrics()
    frames = by_split(rows, metric)
    places = digits(frames, metric)
    quality = _probabilities(rows, metric)
    tests = judge(frames, pairs, metric)

    columns = {
        setting.capitalize() or TITLES[metric]: _texts(frame, places) for setting, frame in headline(frames).items()
    }
    for name, part in quality.items():
        (frame,) = part.values()
        columns[TITLES[name] + (", clean" if CORRUPTED in frames else "")] = _texts(frame, digits(part, name))
    models = next(iter(frames.values())).columns
    shown = {"": pd.DataFrame(columns, index=models).fillna("not run").rename(index=label).rename_axis("Model")}
    if not tests.empty:
        shown["Differences"] = _differences(tests, frames, places)
    notes = [_method(metric, count_splits(frames))]
    if quality:
        notes.append("Log loss and ROC AUC judge the calibrated probabilities. A lower log loss is better.")
    if CORRUPTED in frames:
        each = {setting: _texts(frame, places) for setting, frame in frames.items() if setting not in headline(frames)}
        shown["Each corruption"] = pd.DataFrame(each).rename(index=label).T.rename_axis("Setting")
        notes.append(
            "Corrupted is the mean over the corruptions, which no network saw in training. The control is a "
            "convolution on normalised, dithered patches: it has the GMU-CNN's preprocessing, but no GMU."
        )
        if len(frames[CORRUPTED].columns) < len(models):
            notes.append(
                "These corruptions are made for small images, so the heads are not scored on them. "
                "`gmulab robustness` scores the winner at its own resolution."
            )
    cells = [_cells(part, name) for name, part in {metric: frames, **quality}.items()]
    return Table(shown, pd.concat([*cells, tests], ignore_index=True), notes)


def _method(metric: str, count: int) -> str:
    if count < FEWEST_FOR_AN_INTERVAL:
        return f"{TITLES[metric]} on each split. An interval or a test needs at least {FEWEST_FOR_AN_INTERVAL} splits."
    return (
        f"{TITLES[metric]}, as means over {count} splits with 95% intervals. The splits overlap, so intervals and "
        "tests use Nadeau and Bengio's corrected variance. To be better or worse needs a p-value "
        f"below {ALPHA} after Holm's correction, so an interval may exclude zero and still be inconclusive."
    )


def _texts(frame: pd.DataFrame, places: int) -> pd.Series:
    """Each model's mean and interval as text. With too few splits for an interval, its score on each split."""
    texts = {}
    for model, values in frame.items():
        if len(values) < FEWEST_FOR_AN_INTERVAL:
            text = ", ".join(f"{value:z.{places}f}" for value in values)
        else:
            found = estimate(values)
            text = with_interval(found.mean, found.low, found.high, places)
        texts[model] = text
    return pd.Series(texts)


def _cells(frames: Scores, metric: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"setting": setting, "model": model, "metric": metric, **asdict(estimate(frame[model]))}
        for setting, frame in frames.items()
        for model in frame
    ).drop(columns="pvalue")


def _probabilities(metrics: pd.DataFrame, deciding: str) -> dict[str, Scores]:
    """Log loss and ROC AUC on the uncorrupted data, leaving out the `deciding` metric. A regression has neither."""
    given = metrics[metrics["setting"].isin(["", "clean"])]
    names = [name for name in ("log_loss", "roc_auc") if name != deciding and (given["metric"] == name).any()]
    return {name: by_split(given, name) for name in names}


def _differences(tests: pd.DataFrame, frames: Scores, places: int) -> pd.DataFrame:
    rows = {}
    for test in tests.itertuples():
        name = f"{label(test.model)} against {label(test.against)}" + (f", {test.setting}" if test.setting else "")
        frame = frames[test.setting]
        if len(frame) < FEWEST_FOR_AN_INTERVAL:
            differences = frame[test.model] - frame[test.against]
            rows[name] = {"Difference on each split": ", ".join(f"{value:+z.{places}f}" for value in differences)}
            continue
        spread = "on every split"
        if test.low < test.high:
            spread = f"[{test.low:+z.{places}f}, {test.high:+z.{places}f}]"
        rows[name] = {
            "Difference [95%]": f"{test.mean:+z.{places}f} {spread}",
            "p": pvalue(test.pvalue),
            "Holm p": pvalue(test.holm_pvalue),
            "Verdict": test.verdict,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Comparison")


def splits(results: Results, metric: str) -> Plot:
    frames = headline(by_split(results.metrics(), metric))
    figure, axes = panels(1, len(frames), size=(4.0 if len(frames) > 1 else 5.5, 2.8), sharey=True)
    for ax, (setting, frame) in zip(axes[0], frames.items(), strict=True):
        places = range(frame.shape[1])
        ax.plot(places, frame.T, color="#bbbbbb", linewidth=0.7)
        for place, model in enumerate(frame):
            ax.plot([place] * len(frame), frame[model], linestyle="none", **series(place))
        slant = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if len(frames) > 1 else {}
        ax.set_xticks(places, [plain(label(model)) for model in frame], **slant)
        ax.set(title=setting.capitalize(), xlim=(-0.4, len(places) - 0.6))
    axes[0, 0].set_ylabel(TITLES[metric])
    return Plot(figure, pd.concat(frames, names=["setting"]).stack().rename("value").reset_index())
