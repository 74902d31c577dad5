"""Tables whose random splits would inflate the scores, and ordinary tables that must be left alone."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gmulab.data.tables.leaks import choose_split, read_for_splitting
from gmulab.data.tables.openml_tasks import read_task
from gmulab.data.tables.options import OpenmlTask, ReadOptions
from gmulab.data.tables.splits import rows_of
from gmulab.errors import GmulabError

RANDOM = {"split": "random"}
OPTIONS = ReadOptions(target="y")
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


def test_it_asks_when_two_columns_leak_or_the_date_is_in_parts(chosen):
    rng = np.random.default_rng(0)
    user, item = rng.integers(40, size=(2, 600))
    rating = rng.normal(size=40)[user] + rng.normal(size=40)[item]
    with pytest.raises(GmulabError, match=r'--group "user_id" or --group "driver_id".*--split random'):
        chosen(frame_of(rng.normal(size=(600, 2)), user_id=user, driver_id=item, y=rating.round(2)))
    with pytest.raises(GmulabError, match=r'"year" and "month" and "day" make a date'):
        dates = days(400)
        frame = drifting(rng).assign(year=dates.year, month=dates.month, day=dates.day, x0=0, x1=0, x2=0, x3=0)
        chosen(frame.sample(frac=1, random_state=0))


def test_it_asks_about_loose_clusters_that_no_column_names(read):
    frame = patients(np.random.default_rng(0), 120, jitter=0.3)[1]
    with pytest.raises(GmulabError, match=r"near copies.*--group.*--split random"):
        read_for_splitting(lambda options: read(frame.to_csv(index=False), **dict(options)), OPTIONS)


def test_it_stops_if_there_are_too_few_subjects_to_split_by(read):
    who = np.arange(200) % 4
    frame = frame_of(np.random.default_rng(0).normal(size=(200, 2)), subject_id=who, y=who < 2)
    table, _ = read_for_splitting(lambda options: read(frame.to_csv(index=False), **dict(options)), OPTIONS)
    with pytest.raises(GmulabError, match=r'"subject_id" has 4 different values.*--split random'):
        rows_of(table, 0)


def twice(rng, change):
    """Each row's original, and a table of noise that is listed twice, with `change` made to it."""
    frame = frame_of(rng.normal(size=(300, 6)), y=rng.choice(["a", "b"], 300))
    return np.tile(np.arange(300), 2), change(pd.concat([frame, frame], ignore_index=True))


NEAR_COPIES = {
    "no column for the patients": patients,
    "a reference number": lambda rng: twice(rng, lambda frame: frame.assign(ref=rng.random(600).round(4))),
    "a source": lambda rng: twice(rng, lambda frame: frame.assign(source=["A"] * 300 + ["B"] * 300)),
    "rounding": lambda rng: twice(rng, lambda frame: pd.concat([frame[:300], frame[300:].round(2)])),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", NEAR_COPIES)
def test_near_copies_stay_on_one_side_unless_that_is_overruled(read, kind, seed):
    original, frame = NEAR_COPIES[kind](np.random.default_rng(seed))

    def share_leaked(options):
        table, _ = read_for_splitting(lambda options: read(frame.to_csv(index=False), **dict(options)), options)
        train, test = rows_of(table, 0).values()
        return np.isin(original[test], original[train]).mean()

    assert share_leaked(OPTIONS) < 0.05
    assert share_leaked(ReadOptions(target="y", split="random")) > 0.6


def test_classes_that_are_tight_clusters_and_a_cars_year_change_nothing(chosen):
    rng = np.random.default_rng(0)
    kind = rng.permutation(np.arange(600) % 40)
    assert chosen(frame_of(20 * rng.normal(size=(40, 6))[kind] + rng.normal(size=(600, 6)), y=kind)) == RANDOM
    year = rng.integers(2000, 2024, 600)
    price = 1.15 ** (year - 2000) + rng.normal(size=600)
    assert chosen(frame_of(rng.normal(size=(600, 3)), year=year, y=price.round(2))) == RANDOM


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
    "a few codes named as ids": lambda rng, code: {"plan_id": code % 8, "device": code // 8},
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


@given(st.integers(0, 10**6), st.sampled_from([30, 60, 150, 400]), st.integers(1, 8), st.sampled_from([0, 1, 10]))
@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_independent_rows_are_split_at_random(chosen, seed, rows, columns, signal):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    amount = signal * x[:, 0] + rng.normal(size=rows)
    assert chosen(frame_of(x, y=amount.round(3) if seed % 2 else amount > np.median(amount))) == RANDOM


@pytest.mark.parametrize("column", ["x0", "y"])
def test_a_sorted_table_is_not_in_time_order(chosen, column):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 1)) + 0.3 * rng.normal(size=(500, 3))
    assert chosen(frame_of(x, y=(x[:, 0] ** 2 + x[:, 1]).round(3)).sort_values(column)) == RANDOM


@pytest.mark.parametrize("name", TABLES)
def test_the_papers_tables_are_split_at_random(shared, tmp_path, name):
    table, _ = read_task(OpenmlTask(task_id=1, mirror=name), ReadOptions(), [shared / "data"], tmp_path)
    assert choose_split(table).options == RANDOM
