"""From a comparison to predictions."""

import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gmulab.data.dataset import Dataset
from gmulab.deploy.bundle import FILE, Bundle
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.storage import read_document
from tests.running import gmulab

pytestmark = pytest.mark.xdist_group("deploy")


@pytest.fixture
def predict(tmp_path):
    def predict(folder, rows, *options, **saving):
        rows.to_csv(tmp_path / "new.csv", index=False, **saving)
        gmulab("predict", folder, tmp_path / "new.csv", "--out", tmp_path / "out.csv", *options)
        return pd.read_csv(tmp_path / "out.csv", dtype={"prediction": str})

    return predict


def test_the_winner_predicts_in_the_users_labels_and_order(classified, visits, predict):
    folder, printed = classified
    scores = pd.read_csv(folder / "metrics.csv").query("metric == 'balanced_accuracy'").groupby("model")["value"].mean()
    winner = next(iter(Bundle.load(folder).models))
    assert scores[winner] == scores.max()
    assert 'by the 30 groups of "patient"' in printed
    shuffled = visits.sample(frac=1, random_state=0)
    found = predict(folder, shuffled)
    assert list(found) == ["prediction", "probability_-1", "probability_=well", "probability_TRUE"]
    assert list(found["prediction"]) == list(shuffled["outcome"].replace("=well", "'=well"))
    np.testing.assert_allclose(found.iloc[:, 1:].sum(axis=1), 1)
    assert found.equals(predict(folder, shuffled, "--model", winner))


def test_other_ways_to_save_the_rows_give_the_same_predictions(classified, visits, predict):
    respelt = visits.assign(seen=visits["seen"].dt.strftime("%d.%m.%Y"), ward=visits["ward"].str.upper(), extra="x")
    respelt = respelt.drop(columns=["outcome", "patient"]).iloc[:, ::-1]
    other = predict(classified[0], respelt, "--model", "GMU-S", sep=";", decimal=",", encoding="cp1252")
    pd.testing.assert_frame_equal(other, predict(classified[0], visits, "--model", "gmu_s"))


def test_a_new_category_is_a_gap_and_a_missing_number_the_median(classified, visits, predict):
    rows = visits.iloc[[0, 0, 0]].assign(ward=["Ost", None, None], dose=[np.nan, np.nan, visits["dose"].median()])
    found = predict(classified[0], rows, "--model", "linear").iloc[:, 1:].to_numpy()
    np.testing.assert_allclose(found, found[[0, 0, 0]], atol=1e-6)


def test_a_regression_is_scikit_learns_on_all_the_rows(regressed, visits, predict):
    folder, printed = regressed
    assert "The winner is the linear model, with a mean MAE of" in printed
    assert set(pd.read_csv(folder / "metrics.csv")["metric"]) >= {"r2", "rmse", "mae"}
    (record,) = folder.glob("work/results/measurements/*/refit/*/linear/*/*/record.json")
    x = pd.get_dummies(visits[["age", "dose", "prediction", "ward"]]).fillna(visits["dose"].median())
    oracle = make_pipeline(StandardScaler(), Ridge(read_document(record)["notes"]["penalty"])).fit(x, visits["cost"])
    found = predict(folder, visits.drop(columns="seen"))
    assert list(found) == ["prediction"]
    np.testing.assert_allclose(found["prediction"].astype(float), oracle.predict(x), atol=0.1, rtol=0)
    guess = predict(folder, visits, "--model", "constant")["prediction"].astype(float)
    np.testing.assert_allclose(guess, visits["cost"].median(), atol=0.01, rtol=0)


def test_the_report_explains(classified, regressed):
    figures = Path("work/figures/custom")
    counts = read_csv(classified[0] / figures / "compare_errors.csv")
    tested = [Dataset.load(file.parent).splits.get("test", ()) for file in classified[0].rglob("dataset.json")]
    assert counts["count"].sum() == sum(map(len, tested)) == 60
    assert set(read_csv(classified[0] / figures / "compare_importance.csv")["column"][:2]) == {"age", "ward"}
    assert list(read_csv(regressed[0] / figures / "compare_importance.csv")["column"][:2]) == ["age", "dose"]
    page = (regressed[0] / "index.html").read_text("utf-8")
    assert "Residuals" in page and "3 splits in the time order of &#34;seen&#34;" in page


