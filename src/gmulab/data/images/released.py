"""Published corrupted test sets. Each function is a data task whose splits are named after the corruptions.

Archives are read in place and nothing is unpacked, so no name inside one can decide where a file is written.
"""

import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.images.published import Files, checked_split, fetch_all, read_norb
from gmulab.errors import GmulabError

Member = TypeVar("Member")
NORB_BLANK = 5


def mnist_c(context: Context, *, name: str, files: Files, corruptions: Sequence[str]) -> Dataset:
    path = fetch_all(context, name, files)["archive"]
    with zipfile.ZipFile(path) as archive:
        members = {member.filename: member for member in archive.infolist()}

        def read(corruption: str, part: str) -> np.ndarray:
            with archive.open(_member(members, f"mnist_c/{corruption}/test_{part}.npy", path)) as file:
                return np.lib.format.read_array(file)

        splits = {kind: checked_split(name, read(kind, "images")[..., 0], read(kind, "labels")) for kind in corruptions}
    return _released(splits, classes=10, severities=1)


def cifar10_c(context: Context, *, name: str, files: Files, corruptions: Sequence[str]) -> Dataset:
    """Each split holds the test set five times, from the weakest severity to the strongest."""
    path = fetch_all(context, name, files)["archive"]
    with tarfile.open(path, "r:") as archive:
        offsets = {member.name.removeprefix("./"): member.offset_data for member in archive if member.isfile()}
    arrays = {
        kind: _mapped(path, _member(offsets, f"CIFAR-10-C/{kind}.npy", path)) for kind in ["labels", *corruptions]
    }
    splits = {kind: checked_split(name, arrays[kind], np.array(arrays["labels"])) for kind in corruptions}
    return _released(splits, classes=10, severities=5)


def cluttered_norb(context: Context, *, name: str, files: Files, corruptions: Sequence[str]) -> Dataset:
    """The test set of the full NORB, without the class of blank backgrounds that smallNORB lacks."""
    paths = fetch_all(context, name, files)
    parts = [checked_split(name, *read_norb(paths[f"images_{part}"], paths[f"labels_{part}"])) for part in (1, 2)]
    x, y = (np.concatenate([getattr(part, array)[part.y != NORB_BLANK] for part in parts]) for array in "xy")
    return _released(dict.fromkeys(corruptions, Split(x, y)), classes=5, severities=1)


def _released(splits: dict[str, Split], classes: int, severities: int) -> Dataset:
    return Dataset(splits, classes, {"source": "released"}, {"severities": severities})


def _member(members: Mapping[str, Member], name: str, archive: Path) -> Member:
    if name not in members:
        raise GmulabError(f"{archive} holds no file {name}. Replace it with the published archive.")
    return members[name]


def _mapped(path: Path, offset: int) -> np.ndarray:
    """The .npy file that starts at `offset` in the uncompressed archive `path`, memory-mapped."""
    with path.open("rb") as file:
        file.seek(offset)
        old = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = header(file)
        if dtype.hasobject:
            raise GmulabError(f"{path} holds Python objects, not numbers. Replace it with the published archive.")
        return np.memmap(path, dtype, "r", file.tell(), shape, "F" if fortran else "C")
