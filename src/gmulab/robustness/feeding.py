"""From uint8 images to the batches that a model's file declares: their size, colours, scale and layout."""

from dataclasses import dataclass

import numpy as np

from gmulab.corruptions.batches import SMALLEST_SIDE
from gmulab.errors import GmulabError
from gmulab.robustness.model_files import Model
from gmulab.robustness.predictors import checked_outputs

# The means and deviations of pixels in [0, 1] that each value of --normalize stands for.
NORMALIZATIONS = {
    "0..1": ("0", "1"),
    "-1..1": ("0.5", "0.5"),
    "0..255": ("0", str(1 / 255)),
    "imagenet": ("0.485,0.456,0.406", "0.229,0.224,0.225"),
}


@dataclass(frozen=True)
class Feeder:
    """A model as a function of uint8 images of `shape`, (H, W) or (H, W, 3). `scale` says how pixels are scaled."""

    model: Model
    shape: tuple[int, ...]
    mean: np.ndarray
    std: np.ndarray
    scale: str

    def __call__(self, images: np.ndarray) -> np.ndarray:
        batch = images.reshape(*images.shape[:3], -1)
        if not self.model.takes_bytes:
            batch = (batch / np.float32(255) - self.mean) / self.std
        if _channels_first(self.model.shape):
            batch = np.moveaxis(batch, -1, 1)
        elif len(self.model.shape) == 2:
            batch = batch[..., 0]
        # A model that was exported for one size of batch has the last image repeated to fill it.
        batch = batch.take(np.arange(max(len(batch), self.model.fewest)), axis=0, mode="clip")
        try:
            outputs = self.model.run(np.ascontiguousarray(batch))
        except Exception as error:  # neither onnxruntime nor torch has one class for its errors
            raise GmulabError(
                f"the model failed on a batch shaped {batch.shape}: {error}\n"
                "Check --image-size and --batch-size against the example that it was exported with."
            ) from error
        return checked_outputs(outputs, len(batch))[: len(images)]

    def classes(self) -> int | None:
        """How many classes the model scores, or None if it returns labels."""
        outputs = self(np.random.default_rng(0).integers(256, size=(1, *self.shape), dtype=np.uint8))
        return outputs.shape[1] if outputs.ndim == 2 else None


def feeder_for(model: Model, size: int | None, normalize: str | None, mean: str | None, std: str | None) -> Feeder:
    """The arguments are the command's options."""
    shape = _image_shape(model.shape, size)
    if model.takes_bytes and (normalize or mean or std):
        raise GmulabError("the model takes uint8 pixels as they are. Leave out --normalize, --mean and --std.")
    if bool(mean) != bool(std) or (mean and normalize):
        raise GmulabError("give either --normalize, or both --mean and --std.")
    scale = _scale_text(model, normalize, mean, std)
    if not (mean and std):
        mean, std = NORMALIZATIONS[normalize or "0..1"]
    channels = 3 if len(shape) == 3 else 1
    means, deviations = _per_channel(mean, channels), _per_channel(std, channels)
    if not (deviations > 0).all() or (np.abs(means) > 1).any():
        raise GmulabError("--mean and --std are for pixels from 0 to 1, and --std must be above 0. Divide them by 255.")
    return Feeder(model, shape, means, deviations, scale)


def _scale_text(model: Model, normalize: str | None, mean: str | None, std: str | None) -> str:
    if model.takes_bytes:
        return "Pixels are given as bytes."
    if mean or normalize == "imagenet":
        origin = f"a mean of {mean} and a deviation of {std}" if mean else "ImageNet's means and deviations"
        return f"Pixels are scaled from 0 to 1, and normalised by {origin}."
    if normalize or model.is_ours:
        return f"Pixels are scaled from {(normalize or '0..1').replace('..', ' to ')}."
    # The file does not say, and a wrong scale may cost only some points, which nobody would notice.
    return "Pixels are scaled from 0 to 1. Most pretrained models need --normalize imagenet instead."


def _channels_first(declared: tuple[int | None, ...]) -> bool:
    return len(declared) == 3 and declared[0] in (1, 3)


def _image_shape(declared: tuple[int | None, ...], size: int | None) -> tuple[int, ...]:
    sides = (*declared[1:], declared[0]) if _channels_first(declared) else declared
    height, width, channels = (*sides, 1, None, None)[:3]
    if len(declared) not in (2, 3) or channels not in (1, 3):
        written = ", ".join(str(side or "any") for side in declared)
        raise GmulabError(
            f"the model takes batches shaped (n, {written}), which are not grey or RGB images. "
            "It must take (n, C, H, W), (n, H, W, C) or (n, H, W), where C is 1 or 3."
        )
    if size and {height, width} - {size, None}:
        raise GmulabError(f"--image-size is {size}, but the model takes {width} x {height} pixels. Leave it out.")
    height, width = height or size, width or size
    if not (height and width):
        raise GmulabError("the model takes images of any size. Give the one that it was trained at, with --image-size.")
    if min(height, width) < SMALLEST_SIDE:
        raise GmulabError(f"the model takes {width} x {height} pixels, and corruptions need {SMALLEST_SIDE} a side.")
    return (height, width) if channels == 1 else (height, width, 3)


def _per_channel(text: str, channels: int) -> np.ndarray:
    try:
        values = np.array(text.split(","), np.float32)
    except ValueError:
        values = np.array([])
    if len(values) not in (1, channels) or not np.isfinite(values).all():
        raise GmulabError(
            f'the model takes {"RGB" if channels == 3 else "grey"} images, which "{text}" cannot normalise. '
            "Give --mean and --std one number each, or one for each channel, with commas between them."
        )
    return values
