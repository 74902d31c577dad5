"""A folder of images with one subfolder per class."""

import os
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from gmulab.data.account import account_text
from gmulab.data.checksum import check_unchanged
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.defaults import MAX_SIZE_MB
from gmulab.data.splitting import rare_classes, refuse_oversize, split_rows
from gmulab.errors import GmulabError

SPLIT_NAMES = {"train", "training", "test", "testing", "val", "valid", "validation"}
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Images:
    """`x` is uint8, (n, size, size) if every image is grey and (n, size, size, 3) otherwise."""

    x: np.ndarray
    labels: pd.Categorical
    dropped: dict[str, str]
    notes: list[str]

    def describe(self) -> dict[str, Any]:
        """What was read, as JSON."""
        classes = {name: int(count) for name, count in self.labels.value_counts().items()}
        return {"rows": len(self.x), "classes": classes, "dropped": self.dropped, "notes": self.notes}

    def split(self, seed: int) -> Dataset:
        y = self.labels.codes.astype(np.int64)
        splits = {name: Split(self.x[rows], y[rows]) for name, rows in split_rows(y, seed).items()}
        return Dataset(splits, len(self.labels.categories), details=self.describe())


def read_images(folder: Path, size: int, *, drop_rare_classes: bool = False, max_size: float = MAX_SIZE_MB) -> Images:
    """Every readable image under the class folders, upright, and stretched to `size` pixels square."""
    classes, dropped = _list_classes(folder)
    files = [(label, path) for label, paths in classes.items() for path in paths]
    refuse_oversize(len(files) * size**2 * 3 / 2**20, max_size, f"{folder} has {len(files):,} images. Use fewer")
    x = np.empty((len(files), size, size, 3), np.uint8)
    labels: list[str] = []
    sizes: Counter[tuple[int, int]] = Counter()
    for label, path in files:
        try:
            with Image.open(path) as image:
                original = image.size
                x[len(labels)] = np.asarray(_rgb(image).resize((size, size), Image.Resampling.BICUBIC))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            unknown = isinstance(error, Image.UnidentifiedImageError)
            dropped[_text(path.relative_to(folder))] = "not a readable image" if unknown else f"unreadable ({error})"
        else:
            labels.append(label)
            sizes[original] += 1
    counts = pd.Series(labels, dtype=object).value_counts().sort_index()
    dropped |= {label: "holds no image" for label in classes if label not in counts}
    rare = rare_classes(counts, str(folder), drop=drop_rare_classes)
    dropped |= dict.fromkeys(rare, "class too small to split")
    kept = np.flatnonzero(~pd.Series(labels).isin(rare))
    grey = all((image == image[..., :1]).all() for image in x[: len(labels)])
    x = x[kept, ..., 0] if grey else x[kept]
    (width, height), _ = sizes.most_common(1)[0]
    found = f"{width} x {height}" + (f" and {len(sizes) - 1:,} other sizes" if len(sizes) > 1 else "")
    notes = [f"Read as {'grey' if grey else 'colour'} images of {size} x {size} pixels, from {found}."]
    if copies := len(x) - len({hash(image.tobytes()) for image in x}):
        notes.append(f"{copies:,} of them repeat another image. Copies that fall in both splits flatter every model.")
    return Images(x, pd.Categorical(np.array(labels, dtype=object)[kept]), dropped, notes)


def image_folder(context: Context, *, path: str, checksum: str, split_seed: int, **options: Any) -> Dataset:
    """The data task. The splits of one folder share a job, which reads it once."""
    return _read_once(Path(path), checksum, **options).split(split_seed)


@lru_cache(1)
def _read_once(folder: Path, checksum: str, **options: Any) -> Images:
    check_unchanged(folder, checksum)
    images = read_images(folder, **options)
    print(account_text(images.describe()))
    return images


def _list_classes(folder: Path) -> tuple[dict[str, list[Path]], dict[str, str]]:
    """The files of each class, in a fixed order, and the entries that belong to no class."""
    entries = [entry for entry in sorted(folder.iterdir()) if _visible(entry.name)]
    classes = [entry for entry in entries if entry.is_dir()]
    if not classes:
        raise GmulabError(f"{folder} has no subfolders. Put the images of each class in a subfolder named after it.")
    if {entry.name.lower() for entry in classes} <= SPLIT_NAMES:
        raise GmulabError(
            f"the subfolders of {folder} look like splits, not classes. "
            f"gmulab makes its own splits, so give it one of them, such as {classes[0]}."
        )
    files: dict[str, list[Path]] = defaultdict(list)
    for entry in classes:
        for parent, subfolders, names in os.walk(entry):
            subfolders[:] = sorted(filter(_visible, subfolders))
            files[_text(entry.name)] += [Path(parent, name) for name in sorted(filter(_visible, names))]
    return files, {_text(entry.name): "not in a class folder" for entry in entries if not entry.is_dir()}


def _visible(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in SYSTEM_FILES


def _text(name: str | Path) -> str:
    """A file's name as text that can be stored, even if its bytes are not UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "backslashreplace"))


def _rgb(image: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow would clip these deeper images at 255 instead of scaling them.
        pixels = np.nan_to_num(np.asarray(image, np.float64))
        white = 1 if image.mode == "F" else 65535
        if pixels.min() < 0 or pixels.max() > white:
            raise ValueError(f"its values lie outside 0 to {white}")
        image = Image.fromarray(np.round(255 * pixels / white).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
