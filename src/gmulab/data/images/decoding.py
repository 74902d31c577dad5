"""One image file as upright 8-bit pixels, or the reason why it cannot be read."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image

from gmulab.data.images.depth import Ranges, common_ranges, to_bytes
from gmulab.errors import GmulabError

# Above the 108 megapixels of large phone and medium-format cameras.
MOST_MEGAPIXELS = 120
LONGEST_SIDE = 65_535
MOST_DECODED_MB = 1_000
TRAINING_RESAMPLING = Image.Resampling.BICUBIC

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PNG_DEPTH_OFFSET = 24
# What sets an image upright, for each value of EXIF's orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class DeepImage(NamedTuple):
    """A deep image, meaning one of more than 8 bits a channel, as its file stores it.

    `pixels` is (H, W, channels), and `turn` is the rotation or flip that sets the image upright.
    """

    pixels: np.ndarray
    turn: Image.Transpose | None
    zero_is_white: bool = False


class UnreadableImageError(GmulabError):
    """An image file cannot be read. The message holds only the reason, to be listed beside the file's name."""


def decode_image(path: Path, ranges: Ranges) -> Image.Image:
    """The image in `path`, upright, with any transparency filled with white, in the mode "L" or "RGB".

    An image of more than 8 bits is scaled to bytes by `ranges`.
    """
    with _explained(path):
        image, turn = _decode_deep(path, ranges) or _decode_ordinary(path)
        if image.has_transparency_data:
            image = _on_white(image)
        elif image.mode not in ("L", "RGB"):
            image = image.convert("L" if image.mode == "1" else "RGB")
        return image if turn is None else image.transpose(turn)


def fit_image(
    image: Image.Image,
    size: tuple[int, int],
    *,
    grey: bool,
    crop: float | None = None,
    resampling: Image.Resampling = TRAINING_RESAMPLING,
) -> np.ndarray:
    """`image` as uint8, (H, W) if `grey` and otherwise (H, W, 3), where `size` is (H, W).

    By default the image is stretched. With `crop`, it keeps its proportions: the largest central part of the right
    shape is found, and the middle `crop` of that part's width and height is kept.
    """
    height, width = size
    box = None if crop is None else _central_box(image, width, height, crop)
    return np.asarray(image.resize((width, height), resampling, box).convert("L" if grey else "RGB"))


