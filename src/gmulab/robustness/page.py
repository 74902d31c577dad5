"""The scores in words, as a table, and as a page with a picture of each corruption."""

import base64
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from gmulab.corruptions import corrupt
from gmulab.corruptions.suites import IDENTITY
from gmulab.report.pages import render
from gmulab.robustness.intervals import VALIDATION, mean_interval, share_interval, standard
from gmulab.robustness.scoring import CLEAN, LARGE_SIDE, Hits

SUITE_TITLES = {"mnist": "MNIST-C", "cifar": "CIFAR-10-C", "imagenet": "ImageNet-C"}


def wide_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Accuracy with a row for each corruption, the most harmful first, and a column for each severity."""
    corrupted = scores[scores.corruption != CLEAN.corruption]
    table = corrupted.pivot(index="corruption", columns="severity", values="accuracy")
    return table.loc[table.mean(axis=1).sort_values(kind="stable").index]


def table_text(scores: pd.DataFrame) -> str:
    table = wide_table(scores)
    if len(table.columns) > 1:
        table["mean"] = table.mean(axis=1)
    if "accuracy_adapted" in scores:
        table["adapted"] = _adapted_means(scores)
    return table.rename_axis(index=None).to_string(float_format="{:.1%}".format)


def _adapted_means(scores: pd.DataFrame) -> pd.Series:
    return scores.groupby("corruption")["accuracy_adapted"].mean()


def clean_sentence(accuracy: float, images: int) -> str:
    low, high = share_interval(accuracy, images)
    return f"Accuracy on the clean images is {accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})."


def standard_means(scores: pd.DataFrame, suite: str) -> pd.Series:
    """The mean accuracy under each corruption that counts towards the suite's own mean, the most harmful first."""
    return wide_table(scores).mean(axis=1).drop([*VALIDATION[suite], IDENTITY], errors="ignore")


def corrupted_sentences(hits: Hits, suite: str) -> list[str]:
    sentences = []
    scores = hits.table()
    means = standard_means(scores, suite)
    if len(means):
        low, high = mean_interval(hits.plain[standard(scores.corruption, suite)].mean(axis=0), least=0)
        average = f"{means.mean():.1%} (95% interval: {low:.1%} to {high:.1%})"
    if len(means) == 1:
        sentences.append(f"Under {SUITE_TITLES[suite]}'s {means.index[0]} it averages {average}.")
    elif len(means) > 1:
        sentences.append(
            f"Under {len(means)} of {SUITE_TITLES[suite]}'s corruptions it averages {average}, "
            f"from {means.iloc[0]:.1%} for {means.index[0]} to {means.iloc[-1]:.1%} for {means.index[-1]}."
        )
    validation = wide_table(scores).mean(axis=1).filter(VALIDATION[suite])
    if len(validation):
        sentences.append(
            f"The standard mean leaves out the corruptions for validation. Under {', '.join(validation.index)} "
            f"it averages {validation.mean():.1%}."
        )
    return sentences


def adapted_sentences(hits: Hits, suite: str) -> list[str]:
    """What adaptation gains on corrupted images and costs on clean ones, as differences on the same images."""
    assert hits.adapted is not None
    corruptions = np.array([setting.corruption for setting in hits.settings])
    is_clean = corruptions == CLEAN.corruption
    is_counted = standard(corruptions, suite) if standard(corruptions, suite).any() else ~is_clean
    sentences = []
    for rows, opening in (
        (is_counted, "each corruption in turn, its mean"),
        (is_clean, "clean images, its accuracy on them"),
    ):
        before = hits.plain[rows].mean(axis=0)
        after = hits.adapted[rows].mean(axis=0)
        low, high = mean_interval(after - before, least=-1)
        sentences.append(
            f"Adapted to {opening} goes from {before.mean():.1%} to {after.mean():.1%}: "
            f"{100 * (after - before).mean():+z.1f} points (95% interval: {100 * low:+z.1f} to {100 * high:+z.1f})."
        )
    return sentences


def page(scores: pd.DataFrame, example: np.ndarray, summary: Sequence[str], run: Mapping[str, Any]) -> str:
    """`example` is the image to show, (H, W) or (H, W, 3), and `run` is what robustness.json holds."""
    table = wide_table(scores)

    def picture(name: str, severity: int) -> str:
        return _data_url(corrupt(example[None], name, suite=run["suite"], severity=severity, seed=run["seed"])[0])

    rows = [
        {"name": name, "mean": row.mean(), "cells": [(level, row[level], picture(name, level)) for level in row.index]}
        for name, row in table.iterrows()
    ]
    clean = {"accuracy": scores.accuracy.iloc[0], "picture": _data_url(example)}
    enlarged = min(example.shape[:2]) < LARGE_SIDE
    validation = VALIDATION[run["suite"]]
    return render(
        "robustness.html",
        summary=summary,
        run=run,
        rows=rows,
        clean=clean,
        enlarged=enlarged,
        validation=validation,
        adapted=_adapted_means(scores).to_dict() if "accuracy_adapted" in scores else {},
        widest=(scores["high"] - scores["low"]).max(),
    )


def _data_url(image: np.ndarray) -> str:
    # Ninety noisy photographs would take 10 MB as PNG.
    kind = "jpeg" if min(image.shape[:2]) >= LARGE_SIDE else "png"
    file = BytesIO()
    Image.fromarray(image).save(file, kind, quality=90, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
