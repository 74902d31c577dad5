"""What a task's function is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gmulab.data.dataset import Dataset


@dataclass
class Context:
    """A task's inputs, its output folder, and this machine's settings. None of these is part of the task's digest."""

    folder: Path
    inputs: Mapping[str, Path] = field(default_factory=dict)
    # Inputs that are generated on demand rather than stored.
    generated: Mapping[str, Callable[[], Dataset]] = field(default_factory=dict)
    mirrors: tuple[Path, ...] = ()
    downloads: Path = Path("downloads")
    device: str = "auto"
    threads: int = 1
    checkpoint_seconds: float = 300.0
    # Filled in by the task: any JSON worth keeping in its record.
    notes: dict[str, Any] = field(default_factory=dict)
    # The provenance of every dataset that the task has opened.
    provenance: dict[str, str] = field(default_factory=dict)

    def dataset(self, name: str = "data") -> Dataset:
        """The input `name`, as a dataset. Other tasks may share its arrays, so leave them unchanged."""
        data = self.generated[name]() if name in self.generated else Dataset.load(self.inputs[name])
        self.provenance.update(data.provenance)
        return data
