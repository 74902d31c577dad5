"""The columns that identify a row of metrics.

This is a module of its own so that tasks can import it without importing the planning code.
"""

from typing import Any


def cell(**coordinates: Any) -> dict[str, Any]:
    """A column for each of `coordinates`, and a `setting` that joins them all, such as "rank=4;width=64"."""
    return {"setting": ";".join(f"{name}={value}" for name, value in coordinates.items()), **coordinates}
