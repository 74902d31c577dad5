"""What a model's metadata declares: its classes, and how its images are prepared. Each exporter has its own keys."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from gmulab.errors import GmulabError
from gmulab.robustness.classes import HOW_TO_LIST
from gmulab.robustness.scales import USUAL_SCALES, Scale

Metadata = Mapping[str, str]

CLASS_KEYS = ["classes", "class_names", "names", "labels", "class_labels", "label_names", "categories"]
CLASS_KEYS += ["id2label", "label2id", "idx_to_class", "class_to_idx", "label_map"]
MEAN_KEYS = ("mean", "image_mean", "input_mean", "norm_mean", "normalize_mean", "standardization_mean")
# ONNX's own values of Image.NominalPixelRange.
ONNX_RANGES = {"nominalrange_0_255": "0..255", "normalized_0_1": "0..1", "normalized_1_1": "-1..1"}


def declared_classes(metadata: Metadata) -> list[str] | None:
    for key in CLASS_KEYS:
        value = _value(metadata, key)
        # A lone number counts the classes, and does not name them.
        if not value or isinstance(value, int):
            continue
        names = _names_in_order(value)
        if names is None:
            raise GmulabError(
                f'the model\'s metadata has "{key}", but not as a name for each output from 0 up. {HOW_TO_LIST}.'
            )
        return names
    return None


def declared_scale(metadata: Metadata) -> Scale | None:
    """The scale of the pixels, if the metadata gives exactly one."""
    onnx_range = _text(metadata, "Image.NominalPixelRange").lower()
    names = [_text(metadata, "pixel_scale"), ONNX_RANGES.get(onnx_range, "")]
    scales = {USUAL_SCALES[name] for name in names if name in USUAL_SCALES}
    for key in MEAN_KEYS:
        mean = _numbers(metadata, key)
        std = _numbers(metadata, key.replace("mean", "std"))
        if mean and std and min(std) > 0:
            # Pixels from 0 to 1 have no mean or deviation above 1, so larger values must be for pixels from 0 to 255.
            white = 255 if max(*mean, *std) > 1 else 1
            scales.add(Scale(tuple(value / white for value in mean), tuple(value / white for value in std)))
    # If the metadata gives both a range and a mean, we cannot tell whether we must subtract the mean or the graph does
    # so itself. So scales that disagree count as no scale.
    return scales.pop() if len(scales) == 1 else None


def declared_crop(metadata: Metadata) -> float | None:
    """The share of the centre that is kept, under timm's name for it."""
    return next((share for share in _numbers(metadata, "crop_pct") or () if 0 < share <= 1), None)


def declares_bgr(metadata: Metadata) -> bool:
    return _text(metadata, "Image.BitmapPixelFormat").lower() == "bgr8"


def declared_sides(metadata: Metadata) -> tuple[int, int] | None:
    """The (height, width) of the images that the model was trained on, if the metadata gives it."""
    for key in ("imgsz", "image_size", "input_size"):
        # The sides come last, after any batch and channels, and a square may have only one.
        sides = [int(side) for side in _numbers(metadata, key)[-2:]]
        if sides and min(sides) > 3:
            return sides[0], sides[-1]
    return None


def declared_resampling(metadata: Metadata) -> Image.Resampling | None:
    return Image.Resampling.__members__.get(str(_value(metadata, "interpolation")).upper())


def _text(metadata: Metadata, key: str) -> str:
    """The entry for `key`, whether it is spelt class_names, classNames or ClassNames."""

    def plain(name: str) -> str:
        return re.sub(r"[\W_]", "", name).lower()

    return next((text.strip() for name, text in metadata.items() if plain(name) == plain(key)), "")


def _value(metadata: Metadata, key: str) -> Any:
    """Exporters write a value as JSON, with Python's str(), or as bare text."""
    text = _text(metadata, key)
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError):
            return parse(text)
    return text


def _numbers(metadata: Metadata, key: str) -> list[float]:
    try:
        numbers = np.array(_value(metadata, key), float).ravel()
    except (ValueError, TypeError):
        return []
    return numbers.tolist() if np.isfinite(numbers).all() else []


def _names_in_order(value: Any) -> list[str] | None:
    """`value` is a list, text with separators, or a mapping between names and outputs in either direction."""
    if isinstance(value, str):
        separator = next((mark for mark in "\n;|," if mark in value), ",")
        value = value.split(separator)
    if isinstance(value, dict):
        # Invert a mapping from names to outputs. Keys in JSON are always text, so we recognise that direction by its
        # integer values.
        if all(isinstance(output, int) for output in value.values()) and not isinstance(next(iter(value)), int):
            value = {output: name for name, output in value.items()}
        by_output = {str(output): name for output, name in value.items()}
        value = [by_output.get(str(output)) for output in range(len(by_output))]
    if not isinstance(value, list | tuple) or not all(isinstance(name, str | int) for name in value):
        return None
    return [str(name).strip() for name in value]
