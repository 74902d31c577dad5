"""Where a row of metrics belongs. Tasks import this, so it stays apart from the planning code."""

from typing import Any


def cell(**coordinates: Any) -> dict[str, Any]:
    """The columns that place a row of metrics: each coordinate, and a `setting` that spells them all out."""
    return {"setting": ";".join(f"{name}={value}" for name, value in coordinates.items()), **coordinates}
