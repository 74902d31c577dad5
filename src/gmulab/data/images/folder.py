"""A folder of images with one subfolder per class."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from gmulab.data.account import account_text, printable
from gmulab.data.checksum import check_unchanged
from gmulab.data.context import Context
from gmulab.data.copies import copies_of_images
from gmulab.data.dataset import Dataset, Split
from gmulab.data.defaults import MAX_SIZE_MB
from gmulab.data.images.decoding import UnreadableImageError, decode_image, find_ranges, fit_image
from gmulab.data.images.depth import Ranges, ranges_notes
from gmulab.data.listing import Listing, as_text, list_files
from gmulab.data.splitting import Splitter, rare_classes, refuse_oversize
from gmulab.errors import GmulabError

TRAINING_NAMES = ("train", "training")
# In the order of preference for scoring.
HELD_OUT_NAMES = ("test", "testing", "val", "valid", "validation")
SPLIT_NAMES = {*TRAINING_NAMES, *HELD_OUT_NAMES}
REASONS_SHOWN = 5
FEW_GREY_LEVELS = 16


@dataclass(frozen=True)
class Images:
    """The images read from a folder. `x` is uint8: (n, size, size) if all are grey, and otherwise (n, size, size, 3).

    `ranges` are the black and white values that scaled the images of more than 8 bits. New images must be scaled by the
    same values before a model sees them. If the folder came already split, as into "train" and "test", `parts` (n,)
    names each image's top folder, and `own_split` names the folder to train on and the folder to score on.
    """

    x: np.ndarray
    labels: pd.Categorical
    dropped: dict[str, str]
    notes: list[str]
    ranges: Ranges
    parts: np.ndarray
    own_split: tuple[str, ...]
    files: list[str]

    def describe(self) -> dict[str, Any]:
        """What was read, as JSON."""
        classes = {name: int(count) for name, count in self.labels.value_counts().items()}
        read = {"rows": len(self.x), "classes": classes, "dropped": self.dropped, "notes": self.notes}
        return read | {"ranges": self.ranges, "own_split": self.own_split}

    @cached_property
    def copies(self) -> np.ndarray:
        """A number (n,) for each image, which its copies share."""
        return copies_of_images(self.x)

    def rows(self, seed: int | None, *, inner: bool = False) -> dict[str, np.ndarray]:
        """The images of each split. With no `seed`, all are for training. `inner` splits the training images again."""
        everything = np.arange(len(self.x))
        if seed is None:
            return {"train": everything}
        splitter = Splitter(self.labels.codes, copies=self.copies)
        if self.own_split:
            train, test = (np.flatnonzero(self.parts == part) for part in self.own_split)
            test = splitter.unseen(test, train)
        else:
            train, test = splitter.split(everything, seed)
        if inner:
            train, test = splitter.split(train, seed)
        if not len(test):
            raise GmulabError(
                "no image can be held out, since each is a copy of one that is trained on. Add different images."
            )
        return {"train": train, "test": test}

    def split(self, seed: int | None, *, inner: bool = False) -> Dataset:
        y = self.labels.codes.astype(np.int64)
        rows = self.rows(seed, inner=inner)
        splits = {name: Split(self.x[part], y[part]) for name, part in rows.items()}
        details: dict[str, Any] = self.describe() | {"test_rows": rows["test"].tolist() if "test" in rows else []}
        details["train_rows"] = rows["train"].tolist()
        return Dataset(splits, len(self.labels.categories), details=details)


def read_images(folder: Path, size: int, *, drop_rare_classes: bool = False, max_size: float = MAX_SIZE_MB) -> Images:
    """Every readable image under the class folders, upright, and stretched to `size` pixels square."""
    listing = list_files(folder)
    tops = _split_folders(listing)
    files, classes, dropped = _classes_in(folder, listing, tops)
    refuse_oversize(len(files) * size**2 * 3 / 2**20, max_size, f"{folder} has {len(files):,} images. Use fewer")
    ranges = find_ranges(folder / name for name in files)
    x = np.empty((len(files), size, size, 3), np.uint8)
    names: list[str] = []
    labels: list[str] = []
    parts: list[str] = []
    sizes: Counter[tuple[int, int]] = Counter()
    for name, image in readable_images(folder, files, ranges, dropped):
        x[len(labels)] = fit_image(image, (size, size), grey=False)
        labels.append(class_of(name.partition("/")[2] if tops else name))
        names.append(name)
        parts.append(class_of(name))
        sizes[image.size] += 1
    counts = pd.Series(labels, dtype=object).value_counts().sort_index()
    try:
        rare = rare_classes(counts, str(folder), drop=drop_rare_classes)
    except GmulabError as error:
        raise GmulabError(f"{error}{why_left_out(dropped)}") from None
    dropped |= {label: "holds no readable image" for label in classes if label not in counts}
    dropped |= dict.fromkeys(rare, "class too small to split")
    kept = np.flatnonzero(~pd.Series(labels).isin(rare))
    grey = all((image == image[..., :1]).all() for image in x[: len(labels)])
    x = x[kept, ..., 0] if grey else x[kept]
    notes = [f"Read as {'grey' if grey else 'colour'} images of {size} x {size} pixels, from {sizes_text(sizes)}."]
    notes += [*ranges_notes(ranges), *(_contrast_notes(x) if ranges else [])]
    labelled = pd.Categorical(np.array(labels, dtype=object)[kept])
    placed = np.array(parts)[kept]
    own_split = _own_split(folder, tops, placed, labelled)
    return Images(x, labelled, dropped, notes, ranges, placed, own_split, [names[index] for index in kept])


def image_folder(
    context: Context, *, path: str, checksum: str, split_seed: int | None, inner: bool = False, **options: Any
) -> Dataset:
    """The data task. The splits of one folder share a job, which reads it once."""
    return read_once(Path(path), checksum, **options).split(split_seed, inner=inner)


def list_classes(folder: Path) -> tuple[list[str], list[str], dict[str, str]]:
    """The files in class folders, the classes in order, and the reason for each entry that is left out."""
    return _classes_in(folder, list_files(folder), [])


def _classes_in(folder: Path, listing: Listing, tops: list[str]) -> tuple[list[str], list[str], dict[str, str]]:
    """As `list_classes`. If the class folders are inside folders such as "train" and "test", `tops` names those."""
    depth = 1 if tops else 0

    def is_inside(name: str) -> bool:
        return name.count("/") > depth and (not tops or name.partition("/")[0] in tops)

    left_out = {as_text(name): reason for name, reason in listing.left_out.items()}
    classes = sorted({as_text(name.split("/")[depth]) for name in listing.folders if is_inside(f"{name}/")})
    if not classes:
        raise GmulabError(
            f"{folder} has no subfolders. Put the images of each class in a subfolder named after it."
            + why_left_out(left_out)
        )
    if {name.lower() for name in classes} <= SPLIT_NAMES:
        raise GmulabError(
            f"the subfolders of {folder} look like splits, not classes. "
            f"Give one that has a subfolder for each class, such as {folder / classes[0]}."
        )
    left_out |= {as_text(name): "not in a class folder" for name in listing.files if not is_inside(name)}
    return [name for name in listing.files if is_inside(name)], classes, left_out


def _split_folders(listing: Listing) -> list[str]:
    """The folders such as "train" and "test" that hold class folders, with the one for training first."""
    nested = {name.partition("/")[0] for name in listing.files if name.count("/") > 1}
    found = [top for name in (*TRAINING_NAMES, *HELD_OUT_NAMES) for top in sorted(nested) if top.lower() == name]
    # Beside "car" and "plane", a lone "train" is a class.
    named = [name.lower() in SPLIT_NAMES for name in listing.folders if "/" not in name]
    return found if found and found[0].lower() in TRAINING_NAMES and sum(named) >= min(2, len(named)) else []


def _own_split(folder: Path, tops: list[str], parts: np.ndarray, labels: pd.Categorical) -> tuple[str, ...]:
    """The folder to train on and the folder to score on, or () if no held-out folder has labelled images."""
    held_out = [top for top in tops if top.lower() in HELD_OUT_NAMES and top in parts]
    if not held_out:
        return ()
    untrained = sorted(set(labels) - set(labels[parts == tops[0]]))
    if untrained:
        raise GmulabError(
            f'{folder / tops[0]} has no images of the class "{untrained[0]}", which another split has. '
            f"Add or respell that folder, or give {folder / tops[0]} alone."
        )
    return tops[0], held_out[0]


def class_of(name: str) -> str:
    return as_text(name.partition("/")[0])


def readable_images(
    folder: Path, names: Iterable[str], ranges: Ranges, left_out: dict[str, str]
) -> Iterator[tuple[str, Image.Image]]:
    """Yield each of the files `names` with its image. An unreadable file goes into `left_out`, with the reason."""
    for name in names:
        try:
            yield name, decode_image(folder / name, ranges)
        except UnreadableImageError as error:
            left_out[as_text(name)] = str(error)


def why_left_out(left_out: Mapping[str, str]) -> str:
    """A suffix for an error message, with the commonest reasons and an example of each."""
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    lines = []
    for reason, (first, *others) in sorted(by_reason.items(), key=lambda item: -len(item[1]))[:REASONS_SHOWN]:
        lines.append(printable(f"{first}{f' and {len(others):,} more' if others else ''}: {reason}"))
    return "\n  ".join([f"\nLeft out ({len(left_out):,}):", *lines]) if lines else ""


def sizes_text(sizes: Counter[tuple[int, int]]) -> str:
    """The commonest (width, height), and how many others there are."""
    (width, height), _ = sizes.most_common(1)[0]
    return f"{width} x {height}" + (f" and {len(sizes) - 1:,} other sizes" if len(sizes) > 1 else "")


@lru_cache(1)
def read_once(folder: Path, checksum: str, **options: Any) -> Images:
    check_unchanged(folder, checksum)
    images = read_images(folder, **options)
    print(account_text(images.describe()))
    return images


def _contrast_notes(x: np.ndarray) -> list[str]:
    """A note if most of the images have little contrast after scaling.

    One extreme pixel, or a marker for missing values such as -9999, is enough to widen the range for every image.
    """
    faint = sum(np.ptp(np.percentile(image, [5, 95])) < FEW_GREY_LEVELS for image in x)
    if faint <= len(x) / 2:
        return []
    return [
        f"{faint:,} of the images have little contrast on that scale: most of their pixels lie within "
        f"{FEW_GREY_LEVELS} grey levels. If a few extreme values widened the range, clip them first."
    ]
