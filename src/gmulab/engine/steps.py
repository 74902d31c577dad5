"""Work whose outputs have fixed names: metrics, statistics, tables, figures and the report."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gmulab.engine.calls import Call
from gmulab.engine.code import code_in, load_code
from gmulab.engine.logs import run_logged
from gmulab.engine.paths import RECORD
from gmulab.engine.resources import collect_garbage_rarely
from gmulab.engine.task import Labels, Task
from gmulab.references import resolve
from gmulab.storage import digest_of, file_hash, read_document, write_document


@dataclass(frozen=True, eq=False)
class Step:
    """A `call` that reads `files` and the results of `tasks`, and writes `outputs`.

    Their paths cannot hold a digest, and timestamps do not survive a clone. So the file `provenance` travels with
    them, and has the digest, a hash of what was read and one of each output. `fields` fill in the paths of its rule.
    """

    rule: str
    name: str
    call: Call
    outputs: Sequence[str]
    provenance: str
    files: Sequence[str] = ()
    tasks: Sequence[Task] = ()
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def describe(self, scale: str) -> dict[str, Any]:
        reads = [*self.files, *(f"{task.folder(scale)}/{RECORD}" for task in self.tasks)]
        return {"call": self.call, "reads": reads, "outputs": self.outputs, "provenance": self.provenance}


def expected_provenance(step: Mapping[str, Any], hashed: Callable[[str], str] = file_hash) -> dict[str, Any]:
    """What the provenance of the described `step` must say for its outputs to be trusted."""
    return {
        "digest": digest_of(step["call"], code_in(_code_text(step["call"])).digest),
        "signature": digest_of(list(map(hashed, step["reads"]))),
        "written": {Path(output).name: hashed(output) for output in step["outputs"]},
    }


def run_step(step: Mapping[str, Any]) -> None:
    """Write a step's outputs, and then its provenance, which also gets whatever its function returns."""
    load_code(_code_text(step["call"]))
    Path(step["provenance"]).unlink(missing_ok=True)
    details = resolve(step["call"]["function"])(**step["call"]["options"])
    write_document(Path(step["provenance"]), {**(details or {}), **expected_provenance(step)})


def _code_text(call: Call) -> str:
    """The call as JSON that names its code. A study's `protocol` is only stored, so its modules are never run."""
    return json.dumps({**call, "options": call["options"] | {"protocol": None}})


def point_at(folder: str, labels: Labels, out: str) -> Labels:
    """The content of the run.json at `out`: a path that a person can type, which leads to the `folder` of a run."""
    return {"folder": os.path.relpath(folder, Path(out).parent), **labels}


def main(settings: str, log: str) -> int:
    """Run the step that the file `settings` describes, and return its exit status."""
    collect_garbage_rarely()
    try:
        return run_logged(lambda: run_step(read_document(Path(settings))), Path(log), Path(settings).stem)
    except SystemExit as stop:
        return int(bool(stop.code))  # A process of the pool must outlive a step that exits.
