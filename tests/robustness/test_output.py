import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmulab.errors import GmulabError, is_full_disk
from gmulab.outputs import claimed
from gmulab.robustness.page import standard_means
from tests.robustness.samples import checked

FILES = ["index.html", "robustness.csv", "robustness.json"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_mean_leaves_out_the_corruptions_for_validation(averager, numbered, tmp_path, monkeypatch):
    def corrupter(name, *_):
        """The corruptions for validation ruin every image, and the others do nothing."""
        ruins = name in ("speckle_noise", "gaussian_blur", "spatter", "saturate")
        return lambda images: np.roll(images, int(ruins), axis=-1)

    monkeypatch.setattr("gmulab.robustness.scoring.corrupter", corrupter)
    accuracies, record = checked(averager(), numbered, tmp_path / "out", corruption=None)
    assert accuracies.count(0) == 4
    assert record["mean_accuracy"] == 1
    page = (tmp_path / "out/index.html").read_text()
    assert "Under 14 of CIFAR-10-C&#39;s corruptions it averages 100.0%" in page
    assert page.count("(validation)") == 4
    assert checked(averager(), numbered, tmp_path / "out", corruption=["spatter"])[1]["mean_accuracy"] is None


def test_spatter_counts_in_mnist_c():
    scores = pd.DataFrame({"corruption": ["fog", "spatter"], "severity": 1, "accuracy": [1, 0.5]})
    assert standard_means(scores, "mnist").mean() == 0.75


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(("side", "suite", "effect"), [(96, "cifar", "is mild"), (16, "imagenet", "is harsh")])
def test_a_suite_for_another_size_is_noted_everywhere(side, suite, effect, averager, numbered, tmp_path, capsys):
    _, record = checked(averager(shape=("n", 3, side, side)), numbered, tmp_path / "out", suite=suite, normalize="0..1")
    for text in (record["warnings"][0], (tmp_path / "out/index.html").read_text(), capsys.readouterr().out):
        assert effect in text


def test_two_commands_cannot_share_a_folder(averager, numbered, tmp_path):
    with claimed(tmp_path / "out", [], folder=True), pytest.raises(GmulabError, match="another command"):
        checked(averager(), numbered, tmp_path / "out")
    checked(averager(), numbered, tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == FILES


@pytest.fixture
def earlier(tmp_path):
    """A folder in which the command has run before."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out/robustness.json").write_text('{"format_version": 1}')
    (tmp_path / "out/robustness.csv").write_text("0\n1\n2\n")
    (tmp_path / "out/index.html").write_text("a page")
    return tmp_path / "out"


def test_an_earlier_result_is_replaced(averager, numbered, earlier):
    assert checked(averager(), numbered, earlier)[0] == [1, 1]


def test_an_input_or_a_comparison_is_never_replaced(averager, numbered, earlier, tmp_path):
    before = contents(earlier)
    (tmp_path / "classes.txt").symlink_to(earlier / "robustness.csv")
    with pytest.raises(GmulabError, match=r"would replace .*classes\.txt"):
        checked(averager(), numbered, earlier, classes=str(tmp_path / "classes.txt"))
    (earlier / "compare.json").write_text("{}")
    with pytest.raises(GmulabError, match="holds a comparison"):
        checked(averager(), numbered, earlier)
    assert contents(earlier) == before | {"compare.json": b"{}"}


@pytest.mark.parametrize("name", FILES)
def test_a_full_disk_changes_nothing_and_a_retry_works(name, averager, numbered, earlier, tmp_path, monkeypatch):
    write_text = Path.write_text

    def fill_up(path, *args, **kwargs):
        write_text(path, *args, **kwargs)
        if path.name.endswith(name):
            raise OSError(errno.ENOSPC, "No space left on device")

    before = contents(earlier)
    for out in (earlier, tmp_path / "new"):
        with monkeypatch.context() as patch, pytest.raises(OSError) as caught:
            patch.setattr(Path, "write_text", fill_up)
            checked(averager(), numbered, out)
        assert is_full_disk(caught.value)
    assert contents(earlier) == before
    assert not (tmp_path / "new").exists()
    assert checked(averager(), numbered, tmp_path / "new")[0] == [1, 1]


@pytest.mark.parametrize("private", [None, "model.onnx", "classes.txt", "photos/1", "photos/0/000.png"])
def test_results_are_no_more_readable_than_any_input(private, averager, numbered, tmp_path):
    usual = os.umask(0o022)
    try:
        model = averager()
        photos = shutil.copytree(numbered, tmp_path / "photos")
        (tmp_path / "classes.txt").write_text("0\n1\n2")
        for path in tmp_path.rglob("*"):
            path.chmod(0o700 if private and path == tmp_path / private else 0o755)
        checked(model, photos, tmp_path / "out", classes=str(tmp_path / "classes.txt"))
    finally:
        os.umask(usual)
    assert {(tmp_path / "out" / name).stat().st_mode & 0o777 for name in FILES} == {0o600 if private else 0o644}
