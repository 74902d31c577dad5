"""The command's options, which its help explains."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    classes: str | None
    normalize: str | None
    mean: str | None
    std: str | None
    bgr: bool
    layout: str | None
    image_size: int | None
    crop: float | None
    grey: bool
    suite: str | None
    corruptions: Sequence[str] | None
    severities: Sequence[int] | None
    limit: int | None
    batch_size: int
    seed: int
    adapt: bool = False
    strength: float | None = None
    save: bool = False
