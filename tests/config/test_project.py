"""`gmulab init` and its upgrade can be cut short and repeated, and never cost the user a file."""

import shutil
from itertools import count
from pathlib import Path

import pytest

from gmulab.errors import GmulabError
from gmulab.project import layout as project
from gmulab.project.layout import create_project, upgrade
from tests.faults import files_up_to, killed

LINES = "".join(f"key{number}: {number}\n" for number in range(20))
OLD = dict.fromkeys(["Snakefile", "config/studies/a.yaml", "config/config.yaml", "workflow/b.smk", "dvc.yaml"], LINES)
NEW = {name: text.replace("key3: 3", "key3: new") + "#" * 500 + "\n" for name, text in OLD.items()}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and not file.name.startswith(".partial-"))
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def test_init_can_be_repeated_after_a_full_disk(tmp_path):
    with pytest.raises(OSError, match="File too large"), files_up_to(8000):
        create_project(tmp_path / "cut")
    create_project(tmp_path / "cut")
    create_project(tmp_path / "whole")
    assert contents(tmp_path / "cut") == contents(tmp_path / "whole")
    with pytest.raises(GmulabError, match="already has Snakefile"):
        create_project(tmp_path / "cut")


def test_init_can_be_repeated_after_being_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(project, "_shipped", lambda: OLD)
    create_project(tmp_path / "whole")
    for change in count(1):
        folder = tmp_path / str(change)
        if not killed(lambda folder=folder: create_project(folder), change):
            break
        if not (folder / "Snakefile").exists():
            create_project(folder)
        assert contents(folder) == contents(tmp_path / "whole") and (folder / "slurm").is_symlink()


@pytest.mark.parametrize("name", [".gitignore", "config/config.yaml", "config/mine.txt", "slurm/job.sh", "envs"])
def test_init_leaves_a_folder_with_a_file_of_the_users_alone(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(GmulabError, match=f"already has {Path(name).parts[0]}"):
        create_project(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """A folder of an earlier release, with edits that merge and edits that do not, and files from earlier upgrades."""
    folder = tmp_path / "edited"
    monkeypatch.setattr(project, "_shipped", lambda: OLD)
    create_project(folder)
    monkeypatch.setattr(project, "_shipped", lambda: NEW)
    for name in ("Snakefile", "config/config.yaml"):
        (folder / name).write_text(LINES.replace("key9: 9", "key9: mine"))
    for name in ("workflow/b.smk", "config/studies/a.yaml"):
        (folder / name).write_text(LINES.replace("key3: 3", "key3: mine"))
    for name in ("Snakefile.orig", "config/studies/a.yaml.new"):
        (folder / name).write_text("from an earlier upgrade")
    return folder


def upgraded(source, folder):
    list(upgrade(shutil.copytree(source, folder, symlinks=True)))
    return contents(folder)


def test_an_upgrade_keeps_every_file_of_the_users(edited):
    (edited / "config/config.yaml").chmod(0o600)
    (edited / "workflow/b.smk.orig").symlink_to("nowhere")
    (edited / "dvc.yaml").rename(edited / "shared.yaml")
    (edited / "dvc.yaml").symlink_to("shared.yaml")
    before = contents(edited)
    list(upgrade(edited))
    after = contents(edited)
    for name in ("Snakefile.orig", "config/studies/a.yaml", "config/studies/a.yaml.new", "dvc.yaml"):
        assert after[name] == before[name]
    assert (after["Snakefile.orig1"], after["workflow/b.smk.orig1"]) == (before["Snakefile"], before["workflow/b.smk"])
    assert after["config/studies/a.yaml.new1"].decode() == after["dvc.yaml.new"].decode() == NEW["dvc.yaml"]
    assert b"key3: new" in after["Snakefile"] and b"key9: mine" in after["Snakefile"]
    assert (edited / "dvc.yaml").is_symlink() and (edited / "workflow/b.smk.orig").is_symlink()
    assert {file.stat().st_mode & 0o777 for file in edited.glob("config/config.yaml*")} == {0o600}


@pytest.mark.parametrize("room", [0, 400, 750])
def test_an_upgrade_can_be_repeated_after_a_full_disk(edited, tmp_path, room):
    expected = upgraded(edited, tmp_path / "whole")
    with pytest.raises(OSError, match="File too large"), files_up_to(room):
        list(upgrade(edited))
    assert upgraded(edited, tmp_path / "again") == expected


def test_an_upgrade_can_be_repeated_after_being_killed(edited, tmp_path):
    expected = upgraded(edited, tmp_path / "whole")
    for change in count(1):
        folder = shutil.copytree(edited, tmp_path / str(change), symlinks=True)
        if not killed(lambda folder=folder: list(upgrade(folder)), change):
            break
        list(upgrade(folder))
        assert contents(folder) == expected
    assert change > 10
