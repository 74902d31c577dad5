"""`gmulab compare`, through the real Snakemake."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from gmulab.compare.command import compare
from gmulab.compare.input_data import read_input
from gmulab.compare.workspace import prepare, run_snakemake
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.outputs import claimed
from tests.running import gmulab


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gmulab.data.tables.openml_tasks._download", lambda *_: pytest.fail("tried to download"))


def command(*arguments):
    (app := typer.Typer()).command()(compare)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_table_with_awkward_names_is_compared_and_then_resumed(customers, tmp_path):
    (folder := tmp_path / "{a} $(b) 'é\"; results" / "demo").mkdir(parents=True)
    labels = np.where(customers["age"] > 45, "<script>old", "=young{}")
    table = customers.drop(columns="plan").rename(columns={"city": "<b>city</b>"}).assign(**{"1.50": labels})
    table.to_csv(data := folder / "my *.csv", sep=";", decimal=",", index=False)
    arguments = ["--target", "1.50", "--out", out := folder / "out put", "--seeds", 2, "--epochs", 3, "--width", 8]

    printed = command(data, *arguments)
    assert printed.startswith('60 rows, to predict "1.50"')
    assert "Training 9 networks" in printed
    metrics = pd.read_csv(out / "metrics.csv").query("metric == 'balanced_accuracy'").groupby("model")["value"]
    assert metrics.size().to_dict() == dict.fromkeys(
        ["constant", "linear", "gmu_d", "gmu_s", "tabular_resnet", "xgboost"], 2
    )
    assert metrics.mean()["xgboost"] > 0.9
    first, second = metrics.get_group("xgboost")
    assert f"while XGBoost scored {first:.3f} and {second:.3f}." in printed
    page = (out / "index.html").read_text("utf-8")
    assert "&lt;script&gt;old" in page
    assert "<script>" not in page and "<b>" not in page

    records = {path: path.stat().st_mtime_ns for path in out.rglob("record.json")}
    (out / "index.html").unlink()
    assert "All 9 networks are already trained" in command(data.rename(folder / "moved.csv"), *arguments)
    assert {path: path.stat().st_mtime_ns for path in out.rglob("record.json")} == records
    assert (out / "index.html").exists()
    gmulab("predict", out, folder / "moved.csv", "--out", "predicted.csv", "--model", "xgboost")
    assert list(read_csv(tmp_path / "predicted.csv")["prediction"]) == list(labels)
    with claimed(out, [], folder=True), pytest.raises(GmulabError, match="another command is writing"):
        command(folder / "moved.csv", *arguments)


def test_stopping_ends_a_snakemake_that_ignores_the_signal(tmp_path, monkeypatch):
    # In the working folder, this file is what `python -m snakemake` runs.
    (tmp_path / "snakemake.py").write_text(
        "import pathlib, signal, time\n"
        "signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "print('1 of 2 steps', flush=True)\n"
        "time.sleep(60)\n"
        "pathlib.Path('waited for').touch()\n"
    )

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("gmulab.compare.workspace.re", SimpleNamespace(match=interrupt))
    monkeypatch.setattr("gmulab.compare.workspace.SECONDS_TO_STOP", 0.1)
    with pytest.raises(GmulabError, match="stopped"):
        run_snakemake(tmp_path, 1)
    assert not (tmp_path / "waited for").exists()


def test_a_task_of_the_papers_is_read_from_the_mirror(shared, monkeypatch, tmp_path):
    monkeypatch.setenv("GMULAB_MIRRORS", str(shared / "data"))
    assert command("openml:233116", "--out", "out", "--read-only").startswith('1,728 rows, to predict "class"')
    entry = read_input("openml:233116", {}, [shared / "data"], tmp_path).entry
    assert sum(task.rule == "train" for task in prepare(tmp_path, entry, {}).status.to_do) == 33


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv --target plan --out out", "does not exist"),
        ("table.csv --out out", "--target"),
        ("table.csv --target plan --out mine", "index.html, which gmulab did not write"),
        ("table.csv --target plan", "--out, or add --read-only"),
        ("table.csv --target plan --out table.csv", "cannot be used as a folder"),
        ("table.csv --target plan --out out --width 10", "multiple of 4"),
        ("table.csv --target plan --out out --max-size 0", "--max-size cannot be 0"),
        ("table.csv --target plan --out out --image-size 16", "--image-size does not apply to a table"),
        ("table.csv --target plan --out out --group city --time joined", "not by both"),
        ("table.csv --target plan --out out --group city --split random", "cannot be combined"),
        ("table.csv --target plan --out out --group plan", "is the target"),
        ("table.csv --target plan --out out --group member", "has 2 different values"),
        ("table.csv --target plan --out out --group citty", 'did you mean "city"'),
        ("table.csv --target plan --out out --time city", "must hold dates or numbers"),
        ("table.csv --target plan --out out --metric rmse", "is not a number"),
        ("table.csv --target income --out out --metric accuracy", "not for regression"),
        ("table.csv --target joined --out out", "holds dates"),
        ("mine --out out --group city", "--group does not apply to a folder of images"),
        ("mine --out out --task regression", "has classes"),
        ("mine --out mine/out", "inside the image folder"),
        ("mine --out out --split similar", "--split similar does not apply to a folder of images"),
        ("mine --out out --sheet 1", "--sheet does not apply to a folder of images"),
    ],
)
def test_refusals_leave_everything_as_it_was(customers, tmp_path, arguments, message):
    customers.to_csv("table.csv")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/index.html").write_text("my page")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    with pytest.raises(GmulabError, match=message):
        command(*arguments.split())
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize("content", [b'{"mine": 1}', b"[1]", b"\xff notes", b'{"format_version": 1, "mine": 1}'])
def test_a_users_own_marker_is_kept(customers, tmp_path, content):
    customers.to_csv("table.csv")
    (tmp_path / "compare.json").write_bytes(content)
    with pytest.raises(GmulabError, match=r"compare\.json, which gmulab did not write\. Choose another folder"):
        command("table.csv", "--target", "plan", "--out", ".")
    assert (tmp_path / "compare.json").read_bytes() == content


def test_reading_alone_needs_no_folder_and_takes_parquet_parts(customers, tmp_path):
    customers.to_parquet("parts", partition_cols=["plan"])
    assert command("parts", "--target", "plan", "--read-only").startswith('60 rows, to predict "plan"')
    assert [path.name for path in tmp_path.iterdir()] == ["parts"]
