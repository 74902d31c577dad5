"""The ways in which bytes become a model's input, and the options that name them."""

from dataclasses import dataclass, replace

import numpy as np

from gmulab.errors import GmulabError


@dataclass(frozen=True)
class Scale:
    """A scaling of pixels from 0 to 1: subtract `mean`, and divide by `std`.

    Each has one value, or one for each channel. If `bgr`, the colours are reversed first, so the values are in the
    model's order.
    """

    mean: tuple[float, ...]
    std: tuple[float, ...]
    bgr: bool = False

    @property
    def name(self) -> str | None:
        """The value of --normalize that stands for this scale, if any does."""
        return next((name for name, usual in USUAL_SCALES.items() if usual == replace(self, bgr=False)), None)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """`pixels` are uint8, with the channels last."""
        return (pixels / np.float32(255) - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)

    def fits(self, channels: int) -> bool:
        return {len(self.mean), len(self.std)} <= {1, channels}

    def as_options(self) -> str:
        options = f"--normalize {self.name}" if self.name else f"--mean {_listed(self.mean)} --std {_listed(self.std)}"
        return options + (" --bgr" if self.bgr else "")

    def in_words(self) -> str:
        if self.name == "imagenet":
            return "scaled from 0 to 1, and normalised by ImageNet's means and deviations"
        if self.name:
            return f"scaled from {self.name.replace('..', ' to ')}"
        origin = f"a mean of {_listed(self.mean)} and a deviation of {_listed(self.std)}"
        return f"scaled from 0 to 1, and normalised by {origin}"


USUAL_SCALES = {
    "0..1": Scale((0,), (1,)),
    "-1..1": Scale((0.5,), (0.5,)),
    "0..255": Scale((0,), (1 / 255,)),
    "imagenet": Scale((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
}
UNIT_SCALE = USUAL_SCALES["0..1"]
HOW_TO_GIVE = "Give the scale that the model was trained on, with --normalize or with --mean and --std."


def scale_of_options(normalize: str | None, mean: str | None, std: str | None) -> Scale | None:
    if bool(mean) != bool(std) or (mean and normalize):
        raise GmulabError("give either --normalize, or both --mean and --std.")
    if not (mean and std):
        return USUAL_SCALES[normalize] if normalize else None
    scale = Scale(_numbers(mean), _numbers(std))
    if min(scale.std) <= 0 or np.abs(scale.mean).max() > 1:
        raise GmulabError("--mean and --std are for pixels from 0 to 1, and --std must be above 0. Divide them by 255.")
    return scale


def _numbers(text: str) -> tuple[float, ...]:
    try:
        values = tuple(float(value) for value in text.split(","))
    except ValueError:
        values = ()
    if not values or not np.isfinite(values).all():
        raise GmulabError(
            f'"{text}" cannot normalise pixels. '
            "Give --mean and --std one number each, or one for each channel, with commas between them."
        )
    return values


def _listed(values: tuple[float, ...]) -> str:
    return ",".join(f"{value:.4g}" for value in values)
