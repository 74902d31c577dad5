"""What the benchmarks of layers, networks and the trainer share."""

import argparse
import itertools
import os
from collections.abc import Sequence

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile

from gmulab.timing import Step, hardware
from gmulab.training.batches import choose_device

# The profiler otherwise announces every start and stop.
os.environ.setdefault("KINETO_LOG_LEVEL", "6")


def arguments(parser: argparse.ArgumentParser, choices: Sequence[str]) -> argparse.Namespace:
    """Add the common options, parse them, set torch up and say what is being measured on."""
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(choices)} (default: all)")
    parser.add_argument("--device", choices=["cpu", "cuda", "auto"], default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, help="rounds of timing (default: chosen for each case)")
    options = parser.parse_args()
    if unknown := set(options.names) - set(choices):
        parser.error(f"unknown name {', '.join(sorted(unknown))}; choose from {', '.join(choices)}")
    if options.threads < 1 or (options.rounds is not None and options.rounds < 1):
        parser.error("--threads and --rounds must be at least 1")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU; use --device cpu")
    options.names, options.device = options.names or list(choices), choose_device(options.device)
    torch.set_num_threads(options.threads)
    torch.manual_seed(0)
    print(f"{hardware(options.device)}. Ratios are medians over rounds, with their quartiles.\n")
    return options


def milliseconds(seconds: Sequence[float]) -> str:
    return f"{1000 * np.median(seconds):.1f}"


def ratio(a: Sequence[float], b: Sequence[float], most: float = np.inf, least: float = 0) -> str:
    """`a` over `b`, round by round, marked if the median misses its target."""
    low, median, high = np.percentile(np.divide(a, b), [25, 50, 75])
    missed = f" MISSES {most:.2f}" if median > most else f" MISSES {least:.2f}" if median < least else ""
    return f"{median:.2f} ({low:.2f}-{high:.2f}){missed}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    print("|---" * len(cells) + "|")


def peak_bytes(step: Step, device: torch.device) -> int:
    """The most that torch's allocator holds during `step`, beyond what it held before."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        step()
        return torch.cuda.max_memory_allocated(device) - before
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recording:
        step()
    events = [event for event in recording.profiler.kineto_results.events() if event.name() == "[memory]"]
    return max(itertools.accumulate(event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())))


def print_profile(step: Step, device: torch.device, rows: int = 10, repeats: int = 5) -> None:
    """The operations that `step` spends most time in. These are wall times, so they need an idle machine."""
    step()
    with profile(record_shapes=True) as recording:
        for _ in range(repeats):
            step()
    field = "self_device_time_total" if device.type == "cuda" else "self_cpu_time_total"
    events = sorted(recording.key_averages(), key=lambda event: -getattr(event, field))
    total = sum(getattr(event, field) for event in events)
    shares = (f"{event.key.removeprefix('aten::')} {getattr(event, field) / total:.0%}" for event in events[:rows])
    print(f"{total / repeats / 1000:.1f} ms: {', '.join(shares)}")
