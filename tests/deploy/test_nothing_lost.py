"""No command replaces a user's file or another comparison's models, or makes private data readable."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gmulab.deploy.bundle import FILE
from gmulab.errors import GmulabError
from gmulab.outputs import claimed
from gmulab.permissions import closed_bits
from tests.running import gmulab

pytestmark = pytest.mark.xdist_group("deploy")
QUICK = ["--target", "y", "--seeds", 2, "--epochs", 1]
MAIN = "from gmulab.cli import main; main()"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, visits):
    monkeypatch.chdir(tmp_path)
    visits.to_csv("new.csv", index=False)
    usual = os.umask(0o022)
    yield
    os.umask(usual)


def write_table(path, labels):
    x = np.random.default_rng(0).normal(size=60).round(3)
    pd.DataFrame({"x": x, "y": np.where(x > 0, *labels)}).to_csv(path, index=False)
    return np.where(x > 0, *labels)


@pytest.mark.parametrize("command", [["predict", "new.csv"], ["export"]])
@pytest.mark.parametrize(
    "name", ["mine.csv", "mine.parquet", "noted.csv", "adjusted.csv", "other/models.safetensors", "pipe"]
)
def test_a_file_that_the_command_did_not_write_is_kept(classified, visits, tmp_path, command, name):
    visits.to_csv("mine.csv")
    visits.to_parquet("mine.parquet")
    (tmp_path / "noted.csv").write_text("prediction,my note\nyes,check this\n")
    (tmp_path / "adjusted.csv").write_text("prediction,probability_a,probability_b,probability_mine\na,0.6,0.4,0.7\n")
    shutil.copytree(classified[0], "other", ignore=shutil.ignore_patterns("work"))
    os.mkfifo("pipe")
    before = (tmp_path / name).stat()
    with pytest.raises(GmulabError, match="which this command did not write"):
        gmulab(command[0], classified[0], *command[1:], "--out", name)
    assert os.path.samestat(before, (tmp_path / name).stat())


@pytest.mark.parametrize("command", [["predict", "new.csv", "--keep", "patient"], ["export", "--model", "xgboost"]])
def test_an_earlier_output_is_replaced_and_stays_as_private(classified, tmp_path, command):
    shutil.copyfile(classified[0] / FILE, FILE)
    arguments = [command[0], FILE, *command[1:], "--out", "out"]
    gmulab(*arguments)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o644
    (tmp_path / "out").chmod(0o640)
    gmulab(*arguments)
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o640
    with claimed(tmp_path / "out", [], folder=False), pytest.raises(GmulabError, match="another command is writing"):
        gmulab(*arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == [FILE, "new.csv", "out"]


def test_what_comes_of_private_data_is_private(compare, tmp_path):
    write_table(tmp_path / "t.csv", "ab")
    (tmp_path / "t.csv").chmod(0o600)
    folder, _ = compare(tmp_path / "t.csv", *QUICK)
    write_table(tmp_path / "public.csv", "ab")
    gmulab("predict", folder, "public.csv", "--out", "p.csv")
    assert [path for path in [folder, *folder.rglob("*"), tmp_path / "p.csv"] if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("mode", [0o700, 0o755])
@pytest.mark.parametrize(("link", "target"), [("cat/a.png", "a.png"), ("dog", "")])
def test_a_link_is_as_private_as_what_it_leads_to(tmp_path, link, target, mode):
    (tmp_path / "elsewhere").mkdir(mode)
    (tmp_path / "elsewhere/a.png").touch()
    (tmp_path / "photos/cat").mkdir(parents=True)
    (tmp_path / "photos" / link).symlink_to(tmp_path / "elsewhere" / target)
    for name in "0z":
        (tmp_path / f"photos/cat/{name}.png").touch()
    with claimed(tmp_path / "out", [tmp_path / "photos"], folder=True):
        (tmp_path / "out/index.html").touch()
    assert (tmp_path / "out/index.html").stat().st_mode & 0o777 == mode & 0o666


def test_a_private_folder_guards_its_files_unless_the_output_is_in_it_too(tmp_path):
    (tmp_path / "private").mkdir(0o700)
    (data := tmp_path / "private/t.csv").touch(0o644)
    assert (closed_bits(data, tmp_path / "out"), closed_bits(data, tmp_path / "private/out")) == (0o077, 0)


def test_new_data_sets_the_earlier_models_aside_before_it_trains(compare, tmp_path, monkeypatch):
    earlier = write_table(tmp_path / "t.csv", "ab")
    folder, _ = compare(tmp_path / "t.csv", *QUICK)
    write_table(tmp_path / "t.csv", "ba")
    monkeypatch.setattr("gmulab.compare.run.run_snakemake", lambda *_: (_ for _ in ()).throw(GmulabError("stopped")))
    with pytest.raises(GmulabError, match="stopped"):
        gmulab("compare", "t.csv", "--out", folder, "--width", 8, *QUICK)
    with pytest.raises(GmulabError, match="holds no fitted model"):
        gmulab("predict", folder, "t.csv", "--out", "p.csv")
    assert sorted(path.name for path in (folder / "earlier/1").iterdir()) == ["index.html", "metrics.csv", FILE]
    gmulab("predict", folder / "earlier/1", "t.csv", "--out", "p.csv")
    assert (pd.read_csv("p.csv")["prediction"] == earlier).mean() > 0.9


def test_a_comparison_does_not_replace_its_own_data(classified):
    with pytest.raises(GmulabError, match=r"would replace .*metrics\.csv"):
        gmulab("compare", classified[0] / "metrics.csv", "--target", "value", "--out", classified[0])


def test_a_full_disk_gets_one_line_and_a_retry_works(compare, tmp_path):
    write_table(tmp_path / "t.csv", "ab")
    done = subprocess.run(
        [sys.executable, "-B", "-c", MAIN, "compare", "t.csv", "--target", "y", "--out", "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode and len(done.stderr.splitlines()) == 1 and "no room to write" in done.stderr
    assert (compare(tmp_path / "t.csv", *QUICK)[0] / FILE).exists()


def test_a_stopped_command_leaves_no_partial_file(classified, tmp_path):
    stop = f"os.kill(os.getpid(), {signal.SIGTERM.value})"
    hook = f"import os, sys; sys.addaudithook(lambda event, _: event == 'os.rename' and {stop}); "
    command = [sys.executable, "-B", "-c", hook + MAIN, "predict", classified[0], "new.csv", "--out", "p.csv"]
    assert subprocess.run(command, capture_output=True).returncode
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]
