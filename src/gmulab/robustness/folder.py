"""A labelled folder that is looked through once, and then read a part at a time. Only the files' names are held."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from gmulab.data.images.decoding import UnreadableImageError, decode_image, find_ranges, fit_image
from gmulab.data.images.depth import Ranges, ranges_notes
from gmulab.data.images.folder import readable_images, sizes_text, why_left_out
from gmulab.errors import GmulabError


@dataclass(frozen=True)
class Folder:
    """The readable `files` under `path`, to be given this `shape`, which is (H, W) or (H, W, 3)."""

    path: Path
    files: list[str]
    shape: tuple[int, ...]
    crop: float | None
    resampling: Image.Resampling
    ranges: Ranges
    notes: list[str]
    # The model's own way to bring an image to that shape, if it has one.
    resizing: Callable[[Image.Image], Image.Image] | None = None

    def read(self, part: slice) -> np.ndarray:
        return np.stack([self._read_one(self.path / name) for name in self.files[part]])

    def _read_one(self, path: Path) -> np.ndarray:
        try:
            image = decode_image(path, self.ranges)
        except UnreadableImageError as error:
            raise GmulabError(f"{path} has changed since the start, and is now {error}. Start again.") from None
        if self.resizing:
            image = self.resizing(image)
        size = (self.shape[0], self.shape[1])
        return fit_image(image, size, grey=len(self.shape) == 2, crop=self.crop, resampling=self.resampling)


def survey(
    path: Path,
    names: list[str],
    left_out: dict[str, str],
    shape: tuple[int, ...],
    *,
    crop: float | None,
    resampling: Image.Resampling,
    grey: bool,
    ranges: Ranges | None,
    resizing: Callable[[Image.Image], Image.Image] | None = None,
) -> Folder:
    """Try each of the files `names`, so that a fault shows before the long work. Failures are added to `left_out`.

    Colour images may be given to a model of grey ones only if `grey` allows it. `ranges` say how training scaled images
    of more than 8 bits. Without them, the ranges are found from these files.
    """
    ranges = ranges or find_ranges(path / name for name in names)
    files: list[str] = []
    sizes: Counter[tuple[int, int]] = Counter()
    for name, image in readable_images(path, tqdm(names, "Reading", leave=False, disable=None), ranges, left_out):
        if len(shape) == 2 and not grey and _has_colour(image):
            raise GmulabError(
                f"the model takes grey images, with 1 channel, but {path / name} is in colour, with 3. "
                "Check the model and the folder, or add --grey to convert the images."
            )
        files.append(name)
        sizes[image.size] += 1
    if not files:
        raise GmulabError(f"the class folders of {path} hold no readable image.{why_left_out(left_out)}")
    note = f"The model takes {'grey' if len(shape) == 2 else 'colour'} images of {shape[1]} x {shape[0]} pixels."
    if resizing:
        note += f" These are resized and cropped as the model's own settings say, from {sizes_text(sizes)}."
    elif crop or set(sizes) != {(shape[1], shape[0])}:
        how = f"cropped to their central {crop:.1%} and resized" if crop else "stretched"
        note += f" These are {how}, from {sizes_text(sizes)}, with {resampling.name.lower()} interpolation."
    return Folder(path, files, shape, crop, resampling, ranges, [note, *ranges_notes(ranges)], resizing)


def sample(names: list[str], limit: int | None, seed: int) -> list[str]:
    """At most `limit` of `names`, drawn at random and kept in order."""
    chosen = set(shuffled(names, seed)[:limit])
    return [name for name in names if name in chosen]


def shuffled(names: list[str], seed: int) -> list[str]:
    return [names[index] for index in np.random.default_rng(seed).permutation(len(names))]


def _has_colour(image: Image.Image) -> bool:
    return image.mode == "RGB" and not image.getchannel("R") == image.getchannel("G") == image.getchannel("B")
