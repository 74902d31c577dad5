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
from gmulab.corruptions.suites import IDENTITY
from gmulab.report.pages import render
from gmulab.robustness.scoring import CLEAN, LARGE_SIDE

SUITE_TITLES = {"mnist": "MNIST-C", "cifar": "CIFAR-10-C", "imagenet": "ImageNet-C"}
# Hendrycks and Dietterich set these four aside for tuning, so published means do not include them.
_EXTRA = ["gaussian_blur", "saturate", "spatter", "speckle_noise"]
VALIDATION = {"mnist": [], "cifar": _EXTRA, "imagenet": _EXTRA}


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


def clean_interval(accuracy: float, images: int) -> tuple[float, float]:
    return binomtest(round(accuracy * images), images).proportion_ci(method="wilson")


def clean_sentence(accuracy: float, images: int) -> str:
    low, high = clean_interval(accuracy, images)
    return f"Accuracy on the clean images is {accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})."


def standard_means(scores: pd.DataFrame, suite: str) -> pd.Series:
    """The mean accuracy under each corruption that counts towards the suite's own mean, the most harmful first."""
    return wide_table(scores).mean(axis=1).drop([*VALIDATION[suite], IDENTITY], errors="ignore")


def corrupted_sentences(scores: pd.DataFrame, suite: str) -> list[str]:
    sentences = []
    means = standard_means(scores, suite)
    if len(means) == 1:
        sentences.append(f"Under {SUITE_TITLES[suite]}'s {means.index[0]} it averages {means.mean():.1%}.")
    elif len(means) > 1:
        sentences.append(
            f"Under {len(means)} of {SUITE_TITLES[suite]}'s corruptions it averages {means.mean():.1%}, "
            f"from {means.iloc[0]:.1%} for {means.index[0]} to {means.iloc[-1]:.1%} for {means.index[-1]}."
        )
    validation = wide_table(scores).mean(axis=1).filter(VALIDATION[suite])
    if len(validation):
        sentences.append(
            f"The standard mean leaves out the corruptions for validation. Under {', '.join(validation.index)} "
            f"it averages {validation.mean():.1%}."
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
        "robustness.html", summary=summary, run=run, rows=rows, clean=clean, enlarged=enlarged, validation=validation
    )


def _data_url(image: np.ndarray) -> str:
    # Ninety noisy photographs would take 10 MB as PNG.
    kind = "jpeg" if min(image.shape[:2]) >= LARGE_SIDE else "png"
    file = BytesIO()
    Image.fromarray(image).save(file, kind, quality=90, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
