"""Work whose outputs have fixed names: metrics, statistics, tables, figures and the report."""

import argparse
import gc
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gmulab.engine.calls import Call
from gmulab.engine.code import code_in, load_code
from gmulab.engine.logs import logging_to
from gmulab.engine.paths import RECORD
from gmulab.engine.task import Task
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

    def reads(self, scale: str) -> list[str]:
        return [*self.files, *(f"{task.folder(scale)}/{RECORD}" for task in self.tasks)]

    def describe(self, scale: str) -> dict[str, Any]:
        return {"call": self.call, "reads": self.reads(scale), "outputs": self.outputs, "provenance": self.provenance}


def expected_provenance(step: Mapping[str, Any], hashed: Callable[[str], str] = file_hash) -> dict[str, Any]:
    """What the provenance of the described `step` must say for its outputs to be trusted."""
    return {
        "digest": digest_of(step["call"], code_in(json.dumps(step["call"])).digest),
        "signature": digest_of(list(map(hashed, step["reads"]))),
        "written": {Path(output).name: hashed(output) for output in step["outputs"]},
    }


def run_step(step: Mapping[str, Any]) -> None:
    """Write a step's outputs, and then its provenance, which also gets whatever its function returns."""
    load_code(json.dumps(step["call"]))
    Path(step["provenance"]).unlink(missing_ok=True)
    details = resolve(step["call"]["function"])(**step["call"]["options"])
    write_document(Path(step["provenance"]), {**(details or {}), **expected_provenance(step)})


def main(*paths: str) -> None:
    """The command line of a step's module: its settings file, and a flag for each of its arguments that are `paths`."""
    parser = argparse.ArgumentParser()
    parser.add_argument("settings", type=Path)
    parser.add_argument("--log", type=Path, required=True)
    for name in paths:
        parser.add_argument(f"--{name}", nargs="*", required=True)
    arguments = parser.parse_args()
    with logging_to(arguments.log, arguments.settings.stem):
        step = read_document(arguments.settings)
        options = step["call"]["options"]
        for name in paths:
            given = getattr(arguments, name)
            options[name] = given if isinstance(options[name], list) else given[0]
        run_step(step)
    # Tearing the libraries down would take longer than many steps do.
    gc.freeze()
