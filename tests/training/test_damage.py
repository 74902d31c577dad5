"""Files of a run that were cut short, altered or lost."""

import json
import shutil

import numpy as np
import pytest
import torch

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError
from gmulab.models.catalogue import specification
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.store import load_model
from gmulab.training.train import train

ROWS = Split(np.random.default_rng(0).normal(size=(40, 30)).astype(np.float32), np.arange(40) % 2)


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


DAMAGE = {"empty": lambda _: b"", "cut": lambda content: content[:-40], "zeros": lambda content: bytes(len(content))}


def run(folder, **training):
    """The bytes of the weights, after a run that saves a checkpoint at every step."""
    data = Dataset({"train": ROWS, "validation": ROWS}, 2)
    context = Context(folder, generated={"data": lambda: data}, device="cpu", checkpoint_seconds=0)
    train(context, model=specification("linear"), training={"epochs": 2, **training}, seed=0, hooks={})
    return load_model(folder).weight.detach().numpy().tobytes()


@pytest.mark.parametrize("how", [*DAMAGE, "one bit"])
def test_a_damaged_checkpoint_is_named_and_the_run_starts_again(tmp_path, how):
    weights = run(tmp_path)
    (path,) = tmp_path.glob("checkpoint-*")
    path.write_bytes(DAMAGE.get(how, lambda content: flipped(content, content.index(weights)))(path.read_bytes()))
    with pytest.warns(UserWarning, match=f"{path.name} is damaged"):
        assert run(tmp_path) == weights


def test_damage_to_a_checkpoints_index_is_noticed(tmp_path):
    checkpoint = Checkpoint(tmp_path / "run.pt", 1)
    checkpoint.save({"weights": torch.ones(3)})
    content = bytearray(checkpoint.path.read_bytes())
    # In zip's index, byte 38 of an entry has the flag for a folder.
    content[content.rindex(b"PK\x01\x02", 0, content.rindex(b"/data/0")) + 38] |= 0x10
    checkpoint.path.write_bytes(content)
    with pytest.warns(UserWarning, match="is damaged"):
        assert checkpoint.load() is None


def test_a_checkpoint_of_a_later_version_is_not_taken_for_a_damaged_one(tmp_path):
    torch.save({"format_version": 99}, tmp_path / "run.pt")
    with pytest.raises(GmulabError, match="Upgrade gmulab"):
        Checkpoint(tmp_path / "run.pt", 1).load()


@pytest.mark.parametrize(
    "damage",
    [
        *DAMAGE.values(),
        lambda content: content.replace(b'"score": 0.', b'"score": 9.', 1),
        lambda content: content.replace(b'"validation"', b'"valid"'),
    ],
)
def test_a_damaged_search_is_named_and_repeated(tmp_path, damage):
    weights, path = run(tmp_path, search=[1e-6, 0.1]), tmp_path / "search.json"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(UserWarning, match=r"search\.json is damaged"):
        assert run(tmp_path, search=[1e-6, 0.1]) == weights


def test_a_whole_search_is_not_repeated_even_if_it_has_no_checksum(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gmulab.training.train.stack_size", lambda _: 1)
    weights, path = run(tmp_path, search=[1e-6, 0.1]), tmp_path / "search.json"
    for content in (path.read_text(), json.dumps(json.loads(path.read_text()) | {"checksum": None})):
        path.write_text(content)
        capsys.readouterr()
        assert run(tmp_path, search=[1e-6, 0.1]) == weights
        assert "at 1e-06" not in capsys.readouterr().err


@pytest.mark.parametrize("how", [*DAMAGE, "one bit"])
def test_damaged_weights_are_named(tmp_path, how):
    run(tmp_path)
    path = tmp_path / "last_epoch.safetensors"
    path.write_bytes(DAMAGE.get(how, lambda content: flipped(content, len(content) - 9))(path.read_bytes()))
    with pytest.raises(GmulabError, match=r"last_epoch\.safetensors is damaged.*delete its folder"):
        load_model(tmp_path)


def test_weights_that_are_missing_or_another_networks_are_named(tmp_path):
    run(tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (tmp_path / "a/last_epoch.safetensors").unlink()
    (tmp_path / "b/model.json").write_text((tmp_path / "a/model.json").read_text().replace("30", "31"))
    for name, problem in ("a", "is missing"), ("b", "does not fit"):
        with pytest.raises(GmulabError, match=rf"last_epoch\.safetensors {problem}"):
            load_model(tmp_path / name)
