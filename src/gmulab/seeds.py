"""Seeds derived from names, so that no result depends on what else ran, or in which order."""

import hashlib
import json
from collections.abc import Sequence


def derive_seed(*names: str | int | float) -> int:
    """A 63-bit seed that depends on `names` alone, and is the same on every machine."""
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:8]) >> 1


def seeds_of(seeds: int | Sequence[int]) -> Sequence[int]:
    """The seeds that a count or a list stands for."""
    return range(seeds) if isinstance(seeds, int) else seeds
