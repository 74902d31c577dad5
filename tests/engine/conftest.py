import importlib
import shutil
from pathlib import Path

import pytest

from gmulab.engine import calls, code, modules
from gmulab.engine.paths import workflow_root
from tests.engine.results import CONFIG, plan
from tests.running import carry_out


def forget_the_source():
    importlib.invalidate_caches()
    for module in (modules, code, calls):
        for each in vars(module).values():
            getattr(each, "cache_clear", lambda: None)()


class Package:
    """The source that digests are taken from, in a folder where a test may edit it."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, **modules):
        for name, text in modules.items():
            (path := self.folder / f"{name}.py").parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        forget_the_source()

    def edit(self, module, old, new):
        text = (self.folder / f"{module}.py").read_text()
        assert old in text
        self.write(**{module: text.replace(old, new, 1)})


@pytest.fixture
def package(tmp_path, monkeypatch):
    """An empty gmulab."""
    monkeypatch.setattr(modules, "PACKAGE", tmp_path / "gmulab")
    (made := Package(tmp_path / "gmulab")).write(__init__="")
    yield made
    forget_the_source()


@pytest.fixture
def copied(package, tmp_path, monkeypatch):
    """A copy of the real gmulab. Edits to it change digests, while the real code is what runs."""
    real = Path(modules.__file__).parents[1]
    shutil.copytree(real, package.folder, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    forget_the_source()
    monkeypatch.chdir(tmp_path)
    return package


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    project = tmp_path_factory.mktemp("built")
    shutil.copytree(workflow_root() / "config", project / "config")
    (project / "config/config.yaml").write_text(CONFIG)
    for file in (project / "config/studies").iterdir():
        if file.stem != "tabular":
            file.unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        carry_out(plan(), "gmu_table3")
    return project


@pytest.fixture
def project(built, tmp_path, monkeypatch):
    """Work in a copy of a project whose small study is finished."""
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
