"""The comparison's table and figure."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from gmulab.compare.verdicts import ALPHA, CORRUPTED, TITLES, Scores, by_split, digits, headline, judge
from gmulab.data.defaults import TEST_SHARE
from gmulab.models.roles import label
from gmulab.report.content import Plot, Results, Table
from gmulab.report.grids import grid, pvalue
from gmulab.report.style import panels, series
from gmulab.stats.resampled import resampled_t_test


def scores(results: Results, pairs: Sequence[Sequence[str]], metric: str) -> Table:
    rows = results.metrics()
    frames = by_split(rows, metric)
    places = digits(frames, metric)
    cells = _cells(frames, metric)
    models = {model: label(model) for model in cells["model"]}
    short = {setting: setting.capitalize() or TITLES[metric] for setting in headline(frames)}
    shown = {"": grid(cells, "model", "setting", row_names=models, column_names=short, digits=places)}
    quality = _probabilities(rows, metric)
    for name, part in quality.items():
        title = TITLES[name] + (", clean" if CORRUPTED in frames else "")
        shown[""][title] = grid(part, "model", "metric", row_names=models)[name]
    tests, count = judge(frames, pairs, metric), len(next(iter(frames.values())))
    notes = ["One split, so there is no interval and no test."]
    if count > 1:
        notes = [
            f"{TITLES[metric]}, as means over {count} splits with 95% intervals. The splits overlap, so intervals and "
            "tests use Nadeau and Bengio's corrected variance. A verdict other than indistinguishable needs a p-value "
            f"below {ALPHA} after Holm's correction, so an interval may exclude zero without earning one."
        ]
        if not tests.empty:
            shown["Tests"] = _tests(tests, places)
    if quality:
        notes.append("Log loss and ROC AUC judge the calibrated probabilities. A lower log loss is better.")
    if CORRUPTED in frames:
        each = [setting for setting in frames if setting not in short]
        shown["Each corruption"] = grid(cells, "setting", "model", row_names=each, column_names=models)
        notes.append(
            "Corrupted is the mean over the corruptions, which no network saw in training. The control is a "
            "convolution on normalised, dithered patches: it has the GMU-CNN's preprocessing, but no GMU."
        )
    return Table(shown, pd.concat([cells, *quality.values(), tests], ignore_index=True), notes)


def _cells(frames: Scores, metric: str) -> pd.DataFrame:
    return pd.DataFrame(
        {"setting": setting, "model": model, "metric": metric, **asdict(resampled_t_test(frame[model], TEST_SHARE))}
        for setting, frame in frames.items()
        for model in frame
    ).drop(columns="pvalue")


def _probabilities(metrics: pd.DataFrame, deciding: str) -> dict[str, pd.DataFrame]:
    """The cells of log loss and of AUC, on the data as it was given. A regression has none."""
    given = metrics[metrics["setting"].isin(["", "clean"])]
    names = [name for name in ("log_loss", "roc_auc") if name != deciding and (given["metric"] == name).any()]
    return {name: _cells(by_split(given, name), name) for name in names}


def _tests(tests: pd.DataFrame, places: int) -> pd.DataFrame:
    rows = {
        f"{label(test.model)} against {label(test.against)}" + (f", {test.setting}" if test.setting else ""): {
            "Difference [95%]": f"{test.mean:+.{places}f} [{test.low:+.{places}f}, {test.high:+.{places}f}]",
            "p": pvalue(test.pvalue),
            "Holm p": pvalue(test.holm_pvalue),
            "Verdict": test.verdict,
        }
        for test in tests.itertuples()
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
        ax.set_xticks(places, [label(model) for model in frame])
        ax.set(title=setting.capitalize(), xlim=(-0.4, len(places) - 0.6))
    axes[0, 0].set_ylabel(TITLES[metric])
    return Plot(figure, pd.concat(frames, names=["setting"]).stack().rename("value").reset_index())
