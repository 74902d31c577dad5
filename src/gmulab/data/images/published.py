"""Published image datasets, read from their files. Each function is a data task."""

import gzip
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.download import Remote, fetch, find_in_mirrors
from gmulab.errors import GmulabError

Files = Mapping[str, Mapping[str, Any]]
SPLITS = ("train", "test")
NORB_TYPES = {0x1E3D4C55: "u1", 0x1E3D4C54: "<i4"}


def idx(context: Context, *, name: str, files: Files) -> Dataset:
    """MNIST's format."""
    paths = fetch_all(context, name, files)
    return _dataset(name, {s: (_read_idx(paths[f"{s}_images"]), _read_idx(paths[f"{s}_labels"])) for s in SPLITS})


def cifar10(context: Context, *, name: str, files: Files, unpacked: Mapping[str, str] | None = None) -> Dataset:
    """The binary version, in which a record is a label and three colour planes.

    `unpacked` has the checksum of each file in the archive. If a mirror holds them all, the archive is not needed.
    """
    found = {
        file: _in_mirrors(Remote(file, checksums=[checksum]), context) for file, checksum in (unpacked or {}).items()
    }
    contents = {file: path.read_bytes() for file, path in found.items() if path}
    path = Path("cifar-10-batches-bin")
    if not contents or len(contents) < len(found):
        try:
            path = fetch_all(context, name, files)["archive"]
        except GmulabError as error:
            if contents:
                raise GmulabError(
                    f"{error}\nThe unpacked folder lacks a whole {min(found.keys() - contents)}."
                ) from None
            raise
        with tarfile.open(path) as archive:
            members = (member for member in archive if member.isfile() and member.name.endswith(".bin"))
            contents = {Path(each.name).name: file.read() for each in members if (file := archive.extractfile(each))}
    batches = {
        file: _reshaped(np.frombuffer(content, np.uint8), (-1, 3073), path) for file, content in contents.items()
    }
    arrays = {}
    for split, prefix in (("train", "data_batch"), ("test", "test_batch")):
        parts = [batches[batch] for batch in sorted(batches) if batch.startswith(prefix)]
        if not parts:
            raise GmulabError(f"{path} holds no {prefix}*.bin. It must be the binary version of CIFAR-10.")
        records = np.concatenate(parts)
        arrays[split] = (records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), records[:, 0])
    return _dataset(name, arrays)


def _in_mirrors(file: Remote, context: Context) -> Path | None:
    return next((path for path in find_in_mirrors(file.name, context.mirrors) if not file.fault(path)), None)


def svhn(context: Context, *, name: str, files: Files) -> Dataset:
    """MATLAB files with the images along the last axis, and the label 10 for the digit 0."""
    saved = {split: loadmat(path) for split, path in fetch_all(context, name, files).items()}
    return _dataset(name, {s: (np.moveaxis(saved[s]["X"], -1, 0), saved[s]["y"].ravel() % 10) for s in SPLITS})


def small_norb(context: Context, *, name: str, files: Files) -> Dataset:
    """Stereo pairs, whose two views become two channels."""
    paths = fetch_all(context, name, files)
    return _dataset(name, {split: read_norb(paths[f"{split}_images"], paths[f"{split}_labels"]) for split in SPLITS})


def npz(context: Context, *, name: str, files: Files) -> Dataset:
    """NumPy's archive, with x_train, y_train, x_test and y_test."""
    path = fetch_all(context, name, files)["archive"]
    with np.load(path) as saved:
        missing = {f"{part}_{split}" for part in "xy" for split in SPLITS} - set(saved)
        if missing:
            raise GmulabError(f"{path} lacks the arrays {', '.join(sorted(missing))}")
        return _dataset(name, {split: (saved[f"x_{split}"], saved[f"y_{split}"].ravel()) for split in SPLITS})


def fetch_all(context: Context, name: str, files: Files) -> dict[str, Path]:
    """The checked path of each of the dataset's `files`. One error names all that are missing."""
    paths = {}
    problems = []
    for role, file in files.items():
        try:
            paths[role] = fetch(Remote(**file), context.mirrors, context.downloads / name)
        except GmulabError as error:
            problems.append(str(error))
    if problems:
        raise GmulabError("\n".join([*problems, f'To go on without it, add "{name}" to the config key "exclude".']))
    return paths


def checked_split(name: str, x: np.ndarray, y: np.ndarray) -> Split:
    if x.dtype != np.uint8 or x.ndim not in (3, 4):
        raise GmulabError(f"{name}: images must be uint8, (N, H, W) or (N, H, W, C), not {x.dtype} {x.shape}")
    if not len(x) or y.shape != (len(x),) or y.min() < 0 or (y % 1).any():
        raise GmulabError(f"{name}: {len(x)} images need as many whole labels from 0 up, not {y.dtype} {y.shape}")
    return Split(np.ascontiguousarray(x), y.astype(np.int64))


def read_norb(images: Path, labels: Path) -> tuple[np.ndarray, np.ndarray]:
    return _read_norb_matrix(images).transpose(0, 2, 3, 1), _read_norb_matrix(labels)


def _dataset(name: str, arrays: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Dataset:
    splits = {split: checked_split(name, x, y) for split, (x, y) in arrays.items()}
    return Dataset(splits, classes=1 + max(int(split.y.max()) for split in splits.values()))


def _read_idx(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes())
    if content[:3] != b"\0\0\x08":
        raise GmulabError(f"{path} is not an IDX file of bytes. Replace it with the published file.")
    shape = np.frombuffer(content, ">i4", content[3], 4)
    return _reshaped(np.frombuffer(content, np.uint8, offset=4 + shape.nbytes), tuple(shape.tolist()), path)


def _read_norb_matrix(path: Path) -> np.ndarray:
    content = gzip.decompress(path.read_bytes())
    magic, axes = (int.from_bytes(content[start : start + 4], "little") for start in (0, 4))
    if magic not in NORB_TYPES:
        raise GmulabError(f"{path} is not a NORB matrix. Replace it with the published file.")
    # The header always holds at least three sizes, even for a one-dimensional array.
    sizes = np.frombuffer(content, "<i4", max(3, axes), 8)
    values = np.frombuffer(content, NORB_TYPES[magic], offset=8 + sizes.nbytes)
    return _reshaped(values, tuple(sizes[:axes].tolist()), path)


def _reshaped(values: np.ndarray, shape: tuple[int, ...], path: Path) -> np.ndarray:
    try:
        return values.reshape(shape)
    except ValueError:
        raise GmulabError(f"{path} holds {values.size:,} values, which is not {shape}. Get it again.") from None
