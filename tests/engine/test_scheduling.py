"""Which job scores a run, and how long jobs are expected to take."""

from pathlib import Path

import pytest

from gmulab.data.context import Context
from gmulab.engine.calls import call
from gmulab.engine.estimates import Estimates
from gmulab.engine.job import run_tasks
from gmulab.engine.schedule import Schedule
from gmulab.engine.task import Cost, Name, Task
from gmulab.studies import runs
from gmulab.studies.images.bench import USUAL_WORK, WORK


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def nothing(context, name):
    if name == "broken":
        raise ValueError(name)


def task(rule, name, *, seed=0, model="m", cost=None, **keys):
    where = Name("study", "data", model, seed)
    return Task(rule, where, call(nothing, name=name), cost=cost or Cost(10, 1), **keys)


def schedule_of(**roots):
    return Schedule("smoke", roots, dict.fromkeys(roots, 100), [], roots)


def test_a_run_is_scored_in_its_own_job_unless_that_could_hold_it_up():
    clean = task("data", "clean", dataset="clean", downloads=True)
    foggy = task("corrupt", "foggy", inputs={"data": clean})
    released = task("data", "released", dataset="released", downloads=True)
    run = task("train", "run", inputs={"data": clean})
    scores = [task("evaluate", "score", inputs={"run": run, "data": data}) for data in (clean, foggy, released)]
    schedule = schedule_of(one=scores)
    training, apart = schedule.jobs(scores)
    assert (training.rule, list(training.tasks)) == ("train", [run, *scores[:2]])
    assert training.cost.gpu_seconds == 3
    assert {job.rule for job in schedule.upstream(training)} == {"data", "corrupt"}
    assert released not in [each for job in schedule.upstream(training) for each in job.tasks]
    assert apart.rule == "evaluate" and training in schedule.upstream(apart)
    # The second study wants the run without its scores.
    assert len(schedule_of(one=scores[:1], two=[run]).jobs([run, scores[0]])) == 2


def test_a_failed_run_is_reported_once_and_not_again_by_its_scores():
    run = task("train", "broken")
    packed = [run, task("evaluate", "score", inputs={"run": run}), task("train", "sound")]
    reports = []
    outcome = run_tasks(
        [each.describe("smoke") for each in packed], Context(Path()), "", lambda *said: reports.append(said)
    )
    assert outcome.failed and len(reports) == 1
    assert [Path(each.folder("smoke"), "record.json").exists() for each in packed] == [False, False, True]


def record(seconds, device=None, threads=1):
    return {"seconds": seconds, "threads": threads, "notes": {"device": device} if device else {}}


def test_finished_runs_correct_the_estimates_of_those_most_like_them_on_their_own_device():
    finished = [
        (task("train", "a"), record(15, "cpu", threads=4)),
        (task("train", "b", model="other"), record(10, "cpu")),
        (task("train", "c", seed=1), record(5, "H100")),
        (task("train", "e", seed=3), record(0.1, "cpu") | {"resumed": True}),
        (task("evaluate", "d"), record(1000)),
    ]
    estimates = Estimates(finished)
    assert estimates.cost(task("train", "next", seed=2, cost=Cost(20, 2))) == Cost(60, 10)
    assert estimates.cost(task("train", "next", model="new")).cpu_seconds == 20
    assert Estimates([]).cost(task("train", "first")) == Cost(10, 1)


def image_work(pixels, products, other):
    return pixels * 64 * (products * 64 + other)


@pytest.mark.parametrize(
    ("multiply_adds", "measured"),
    [
        (image_work(32 * 32, *WORK["gmulab.models.vgg:vgg16"]), [4.56, 5.62, 6.94]),
        (image_work(28 * 28, *USUAL_WORK), [1.44, 1.72]),
        (512 * (4 * 512 + 3 * 128), [0.42, 0.84]),
    ],
)
def test_the_planned_time_of_a_step_is_within_twice_what_an_h100_took(multiply_adds, measured):
    steps = 1000
    planned = runs.Workload(200 * steps, 1, multiply_adds).cost(3, 200).gpu_seconds * 1000 / steps
    assert all(0.5 < planned / milliseconds < 2 for milliseconds in measured)


def test_a_note_of_failure_that_is_left_beside_a_finished_result_holds_nothing_up():
    run = task("train", "run")
    scoring = task("evaluate", "score", inputs={"run": run})
    run_tasks([run.describe("smoke")], Context(Path()), "", print)
    Path(run.folder("smoke"), "failure.json").touch()
    assert not run_tasks([scoring.describe("smoke")], Context(Path()), "", print).failed


@pytest.mark.parametrize(("cluster", "seconds"), [("1", 50), ("0", 1)])
def test_finished_runs_change_a_request_to_the_cluster_but_not_the_local_choice_of_device(
    monkeypatch, cluster, seconds
):
    monkeypatch.setenv("GMULAB_CLUSTER", cluster)
    run = task("train", "run")
    schedule = schedule_of(one=[run])
    schedule.estimates = Estimates([(task("train", "earlier"), record(50, "H100"))])
    assert schedule.jobs([run])[0].cost.gpu_seconds == seconds
