"""A copy of the project that a test may edit, with one toy study in place of the real ones."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

from gmulab.project.layout import create_project

ROOT = Path(__file__).parents[2]
# Without the last, every job would compile the source again.
_NOT_INHERITED = ("GMULAB_", "PYTEST_", "PYTHONDONTWRITEBYTECODE")


class Project:
    def __init__(self, folder):
        self.folder = folder
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(_NOT_INHERITED)}
        self.environment = inherited | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join([str(folder / "src"), str(ROOT / "src")]),
            "DVC_SITE_CACHE_DIR": str(folder.parent / f"{folder.name}-dvc"),
            "CUDA_VISIBLE_DEVICES": "",
            # Threads that spin while they wait would crawl beside the other tests.
            "OMP_WAIT_POLICY": "passive",
            **{
                f"GIT_{who}_{what}": "test@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
            },
        }

    @classmethod
    def real(cls, folder):
        create_project(folder)
        shutil.copy(ROOT / "dvc.yaml", folder)
        shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
        return cls(folder)

    @classmethod
    def toy(cls, folder):
        project = cls.real(folder)
        for file in (folder / "config/studies").iterdir():
            file.unlink()
        shutil.copy(Path(__file__).with_name("toy_study.py"), folder / "toy.py")
        shutil.copy(Path(__file__).with_name("toy_data.py"), folder)
        project.configure(scale="smoke", pack_seconds=1000)
        project.study(gmu_s={"epochs": 2}, tabular_resnet={"epochs": 2})
        project.run("git", "init", "-q")
        project.commit()
        return project

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Project(folder)

    def configure(self, **settings):
        path = self.folder / "config/config.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | settings))

    def study(self, **models):
        text = yaml.safe_dump({"plan": "toy:plan", "models": models}, sort_keys=False)
        (self.folder / "config/studies/toy.yaml").write_text(text)

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new))

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-qm", "Save")

    def start(self, *command):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, start_new_session=True, **streams
        )

    def run(self, *command, succeeds=True):
        process = self.start(*command)
        output, _ = process.communicate(timeout=1500)
        assert (process.returncode == 0) == succeeds, output[-6000:]
        return output

    def jobs(self, *arguments):
        """The rules of the jobs that Snakemake runs, or with -n would run, apart from `all`."""
        rules = re.findall(r"^(?:local)?rule (\w+):", self.run("snakemake", *arguments), re.MULTILINE)
        return sorted(rule for rule in rules if rule != "all")

    def runs(self):
        """The record of each finished run, by its folder."""
        area = self.folder / "results/runs/smoke/toy/blobs"
        return {str(file.parent.relative_to(area)): json.loads(file.read_text()) for file in area.rglob("record.json")}

    def wait_for(self, pattern, process):
        deadline = time.monotonic() + 600
        while not (found := list(self.folder.glob(pattern))):
            assert process.poll() is None, process.communicate()[0][-6000:]
            assert time.monotonic() < deadline, f"{pattern} never appeared"
            time.sleep(0.02)
        return found[0]


def without_digests(folders):
    return sorted(folder.rpartition("/")[0] for folder in folders)
