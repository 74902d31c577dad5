"""Tables whose random splits would inflate the scores, and ordinary tables that must be left alone."""

import numpy as np
import pandas as pd
import pytest

from gmulab.data.leaks import choose_split
from gmulab.data.tabular.openml_tasks import read_task
from gmulab.data.tabular.options import OpenmlTask, ReadOptions
from gmulab.errors import GmulabError

RANDOM = {"split": "random"}
SEEDS = range(3)
TABLES = [
    "Australian",
    "adult",
    "anneal",
    "bank-marketing",
    "blood-transfusion",
    "car",
    "cnae-9",
    "connect-4",
    "credit-g",
    "jasmine",
    "jungle_chess",
    "kc1",
    "kr-vs-kp",
    "mfeat-factors",
    "phoneme",
    "segment",
    "skin-segmentation",
    "sylvine",
    "vehicle",
]


@pytest.fixture
def chosen(read):
    return lambda frame, **options: choose_split(read(frame.to_csv(index=False), **options)).options


def frame_of(x, **columns):
    return pd.DataFrame(x.round(3)).add_prefix("x").assign(**columns)


def patients(rng, count=80, visits=4, jitter=0.05):
    """Each row's patient, and a table whose labels are random for each patient."""
    who = rng.permutation(np.arange(count).repeat(rng.integers(2, 2 * visits - 1, count) if visits > 2 else 2))
    x = rng.normal(size=(count, 6))[who] + jitter * rng.normal(size=(len(who), 6))
    return who, frame_of(x, y=rng.choice(["a", "b"], count)[who])


def words(rng, count):
    return np.array(["".join(rng.choice(list("ghijklmnop"), 7)) for _ in range(count)])


def drifting(rng, rows=400):
    """Inputs and a target that wander independently, in time order."""
    walk = rng.normal(size=rows).cumsum()
    return frame_of(rng.normal(size=(rows, 4)).cumsum(axis=0), y=walk.round(3))


def days(count):
    return pd.date_range("2022-01-01", periods=count)


IDENTIFIERS = {
    "patient_id": lambda rng, who: [f"P{number:03}" for number in who],
    "PatientID": lambda rng, who: who,
    "who": lambda rng, who: [f"K-{number}" for number in who],
    "k": lambda rng, who: who + 500,
    "Fallnummer": lambda rng, who: rng.choice(10**6, who.max() + 1, replace=False)[who],
    "Nachname": lambda rng, who: words(rng, who.max() + 1)[who],
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("count", "visits", "jitter"), [(80, 4, 0.05), (150, 2, 0.3), (25, 20, 0.7)])
@pytest.mark.parametrize("name", IDENTIFIERS)
def test_a_repeated_identifier_is_split_by(chosen, name, count, visits, jitter, seed):
    rng = np.random.default_rng(seed)
    who, frame = patients(rng, count, visits, jitter)
    frame = frame.assign(**{name: IDENTIFIERS[name](rng, who)}, age=rng.integers(18, 90, count)[who])
    assert chosen(frame) == {"group": name}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["patient_id", "who", "k", "Nachname"])
def test_an_identifier_that_is_the_only_link_is_split_by(chosen, name, seed):
    rng = np.random.default_rng(seed)
    who, frame = patients(rng, jitter=100)
    assert chosen(frame.assign(**{name: IDENTIFIERS[name](rng, who)})) == {"group": name}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_patients_effect_on_an_amount_and_a_dropped_identifier(chosen, seed):
    rng = np.random.default_rng(seed)
    who, frame = patients(rng, jitter=0.5)
    frame = frame.assign(subject=who, y=(rng.normal(size=80)[who] + rng.normal(size=len(who))).round(3))
    assert chosen(frame) == chosen(frame, drop="subject") == {"group": "subject"}


def test_of_visits_within_patients_the_patients_are_chosen(chosen):
    rng = np.random.default_rng(0)
    who, frame = patients(rng, 40, 10)
    visit = 2 * who + rng.integers(2, size=len(who))
    assert chosen(frame.assign(visit_id=visit, patient_id=who, doctor_id=rng.integers(9, size=len(who)))) == {
        "group": "patient_id"
    }


