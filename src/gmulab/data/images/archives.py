"""Photographs that are published as one archive. Each public function is a data task."""

import tarfile
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
from PIL import Image

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.data.images.decoding import fit_image
from gmulab.data.images.published import SPLITS, Files, checked_split, fetch_all
from gmulab.errors import GmulabError

# A record has the coarse label, the fine label, and three colour planes.
_CIFAR100_RECORD = 2 + 3 * 32 * 32
_SPLIT_OF_FOLDER = {"train": "train", "test": "test", "val": "test"}
_SUFFIXES = {".jpeg", ".jpg", ".png"}


def cifar100(context: Context, *, name: str, files: Files) -> Dataset:
    """The binary version, with its 100 fine labels."""
    path = fetch_all(context, name, files)["archive"]
    splits = {}
    with tarfile.open(path) as archive:
        for member in archive:
            split = PurePosixPath(member.name).name.removesuffix(".bin")
            file = archive.extractfile(member)
            if file and split in SPLITS and member.size % _CIFAR100_RECORD == 0:
                records = np.frombuffer(file.read(), np.uint8).reshape(-1, _CIFAR100_RECORD)
                images = records[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
                splits[split] = checked_split(name, images, records[:, 1])
    if set(splits) != set(SPLITS):
        raise GmulabError(f"{path} lacks a whole train.bin or test.bin. It must be the binary version of CIFAR-100.")
    return Dataset({split: splits[split] for split in SPLITS}, classes=100)


def class_folders(context: Context, *, name: str, files: Files, shape: Sequence[int]) -> Dataset:
    """A tar archive of train/CLASS/IMAGE, and the same under test or val, with each image fitted to `shape`."""
    path = fetch_all(context, name, files)["archive"]
    channels, height, width = shape
    found: dict[str, dict[PurePosixPath, np.ndarray]] = {split: {} for split in SPLITS}
    held_out_folders = set()
    with tarfile.open(path) as archive:
        for member in archive:
            place = PurePosixPath(member.name)
            folder = place.parent.parent.name
            is_image = member.isfile() and place.suffix.lower() in _SUFFIXES and not place.name.startswith(".")
            if is_image and folder in _SPLIT_OF_FOLDER:
                held_out_folders |= {folder} - {"train"}
                with Image.open(archive.extractfile(member) or member.name) as image:
                    pixels = fit_image(image.convert("RGB"), (height, width), grey=channels == 1, crop=1)
                found[_SPLIT_OF_FOLDER[folder]][place] = pixels
    if not found["train"] or len(held_out_folders) != 1:
        raise GmulabError(f"{path} must hold images as train/CLASS/IMAGE, and likewise under one of test and val.")

    classes = sorted({place.parent.name for images in found.values() for place in images})
    splits = {}
    for split, images in found.items():
        # The order in an archive depends on the machine that packed it.
        places = sorted(images)
        labels = np.array([classes.index(place.parent.name) for place in places])
        splits[split] = checked_split(name, np.stack([images[place] for place in places]), labels)
    return Dataset(splits, classes=len(classes))
