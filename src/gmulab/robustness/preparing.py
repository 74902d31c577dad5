"""What the options and the model's file settle, before any image is read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pandas.api.types import infer_dtype
from PIL import Image

from gmulab.data.images.decoding import TRAINING_RESAMPLING
from gmulab.data.images.folder import class_of
from gmulab.errors import GmulabError
from gmulab.robustness.classes import are_output_numbers, as_scores, match_classes, read_class_names
from gmulab.robustness.feeding import Feeder
from gmulab.robustness.layout import feeder_for
from gmulab.robustness.metadata import (
    declared_classes,
    declared_crop,
    declared_resampling,
    declared_scale,
    declares_bgr,
)
from gmulab.robustness.model import Model
from gmulab.robustness.options import Options
from gmulab.robustness.scales import HOW_TO_GIVE, UNIT_SCALE, Scale, scale_of_options
from gmulab.robustness.training_mode import check_behaviour

IMAGENET_C_RESAMPLING = Image.Resampling.BILINEAR


@dataclass(frozen=True)
class Prepared:
    """`numbers` has the output for each class folder, and `rule` says in words how they were matched.

    `scale_source` is "options" or "file", or None if the feeder's scale is still to be found.
    """

    feeder: Feeder
    scale_source: str | None
    resampling: Image.Resampling
    numbers: dict[str, int]
    rule: str
    order_is_assumed: bool
    classes: list[str] | None
    crop: float | None


def prepare(model: Model, files: list[str], folders: list[str], options: Options) -> Prepared:
    """`files` are the images, which lie in the class `folders`."""
    model = replace(model, most=min(max(options.batch_size, model.fewest), model.most))
    feeder = feeder_for(model, options.image_size, options.layout)
    scale, scale_source = _known_scale(feeder, options)
    feeder = replace(feeder, scale=scale)
    if not model.is_ours:
        check_behaviour(feeder)

    outputs = feeder.classes()
    if len(folders) != outputs:  # An empty folder counts only where it holds a class's place.
        folders = sorted(set(map(class_of, files))) or folders
    if options.classes:
        names: list[str] | None = read_class_names(Path(options.classes).expanduser(), outputs)
    else:
        names = model.classes or declared_classes(model.metadata) or _closest(model.spellings, folders)
    classes = names
    returns_text = infer_dtype(feeder(feeder.noise(1)).ravel()) == "string"
    prefer_sorted = model.is_ours and names is None
    if returns_text:
        names = names or folders
        feeder = replace(feeder, model=_with_scores(model, names))
    elif names and not options.classes and are_output_numbers(folders, names):
        names = None
    numbers, rule = match_classes(folders, outputs, names, prefer_sorted=prefer_sorted)
    crop = options.crop or declared_crop(model.metadata)
    return Prepared(feeder, scale_source, _resampling(model), numbers, rule, names is None, classes, crop)


def _closest(spellings: Sequence[list[str]], folders: list[str]) -> list[str] | None:
    """The list of classes that has the most of the `folders`' names."""
    return max(spellings, key=lambda names: len(set(names) & set(folders)), default=None)


def _known_scale(feeder: Feeder, options: Options) -> tuple[Scale, str | None]:
    model = feeder.model
    given = scale_of_options(options.normalize, options.mean, options.std)
    if model.takes_bytes and given:
        raise GmulabError("the model takes uint8 pixels as they are. Leave out --normalize, --mean and --std.")
    if model.is_ours and (given not in (None, UNIT_SCALE) or options.bgr):
        raise GmulabError(
            "gmulab's own models take pixels from 0 to 1. Leave out --normalize, --mean, --std and --bgr."
        )
    declared = UNIT_SCALE if model.is_ours or model.takes_bytes else declared_scale(model.metadata)
    scale = replace(given or declared or UNIT_SCALE, bgr=options.bgr or declares_bgr(model.metadata))
    if not scale.fits(feeder.channels):
        colours = "RGB" if feeder.channels == 3 else "grey"
        raise GmulabError(f"the model takes {colours} images, which {scale.as_options()} does not fit. {HOW_TO_GIVE}")
    if given:
        return scale, "options"
    return scale, "file" if declared else None


def _with_scores(model: Model, names: list[str]) -> Model:
    return replace(model, run=lambda batch: as_scores(model.run(batch), names))


def _resampling(model: Model) -> Image.Resampling:
    if model.is_ours:
        return TRAINING_RESAMPLING
    declared = declared_resampling(model.metadata)
    return IMAGENET_C_RESAMPLING if declared is None else declared
