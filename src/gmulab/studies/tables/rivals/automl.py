"""The task that has AutoGluon search by itself, in an environment of its own."""

import inspect
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.errors import GmulabError
from gmulab.studies.tables.rivals.autogluon_script import main
from gmulab.studies.tables.rivals.search import Problem, scores


def autogluon(context: Context, *, seconds: float) -> list[dict[str, Any]]:
    """Fit and score AutoGluon within about `seconds` of CPU time.

    AutoGluon only accepts a limit on wall-clock time, so its limit is `seconds` divided by the number of threads.
    """
    data = context.dataset()
    problem = Problem.of(data, context.threads)
    test = data.splits["test"]
    with tempfile.TemporaryDirectory() as folder:
        labels: dict[str, Any] = {"train_y": problem.train.y, "validation_y": problem.validation.y}
        np.savez(
            Path(folder, "rows.npz"), train=problem.train.x, validation=problem.validation.x, test=test.x, **labels
        )
        python = os.environ["GMULAB_AUTOGLUON"]
        limits = (seconds / context.threads, context.threads)
        done = subprocess.run(
            [python, "-I", inspect.getfile(main), folder, *map(str, limits)], capture_output=True, text=True
        )
        if done.returncode:
            raise GmulabError(f"AutoGluon failed under {python}, which GMULAB_AUTOGLUON names:\n{done.stderr[-2000:]}")
        answer = json.loads(Path(folder, "answer.json").read_text())
    predicted = np.eye(data.classes)[answer.pop("classes")]
    context.notes.update(answer)
    return scores(test.y, predicted, trials=len(answer["models"]), cpu_seconds=answer["seconds"])
