"""Seeds derived from names, so that no result depends on what else ran, or in which order."""

import hashlib
import json


def derive_seed(*names: str | int | float) -> int:
    """A 63-bit seed that depends on `names` alone, and is the same on every machine."""
    return int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()[:8]) >> 1