def test_it_asks_when_two_columns_leak_or_none_names_the_groups(chosen):
    rng = np.random.default_rng(0)
    user, item = rng.integers(40, size=(2, 600))
    rating = rng.normal(size=40)[user] + rng.normal(size=40)[item]
    with pytest.raises(GmulabError, match=r'--group "user_id" or --group "item_id".*--split random'):
        chosen(frame_of(rng.normal(size=(600, 2)), user_id=user, item_id=item, y=rating.round(2)))
    with pytest.raises(GmulabError, match=r"near copies.*--group.*--split random"):
        chosen(patients(rng)[1])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%Y%m%d", "%d%m%Y"])
def test_a_time_order_that_leaks_is_split_by(chosen, spelling, seed):
    frame = drifting(np.random.default_rng(seed)).assign(when=days(400).strftime(spelling))
    assert chosen(frame.sample(frac=1, random_state=0)) == {"time": "when"}


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_in_time_order_need_no_date(chosen, seed):
    assert chosen(drifting(np.random.default_rng(seed))) == {"time": "row-order"}


def test_of_times_that_agree_the_finest_is_chosen(chosen):
    frame = drifting(np.random.default_rng(0), 400).assign(week=np.arange(400) // 7, sold=days(400))
    assert chosen(frame) == {"time": "sold"}


def test_visits_that_are_close_in_time_are_a_matter_of_patients(chosen):
    rng = np.random.default_rng(0)
    who, frame = patients(rng)
    seen = days(1000)[10 * who + rng.integers(5, size=len(who))]
    assert chosen(frame.assign(patient=who, seen=seen)) == {"group": "patient"}


ORDINARY = {
    "a city with an effect": lambda rng, code: {"city": words(rng, 40)[code]},
    "words under any name": lambda rng, code: {"Beruf": words(rng, 40)[code]},
    "codes of shops": lambda rng, code: {"store_id": [f"S{number:02}" for number in code]},
    "codes under any name": lambda rng, code: {"c": [f"c{number:02}" for number in code]},
    "a city and its place": lambda rng, code: {"city": words(rng, 40)[code], "lat": code % 7, "lon": code % 11},
    "kinds of device": lambda rng, code: {"device": words(rng, 6)[code % 6]},
    "a number": lambda rng, code: {"age": 20 + code},
    "an identifier of nothing": lambda rng, code: {"user_id": rng.integers(100, size=len(code))},
    "a date of nothing": lambda rng, code: {"joined": rng.permutation(days(len(code)))},
    "a sorted date of nothing": lambda rng, code: {"date": days(len(code)), "year": days(len(code)).year},
    "a date of birth": lambda rng, code: {"date of birth": days(4000)[100 * code]},
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_column_changes_nothing(chosen, kind, seed):
    rng = np.random.default_rng(seed)
    code = rng.integers(40, size=600)
    x = rng.normal(size=(600, 4))
    effect = np.linspace(-2, 2, 40) if kind in ("a number", "a date of birth") else rng.normal(size=40)
    y = x[:, 0] + effect[code] + rng.normal(size=600) > 0
    assert chosen(frame_of(x, y=y, **ORDINARY[kind](rng, code))) == RANDOM


@pytest.mark.parametrize("column", ["x0", "y"])
def test_a_sorted_table_is_not_in_time_order(chosen, column):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 1)) + 0.3 * rng.normal(size=(500, 3))
    assert chosen(frame_of(x, y=(x[:, 0] ** 2 + x[:, 1]).round(3)).sort_values(column)) == RANDOM


@pytest.mark.parametrize("name", TABLES)
def test_the_papers_tables_are_split_at_random(shared, tmp_path, name):
    table, _ = read_task(OpenmlTask(task_id=1, mirror=name), ReadOptions(), [shared / "data"], tmp_path)
    assert choose_split(table).options == RANDOM
