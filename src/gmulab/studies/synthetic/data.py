"""The task that generates a synthetic dataset inside the job that needs it."""

from collections.abc import Mapping
from typing import Any

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.data.synthetic import generate


def draw(context: Context, *, task: str, seed: int, sizes: Mapping[str, int], options: Mapping[str, Any]) -> Dataset:
    return generate(task, seed, sizes, **options)
