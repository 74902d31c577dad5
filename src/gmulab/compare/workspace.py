"""DIR/work: a project of its own, in which Snakemake runs the study "compare"."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import joblib
import psutil
import yaml

from gmulab.compare.settings import Settings
from gmulab.config.datasets.tables import TableSource
from gmulab.config.load import load_config
from gmulab.config.overlays import merge, read_overlay
from gmulab.engine.paths import config_folder, workflow_root
from gmulab.engine.resources import mirror_folders
from gmulab.errors import GmulabError
from gmulab.models.catalogue import specification
from gmulab.models.entries import Specification
from gmulab.references import in_project, use_project_modules
from gmulab.runs.status import StudyStatus, study_status
from gmulab.storage import atomic, full_disk_number, write_text
from gmulab.studies.plan import Plan

STUDY = "compare"
SCALE = "custom"
# Seeds derive from the dataset's name. The name is fixed, so that renaming a file does not change the results.
DATASET = "your_data"
SECONDS_TO_STOP = 10
SHORTEST_PACK_SECONDS = 30


class Prepared(NamedTuple):
    """What `prepare` found out.

    `status` says which tasks are left to do, and `checksum` is that of the user's file or folder. `own_models` has the
    specifications of the user's own models that this comparison uses.
    """

    status: StudyStatus
    checksum: str | None
    own_models: dict[str, Specification]


def base_config() -> Path:
    """The config folder of the project in the current directory or, outside a project, the one that gmulab ships."""
    local = config_folder()
    return local.absolute() if (local / "studies" / f"{STUDY}.yaml").is_file() else workflow_root() / "config"


def absolute_mirrors() -> list[Path]:
    listed = read_overlay(base_config() / "config.yaml").values.get("mirrors") or []
    folders = mirror_folders([listed] if isinstance(listed, str) else listed)
    return [Path(folder).expanduser().absolute() for folder in folders]


def usual_settings() -> dict[str, Any]:
    """The study's settings before the command's options, as they are written."""
    own = (read_overlay(base_config() / "config.yaml").values.get("studies") or {}).get(STUDY) or {}
    return merge({"seeds": 1, **read_overlay(base_config() / "studies" / f"{STUDY}.yaml").values}, own)


def available_cores() -> int:
    return joblib.cpu_count()


def prepare(work: Path, entry: Mapping[str, Any], settings: Mapping[str, Any], cores: int = 1) -> Prepared:
    """Write the project's config, and plan the comparison. Users' text goes only here, never to a shell."""
    _write_config(work / "config", entry, settings)
    # The user's own modules are in the folder that we are about to leave.
    use_project_modules()
    with chdir(work):
        config = load_config()
        status = study_status(Plan(config).schedule, STUDY)
    # Each job takes seconds to start, so the training tasks are packed into about one job for each core.
    seconds = sum(task.cost.cpu_seconds for task in status.left if task.rule == "train")
    _write_scale(work / "config", max(SHORTEST_PACK_SECONDS, 1.15 * seconds / cores))
    source = config.sources[DATASET]
    study = cast(Settings, config.studies[STUDY])
    used = study.models or (study.tables.models if isinstance(source, TableSource) else ())
    own_models = {name: specification(name) for name in used if name in config.settings.models}
    return Prepared(status, source.task(DATASET).params.get("checksum"), own_models)


def _write_config(config: Path, entry: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Write the work folder's config, based on the user's.

    The user's layers, datasets and other studies are left out, so that a mistake in them cannot stop a comparison.
    """
    base = base_config()
    users = read_overlay(base / "config.yaml")
    study = merge(users.under("studies", STUDY).values, {"dataset": DATASET, **settings})
    values = {
        **users.values,
        "scale": SCALE,
        "only": [STUDY],
        "exclude": [],
        "mirrors": [str(folder) for folder in absolute_mirrors()],
        "downloads": "downloads",
        "layers": {},
        "datasets": {DATASET: entry},
        "studies": {STUDY: study},
    }

    shutil.rmtree(config, ignore_errors=True)
    _copy(workflow_root() / "config", ("claims.yaml", "datasets/*.yaml", "published/*.*"), config)
    _copy(base, ("scales/*.yaml", f"studies/{STUDY}.yaml"), config)
    _write_scale(config, SHORTEST_PACK_SECONDS)
    write_text(config / "config.yaml", yaml.safe_dump(values))


def _write_scale(config: Path, pack_seconds: float) -> None:
    values = {"description": "A comparison on one dataset.", "seeds": 1, "pack_seconds": round(pack_seconds)}
    write_text(config / "scales" / f"{SCALE}.yaml", yaml.safe_dump(values))


def _copy(source: Path, patterns: Iterable[str], target: Path) -> None:
    # Copying a tree would also copy its folders' permissions, which may be too open or read-only.
    for pattern in patterns:
        for file in source.glob(pattern):
            with atomic(target / file.relative_to(source)) as partial:
                shutil.copyfile(file, partial)


def run_snakemake(work: Path, cores: int) -> None:
    """Build the study. Snakemake's output goes to snakemake.log."""
    command = [sys.executable, "-m", "snakemake", STUDY, "--snakefile", str(workflow_root() / "Snakefile")]
    command += ["--cores", str(cores)]
    environment = _environment()
    log = work / "snakemake.log"
    failures = []
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with log.open("w", encoding="utf-8") as file, psutil.Popen(command, cwd=work, env=environment, **options) as child:
        try:
            for line in child.stdout:
                file.write(line)
                if re.match(r"\S+ failed: ", line):
                    failures.append(line.strip())
        except KeyboardInterrupt:
            _stop(child)
            raise GmulabError("stopped. Finished work is kept, and the same command resumes it.") from None
        except OSError:
            _stop(child)
            raise
    if child.wait():
        said = log.read_text("utf-8")
        number = full_disk_number(said)
        if number:
            raise OSError(number, os.strerror(number))
        causes = "".join(f"\n  {line}" for line in failures[:5] or said.splitlines()[-5:])
        raise GmulabError(f"the comparison did not finish:{causes}\nFinished work is kept. The full log is {log}.")


def _environment() -> dict[str, str]:
    """The variables for Snakemake and its jobs, which start in the work folder."""
    # These would send the jobs to a cluster, or name folders relative to another directory.
    unwanted = ("SNAKEMAKE_PROFILE", "GMULAB_CLUSTER", "GMULAB_MIRRORS")
    environment = {name: value for name, value in os.environ.items() if name not in unwanted}
    if in_project():
        folders = [str(Path.cwd()), environment.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    return environment


def _stop(snakemake: psutil.Popen) -> None:
    """Terminate Snakemake and each of its jobs.

    If only Snakemake were signalled, it would wait for its jobs to finish. A signalled job saves a checkpoint and
    exits.
    """
    for process in [snakemake, *snakemake.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    try:
        snakemake.communicate(timeout=SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        # Snakemake hangs if the signal comes while its scheduler holds a lock. Only its jobs have anything to save.
        snakemake.kill()
        snakemake.communicate()