def test_images_keep_their_own_split_and_are_predicted_by_file(pictured, tmp_path):
    folder, printed = pictured
    assert 'train on "train", and are scored on "val"' in printed
    table = read_document(folder / "work/figures/custom/.meta/compare_scores.json")["panels"]
    assert [row[0] for row in table[0]["rows"]] == ["CNN", "GMU-CNN", "Control"]
    assert "GMU-CNN against Control, corrupted" in [row[0] for row in table[1]["rows"]]
    sizes = [
        list(map(len, Dataset.load(file.parent).splits.values()))
        for file in folder.glob("work/results/data/*/your_data/*/dataset.json")
    ]
    assert sorted(sizes) == [[12, 4], [16, 6], [22]]

    shutil.copytree(folder.parent / "pictures/val", tmp_path / "new")
    (tmp_path / "new/notes.txt").write_text("not a picture")
    assert "notes.txt" in gmulab("predict", folder, tmp_path / "new", "--out", tmp_path / "out.tsv", "--model", "cnn")
    found = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert list(found["prediction"]) == [name.split("/")[0] for name in found["file"]] == ["dark"] * 3 + ["light"] * 3
    gmulab("predict", folder / FILE, tmp_path / "new/dark/0.png", "--out", tmp_path / "one.parquet", "--model", "cnn")
    assert pd.read_parquet(tmp_path / "one.parquet")["probability_dark"][0] == pytest.approx(found.iloc[0, 2], abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("DIR lacking.csv --out out.csv", '"dose" is not a column'),
        ("DIR absent.csv --out out.csv", "does not exist"),
        ("DIR . --out out.csv", "take a table"),
        ("DIR new.csv --out new.csv", "would replace"),
        ("DIR new.csv --out DIR/metrics.csv", "would replace"),
        ("DIR new.csv --out out.csv --keep patiant", 'did you mean "patient"'),
        ("DIR new.csv --out out.csv --keep prediction", "written anyway"),
        ("DIR months.csv --out out.csv", '"age" runs from .* another scale'),
        ("DIR new.csv --out out.xlsx", "CSV, TSV or Parquet"),
        ("DIR new.csv --out new.csv/out.csv", "cannot be written"),
        ("DIR new.csv --out out.csv --model xgbost", 'did you mean "xgboost"'),
        (". new.csv --out out.csv", "is not the --out folder"),
        ("new.csv new.csv --out out.csv", "Give the --out folder"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(classified, visits, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    visits.to_csv("new.csv", index=False)
    visits.drop(columns="dose").to_csv("lacking.csv", index=False)
    visits.assign(age=12 * visits["age"]).to_csv("months.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(GmulabError, match=message):
        gmulab("predict", *arguments.replace("DIR", str(classified[0])).split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_stored_model_can_name_only_a_builder_of_the_catalogue(classified, visits, predict, tmp_path):
    bundle = Bundle.load(classified[0])
    model = bundle.models["linear"]
    foreign = dataclasses.replace(model, description={**model.description, "builder": "builtins:print"})
    dataclasses.replace(bundle, models={"linear": foreign}).save(tmp_path)
    with pytest.raises(GmulabError, match="not in this gmulab's catalogue"):
        predict(tmp_path, visits)


def test_another_seed_trains_only_its_own_split(classified, visits, compare, tmp_path):
    shutil.copytree(classified[0], tmp_path / "out")
    visits.drop(columns="cost").to_csv(data := tmp_path / "visits.csv", index=False)
    _, printed = compare(data, "--target", "outcome", "--group", "patient", "--seeds", 3, "--epochs", 4)
    assert "Training 3 networks (9 more are done)" in printed and not (tmp_path / "out/earlier").exists()


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_kept_columns_are_carried_as_they_were_written(classified, visits, tmp_path, out):
    names = ["007", "NA", "12345678901234567890", "1.50", "=1+1"]
    visits[:5].assign(ID=names).to_csv(tmp_path / "new.csv", index=False)
    gmulab("predict", classified[0], tmp_path / "new.csv", "--out", tmp_path / out, "--keep", "id", "--keep", "ward")
    if out.endswith("csv"):
        found = pd.read_csv(tmp_path / out, dtype=str, keep_default_na=False)
        names[-1] = "'=1+1"
    else:
        found = pd.read_parquet(tmp_path / out)
    assert list(found)[:3] == ["ID", "ward", "prediction"]
    assert (list(found["ID"]), list(found["ward"])) == (names, list(visits["ward"][:5]))


def test_an_identifier_is_split_by_unasked_unless_that_is_overruled(compare, tmp_path):
    rng = np.random.default_rng(0)
    who = np.arange(800) // 4
    frame = pd.DataFrame(rng.normal(size=(200, 8))[who] + 0.05 * rng.normal(size=(800, 8))).round(3).add_prefix("x")
    frame.assign(patient=who, y=rng.choice(["a", "b"], 200)[who]).to_csv(data := tmp_path / "t.csv", index=False)
    folder, printed = compare(data, "--target", "y", "--seeds", 3, "--epochs", 1)
    assert (
        '"patient" is a repeated identifier' in printed and "repeated identifier" in (folder / "index.html").read_text()
    )
    scores = pd.read_csv(folder / "metrics.csv").query("metric == 'balanced_accuracy'").groupby("model")["value"].mean()
    assert scores.max() < 0.65
    assert "10 splits at random" in gmulab("compare", data, "--target", "y", "--split", "random", "--read-only")