def _central_box(image: Image.Image, width: int, height: int, crop: float) -> tuple[float, float, float, float]:
    """The part of `image` that torchvision's Resize and CenterCrop keep. Both round to whole pixels."""
    if image.width * height <= image.height * width:
        full_width = round(width / crop)
        full_height = max(height, full_width * image.height // image.width)
    else:
        full_height = round(height / crop)
        full_width = max(width, full_height * image.width // image.height)
    left = round((full_width - width) / 2)
    top = round((full_height - height) / 2)
    return (
        left * image.width / full_width,
        top * image.height / full_height,
        (left + width) * image.width / full_width,
        (top + height) * image.height / full_height,
    )


def find_ranges(paths: Iterable[Path]) -> dict[str, list[float]]:
    """The values to take for black and white in those of `paths` that have more than 8 bits.

    Of the other files, only the header is read.
    """

    def deep_images() -> Iterator[np.ndarray]:
        for path in paths:
            with suppress(UnreadableImageError), _explained(path):
                deep = _read_deep(path)
                if deep:
                    yield deep.pixels

    return common_ranges(deep_images())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn a decoder's exception into an UnreadableImageError with a plain reason, and silence its warnings."""
    log = tifffile.logger()
    was_disabled = log.disabled
    log.disabled = True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnreadableImageError:
        raise
    except MemoryError:
        # This stops the run, because skipping the image would make the results depend on the machine's memory.
        raise GmulabError(f"there is not enough memory to read {path}. Shrink it, or free some memory.") from None
    except Image.DecompressionBombError:
        raise UnreadableImageError(f"past the limit of {MOST_MEGAPIXELS} megapixels") from None
    except Image.UnidentifiedImageError:
        raise UnreadableImageError(
            "not an image in a known format, such as PNG, JPEG or TIFF" if path.stat().st_size else "an empty file"
        ) from None
    except Exception as error:  # a damaged file can make a decoder raise almost anything
        raise UnreadableImageError(f"unreadable ({getattr(error, 'strerror', None) or error})") from None
    finally:
        log.disabled = was_disabled


def _decode_ordinary(path: Path) -> tuple[Image.Image, Image.Transpose | None]:
    with Image.open(path) as image:
        _check_size(*image.size)
        image.load()
        return image, _turn(image)


def _decode_deep(path: Path, ranges: Ranges) -> tuple[Image.Image, Image.Transpose | None] | None:
    deep = _read_deep(path)
    if not deep:
        return None
    pixels = to_bytes(deep.pixels, ranges)
    if deep.zero_is_white:
        pixels[..., 0] = 255 - pixels[..., 0]
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), deep.turn


def _read_deep(path: Path) -> DeepImage | None:
    """The image in `path` if it has more than 8 bits, and otherwise None.

    Pillow keeps only the high byte of 16-bit colour and knows few of TIFF's types, so other decoders read those.
    """
    with path.open("rb") as file:
        header = file.read(PNG_DEPTH_OFFSET + 1)
    if header.startswith(TIFF_STARTS):
        return _read_deep_tiff(path)
    with Image.open(path) as image:
        _check_size(*image.size)
        if image.format == "PNG" and header[PNG_DEPTH_OFFSET] == 16:
            return DeepImage(np.atleast_3d(imagecodecs.png_decode(path.read_bytes())), _turn(image))
        if image.mode.startswith(("I", "F")):
            return DeepImage(np.atleast_3d(np.asarray(image)), _turn(image))
    return None


def _read_deep_tiff(path: Path) -> DeepImage | None:
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        kinds = tifffile.PHOTOMETRIC
        has_levels = page.photometric in (kinds.MINISBLACK, kinds.MINISWHITE, kinds.RGB)
        if page.dtype is None or page.dtype.itemsize == 1 or not has_levels:
            return None
        _check_size(page.imagewidth, page.imagelength)
        if page.nbytes > MOST_DECODED_MB * 1e6:
            raise UnreadableImageError(f"past the limit of {MOST_DECODED_MB:,} MB once decoded")
        if page.dtype.kind == "c" or page.imagedepth > 1:
            raise UnreadableImageError("holds a volume or complex numbers, not a picture")
        colours = 3 if page.photometric == kinds.RGB or page.samplesperpixel == 3 else 1
        # An extra channel that is not marked as opacity holds data, such as a spectral band or a stain. We refuse the
        # image rather than silently drop that channel.
        has_opacity = any(page.extrasamples[:1])
        if page.samplesperpixel != colours + has_opacity:
            raise UnreadableImageError(f"has {page.samplesperpixel} channels, and so is neither grey nor RGB")
        pixels = np.atleast_3d(np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray())
        turn = TURNS.get(page.tags.valueof(ExifTags.Base.Orientation))
        return DeepImage(pixels, turn, zero_is_white=page.photometric == kinds.MINISWHITE)


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_MEGAPIXELS * 1e6:
        raise UnreadableImageError(f"past the limit of {MOST_MEGAPIXELS} megapixels")
    if max(width, height) > LONGEST_SIDE:
        raise UnreadableImageError(f"past the limit of {LONGEST_SIDE:,} pixels on a side")


def _turn(image: Image.Image) -> Image.Transpose | None:
    """The rotation or flip that the image's EXIF orientation asks for, if any.

    Pillow's own `exif_transpose` is not used, because it rewrites every tag, and fails on a tag of an unexpected type.
    """
    try:
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # viewers show an image as it is stored if they cannot parse its tags
        return None


def _on_white(image: Image.Image) -> Image.Image:
    layer = image if image.mode == "RGBA" else image.convert("RGBA")
    white = Image.new("RGB", image.size, "white")
    white.paste(layer, mask=layer)
    return white
