"""The size and colours of a model's images, and which axis holds the channels, where its file leaves some free."""

import re
from dataclasses import replace

from gmulab.corruptions.batches import SMALLEST_SIDE
from gmulab.errors import GmulabError
from gmulab.robustness.feeding import Feeder
from gmulab.robustness.metadata import declared_sides
from gmulab.robustness.model import Model

CHANNEL_NAME = re.compile(r"(?i)^c$|chan")


def feeder_for(model: Model, size: int | None, layout: str | None) -> Feeder:
    """`size` and `layout` are the command's options."""
    candidates = []
    for channels_first in _orders(model, layout):
        channels, height, width = _axes(model, channels_first)
        sides = _sides(model, height, width, size)
        # Colour is tried first, since a model that takes both would only lose information from grey images.
        if channels in (3, None):
            candidates.append(Feeder(model, (*sides, 3), channels_first))
        if channels in (1, None):
            candidates.append(Feeder(model, sides, channels_first))
    return candidates[0] if len(candidates) == 1 else _the_one_that_runs(candidates)


def _orders(model: Model, layout: str | None) -> list[bool]:
    """Each value of `channels_first` that the file and the option allow."""
    if len(model.shape) == 2:
        return [False]
    written = ", ".join(str(side or "any") for side in model.shape)
    orders = [first for first in (True, False) if len(model.shape) == 3 and _axes(model, first)[0] in (1, 3, None)]
    if not orders:
        raise GmulabError(
            f"the model takes batches shaped (n, {written}), which are not grey or RGB images. "
            "It must take (n, C, H, W), (n, H, W, C) or (n, H, W), where C is 1 or 3."
        )
    # No image has a side of only 1 or 3 pixels, so an axis that is fixed at that size must hold the channels.
    orders = [first for first in orders if _axes(model, first)[0]] or orders
    if layout:
        if (layout == "nchw") not in orders:
            raise GmulabError(f"--layout is {layout}, but the model takes (n, {written}). Leave it out.")
        return [layout == "nchw"]
    names = model.axis_names or ("",)
    return [first for first in orders if CHANNEL_NAME.search(names[0 if first else -1])] or orders


def _axes(model: Model, channels_first: bool) -> tuple[int | None, ...]:
    """The model's (channels, height, width)."""
    if len(model.shape) == 2:
        return (1, *model.shape)
    return model.shape if channels_first else (model.shape[-1], *model.shape[:-1])


def _sides(model: Model, height: int | None, width: int | None, size: int | None) -> tuple[int, int]:
    if size and {height, width} - {size, None}:
        raise GmulabError(
            f"--image-size is {size}, but the model takes {width or 'any'} x {height or 'any'} pixels. Leave it out."
        )
    free_sides = (size, size) if size else declared_sides(model.metadata) or (None, None)
    height = height or free_sides[0]
    width = width or free_sides[1]
    if not (height and width):
        raise GmulabError("the model takes images of any size. Give the one that it was trained at, with --image-size.")
    if min(height, width) < SMALLEST_SIDE:
        raise GmulabError(f"the model takes {width} x {height} pixels, and corruptions need {SMALLEST_SIDE} a side.")
    return height, width


def _the_one_that_runs(candidates: list[Feeder]) -> Feeder:
    working = []
    errors = []
    for feeder in candidates:
        try:
            feeder.classes()
        except GmulabError as error:
            errors.append(error)
        else:
            working.append(feeder)
    if not working:
        raise errors[0]
    working = [feeder for feeder in working if not _takes_a_side_for_classes(feeder)] or working
    if len({feeder.channels_first for feeder in working}) > 1:
        raise GmulabError(
            "the model's file does not say which axis holds the channels, and it runs with them first or last. "
            "Give --layout nchw or --layout nhwc."
        )
    return working[0]


def _takes_a_side_for_classes(feeder: Feeder) -> bool:
    """Whether the number of scores changes with the size of the image, which shows that the layout is wrong.

    A model that pools may run without an error even though its channels and one of its sides have been swapped.
    """
    height, width, *channels = feeder.shape
    larger = replace(feeder, shape=(height + 1, width + 1, *channels))
    try:
        return larger.classes() != feeder.classes()
    except GmulabError:
        return False
