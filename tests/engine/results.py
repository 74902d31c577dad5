"""A small study, and ways to look at its results in the `project` fixture."""

import json
from pathlib import Path

from gmulab.config.load import load_config
from gmulab.engine.records import finish, read_record
from gmulab.studies.plan import Plan
from tests.running import carry_out, tasks

# The rate rises until the loss does, so the two selection rules pick different epochs.
CONFIG = """
scale: smoke
only: [tabular]
seeds: 1
studies:
  tabular:
    datasets: [iris]
    models: [tabular_resnet, gmu_s]
    xgboost: null
    training: {epochs: 12, schedule: cosine, final_rate: 100}
"""
METRICS = Path("results/smoke/tabular/metrics.csv")


def plan():
    return Plan(load_config())


def left():
    schedule = plan().schedule
    return sorted(
        f"{task.rule} {task.name.model}".strip() for task in schedule.tasks.values() if schedule.pending(task)
    )


def folder(rule="train", model="gmu_s"):
    return next(Path(task.folder("smoke")) for task in tasks(plan(), rule) if task.name.model in (model, ""))


def record(*which):
    return json.loads((folder(*which) / "record.json").read_text())


def cut(path):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[: len(content) // 2])


def stored():
    """The text of each record, by its folder."""
    return {file.parent: file.read_text() for file in Path("results").glob("*/smoke/**/record.json")}


def backdate():
    """Make all results and tables look old, since a record's time counts only whole seconds."""
    for place in stored():
        finish(place, read_record(place) | {"finished": "2020-01-01T00:00:00+00:00"})
    carry_out(plan())
