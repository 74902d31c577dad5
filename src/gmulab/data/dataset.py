"""The one form that all data takes, in memory and on disk."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from gmulab.storage import atomic, read_document, write_document


@dataclass(frozen=True)
class Split:
    """Inputs and targets.

    `x` is float32 (n, d) for tables, and uint8 (n, H, W) or (n, H, W, C) for images. `y` (n,) is int64
    for classes, and float64 for regression.
    """

    x: np.ndarray
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.y)

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The shape of one input as a network sees it: (d,) or (C, H, W)."""
        if self.x.ndim == 2:
            return self.x.shape[1:]
        return (self.x.shape[3] if self.x.ndim == 4 else 1, *self.x.shape[1:3])

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the contents."""
        digest = hashlib.sha256()
        for array in (self.x, self.y):
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


@dataclass(frozen=True)
class Dataset:
    """Named splits: usually "train" and "test", sometimes "validation" or further test sets.

    `classes` is 0 for regression. `provenance` holds short labels, such as {"source": "regenerated"}, that become
    columns of every metric measured on the data. `details` holds any other JSON worth keeping with it.
    """

    splits: dict[str, Split]
    classes: int
    provenance: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def regression(self) -> bool:
        """Whether the target is a number rather than a class."""
        return self.classes == 0

    def with_validation(self) -> "Dataset":
        """This dataset with its last `details["validation_rows"]` training rows moved to a split named "validation"."""
        train = self.splits["train"]
        cut = -self.details["validation_rows"]
        parts = {"train": Split(train.x[:cut], train.y[:cut]), "validation": Split(train.x[cut:], train.y[cut:])}
        return replace(self, splits=self.splits | parts)

    def save(self, folder: Path) -> None:
        for name, split in self.splits.items():
            for part, array in (("x", split.x), ("y", split.y)):
                with atomic(folder / f"{name}_{part}.npy") as partial:
                    np.save(partial, array)
        description = {"classes": self.classes, "provenance": self.provenance, "details": self.details}
        write_document(folder / "dataset.json", {"splits": list(self.splits), **description})

    @classmethod
    def load(cls, folder: Path) -> "Dataset":
        """Open a saved dataset. Inputs are memory-mapped copy-on-write, so the files never change."""
        saved = read_document(folder / "dataset.json")
        splits = {
            name: Split(np.load(folder / f"{name}_x.npy", mmap_mode="c"), np.load(folder / f"{name}_y.npy"))
            for name in saved["splits"]
        }
        return cls(splits, saved["classes"], saved["provenance"], saved["details"])
