"""Keeping training apart from the caller's torch: neither may change what the other computes."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

# Dropout and initialisers draw from generators that the whole process shares, so threads must take turns.
_GENERATORS = threading.RLock()


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Draw random numbers from `seed`, on the CPU and on `device`, and then give the caller's state back."""
    others, kind = ([], "cuda") if device.type == "cpu" else ([device], device.type)
    with _GENERATORS, torch.random.fork_rng(others, device_type=kind):
        # Unlike `torch.manual_seed`, this leaves other GPUs alone.
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        elif others:
            torch.get_device_module(device).manual_seed(seed)
        yield


@contextmanager
def usual_modes(device: torch.device) -> Iterator[None]:
    """Gradients on, autocast off on `device`, and new tensors on the CPU. Only this thread is affected."""
    # A `torch.device` block slows every operation, so we enter one only if the default device is not the CPU.
    on_cpu = nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")
    with on_cpu, torch.inference_mode(False), torch.enable_grad(), torch.autocast(device.type, enabled=False):
        yield


@contextmanager
def in_float32() -> Iterator[None]:
    """Make float32 the default type. Other threads see that too, so keep the block short."""
    previous = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(previous)


@contextmanager
def without_denormals() -> Iterator[None]:
    """Flush denormal numbers to zero in this block.

    As gradients vanish, Adam's moments become denormal, which slows a CPU many times over.
    """
    # torch has no getter for this setting. It affects Python's arithmetic too, so a division reveals it.
    previous = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(previous)


def start_threads() -> None:
    """Start torch's worker threads now. One that starts inside `without_denormals` flushes denormals for ever."""
    torch.ones(torch.get_num_threads() * 2**16)
