"""What each job asks of the machine or the cluster."""

import math
import os
import shutil
import subprocess
from functools import cache
from typing import Any

from gmulab.config.settings import Settings
from gmulab.engine.packing import Job
from gmulab.engine.steps import Step
from gmulab.engine.task import Cost

_STEP = Cost(cpu_seconds=60, memory_mb=4000)
_START_UP_MINUTES = 10
_SAFETY_FACTOR = 3


def on_cluster() -> bool:
    """Whether jobs go to a scheduler. The SLURM profile sets this variable, and its jobs inherit it."""
    return os.environ.get("GMULAB_CLUSTER") == "1"


@cache
def local_gpus() -> tuple[str, ...]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(name for name in visible.split(",") if name not in ("", "-1"))
    if shutil.which("nvidia-smi") is None:
        return ()
    listing = subprocess.run(
        ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True
    )
    return tuple(listing.stdout.split()) if listing.returncode == 0 else ()


def uses_gpu(work: Job | Step, settings: Settings) -> bool:
    """On a cluster, training holds a GPU. Locally, a job does if it would be faster for it."""
    if isinstance(work, Step) or work.cost.gpu_seconds is None or settings.device == "cpu":
        return False
    if on_cluster():
        return not settings.cluster.cpu_only and (work.rule == "train" or settings.cluster.gpu_evaluation)
    return bool(local_gpus()) and (settings.device == "cuda" or work.cost.gpu_seconds < work.cost.cpu_seconds)


def device(work: Job, settings: Settings) -> str:
    """A job that was granted no GPU keeps off those that other jobs hold."""
    return settings.device if uses_gpu(work, settings) or not (on_cluster() or local_gpus()) else "cpu"


def threads(work: Job | Step, settings: Settings) -> int:
    if isinstance(work, Step) or work.rule == "data":
        return 1
    return settings.cluster.threads if on_cluster() else settings.threads


def request(work: Job | Step, settings: Settings, attempt: int) -> dict[str, Any]:
    """Snakemake resources, where None asks for nothing. Memory and time grow with each `attempt`, counted from 1."""
    cluster, gpu = settings.cluster, uses_gpu(work, settings)
    cost = work.cost if isinstance(work, Job) else _STEP
    seconds = cost.gpu_seconds if gpu and cost.gpu_seconds else cost.cpu_seconds / math.sqrt(threads(work, settings))
    minutes = (_START_UP_MINUTES + _SAFETY_FACTOR * seconds / 60) * 2 ** (attempt - 1)
    return {
        "mem_mb": math.ceil(cost.memory_mb * 1.5 ** (attempt - 1)),
        "runtime": min(math.ceil(minutes), cluster.max_minutes),
        "gpu": 1 if gpu else None,
        "gpu_model": cluster.gpu_type if gpu else None,
        "slurm_account": cluster.account,
        "slurm_partition": (cluster.gpu_partition if gpu else None) or cluster.partition,
    }
