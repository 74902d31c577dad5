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
    # Any default device slows every operation, so the CPU is named only to overrule another.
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
    """As gradients vanish, Adam's moments become denormal numbers, which slow a CPU many times over."""
    # torch cannot be asked for this setting, but it governs Python's arithmetic too.
    previous = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(previous)


def start_threads() -> None:
    """Have torch start its worker threads now. Any that start inside `without_denormals` keep flushing for good."""
    torch.ones(torch.get_num_threads() * 2**16)
