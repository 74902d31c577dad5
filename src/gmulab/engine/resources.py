"""The machine's settings, none of which enters a digest, and what each job asks of it or of the cluster."""

import atexit
import gc
import math
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, field_validator

from gmulab.engine.task import Cost
from gmulab.storage import write_text
from gmulab.strict import StrictModel

_START_UP_MINUTES = 10
_SAFETY_FACTOR = 3
_SlurmName = Annotated[str, Field(pattern=r"^[\w.,:@-]+$")]
# `--config only=vision` means the same as `only: [vision]`.
one_or_several = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

SLURM_NAMES = ("account", "partition", "gpu_partition", "gpu_type")


@cache
def collect_garbage_rarely() -> None:
    """Libraries and plans are many objects that all stay. Searching them, also at exit, adds half to a short job."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def on_cluster() -> bool:
    """Whether jobs go to a scheduler. The SLURM profile sets this variable, and its jobs inherit it."""
    return os.environ.get("GMULAB_CLUSTER") == "1"


class Cluster(StrictModel):
    """What jobs ask of SLURM."""

    account: _SlurmName | None = None
    partition: _SlurmName | None = None
    gpu_partition: _SlurmName | None = None
    gpu_type: _SlurmName | None = None
    cpu_only: bool = False
    cpu_fallback: bool = False
    gpu_evaluation: bool = False
    threads: PositiveInt = 4
    max_minutes: PositiveInt = 2880

    @field_validator(*SLURM_NAMES, mode="before")
    @classmethod
    def _is_as_written(cls, name: object) -> object:
        # A name that came through a YAML merge key may have lost its spelling, as 0123 does when it becomes 83.
        if on_cluster() and not isinstance(name, str | None):
            raise ValueError(f"YAML reads this name as the value {name}. Put it in quotes, so that it stays as written")
        return name

    @field_validator("account")
    @classmethod
    def _is_one_account(cls, name: str | None) -> str | None:
        if name and on_cluster() and "," in name:
            raise ValueError("Snakemake's SLURM plugin passes on only what comes before the comma. Name one account")
        return name

    @field_validator("gpu_type")
    @classmethod
    def _can_be_submitted(cls, name: str | None) -> str | None:
        refused = set(name or "") & set(",:@-")
        if refused and on_cluster():
            raise ValueError(
                f'Snakemake\'s SLURM plugin refuses a GPU type with "{min(refused)}" in it. '
                "Leave gpu_type out, and set gpu_partition to a partition that has those GPUs"
            )
        return name


class Machine(StrictModel):
    """docs/configuration.md describes each key."""

    mirrors: Annotated[tuple[str, ...], one_or_several] = ()
    downloads: str = "downloads"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = 1
    checkpoint_seconds: PositiveFloat = 300
    cluster: Cluster = Cluster()


def mirror_folders(configured: Iterable[str]) -> list[str]:
    """The folders in GMULAB_MIRRORS, and then those of the config key."""
    return [folder for folder in (*os.environ.get("GMULAB_MIRRORS", "").split(os.pathsep), *configured) if folder]


@cache
def local_gpus() -> tuple[str, ...]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is not None:
        return tuple(name for name in visible.split(",") if name not in ("", "-1"))
    if shutil.which("nvidia-smi") is None:
        return ()
    listing = subprocess.run(
        ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True
    )
    return tuple(listing.stdout.split()) if listing.returncode == 0 else ()


def uses_gpu(rule: str, cost: Cost, machine: Machine) -> bool:
    """On a cluster, training holds a GPU. Locally, a job does if it would be faster for it."""
    if cost.gpu_seconds is None or machine.device == "cpu":
        return False
    if on_cluster():
        return not machine.cluster.cpu_only and (rule == "train" or machine.cluster.gpu_evaluation)
    return bool(local_gpus()) and (machine.device == "cuda" or cost.gpu_seconds < cost.cpu_seconds)


def device(rule: str, cost: Cost, machine: Machine) -> str:
    """A cluster job must use the GPU that it holds, and a job that was granted none keeps off those of others."""
    if uses_gpu(rule, cost, machine):
        return "cuda" if on_cluster() and not machine.cluster.cpu_fallback else machine.device
    return "cpu" if on_cluster() or local_gpus() else machine.device


def request(rule: str, cost: Cost, machine: Machine, attempt: int) -> dict[str, int | str | None]:
    """Snakemake resources, where None asks for nothing. Memory and time grow with each `attempt`, counted from 1."""
    cluster = machine.cluster
    gpu = uses_gpu(rule, cost, machine)
    if not on_cluster():
        return {"gpu": 1 if gpu else None}
    seconds = cost.gpu_seconds if gpu and cost.gpu_seconds else cost.cpu_seconds / math.sqrt(cluster.threads)
    minutes = (_START_UP_MINUTES + _SAFETY_FACTOR * seconds / 60) * 2 ** (attempt - 1)
    return {
        "mem_mb": math.ceil(cost.memory_mb * 1.5 ** (attempt - 1)),
        "runtime": min(math.ceil(minutes), cluster.max_minutes),
        "gpu": 1 if gpu else None,
        "gpu_model": cluster.gpu_type if gpu else None,
        "slurm_account": cluster.account,
        "slurm_partition": (cluster.gpu_partition if gpu else None) or cluster.partition,
    }


def pass_on_slurm_conf() -> None:
    """Snakemake's plugin calls srun without SLURM_CONF, so put an srun that restores it first on the jobs' PATH."""
    config = os.environ.get("SLURM_CONF")
    if config:
        wrapper = Path(".gmulab/bin/srun").absolute()
        path = os.environ["PATH"]
        write_text(wrapper, f'#!/bin/sh\nSLURM_CONF={shlex.quote(config)} PATH={shlex.quote(path)} exec srun "$@"\n')
        wrapper.chmod(0o755)
        os.environ["PATH"] = f"{wrapper.parent}{os.pathsep}{path}"
