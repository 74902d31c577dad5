"""The scores in words, as a table, and as a page with a picture of each corruption."""

import base64
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy.stats import binomtest

from gmulab.corruptions import corrupt
from gmulab.report.pages import render
from gmulab.robustness.scoring import CLEAN, LARGE_SIDE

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
    return table.rename_axis(index=None).to_string(float_format="{:.1%}".format)


def clean_sentence(accuracy: float, images: int) -> str:
    low, high = binomtest(round(accuracy * images), images).proportion_ci(method="wilson")
    return f"Accuracy on the clean images is {accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})."


def corrupted_sentence(scores: pd.DataFrame, suite: str) -> str:
    means = wide_table(scores).mean(axis=1)
    if len(means) == 1:
        return f"Under {SUITE_TITLES[suite]}'s {means.index[0]} it averages {means.mean():.1%}."
    return (
        f"Under {len(means)} of {SUITE_TITLES[suite]}'s corruptions it averages {means.mean():.1%}, "
        f"from {means.iloc[0]:.1%} for {means.index[0]} to {means.iloc[-1]:.1%} for {means.index[-1]}."
    )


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
    return render("robustness.html", summary=summary, run=run, rows=rows, clean=clean, enlarged=enlarged)


def _data_url(image: np.ndarray) -> str:
    # Ninety noisy photographs would take 10 MB as PNG.
    kind = "jpeg" if min(image.shape[:2]) >= LARGE_SIDE else "png"
    file = BytesIO()
    Image.fromarray(image).save(file, kind, quality=90, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
