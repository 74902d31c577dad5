"""What the benchmarks of layers, networks and the trainer share."""

import argparse
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.profiler import ProfilerActivity, profile
from torch.utils._python_dispatch import TorchDispatchMode

from gmulab.training.batches import choose_device
from gmulab.training.timing import Step, hardware, now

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
    return f"{1000 * np.median(seconds):.2f}"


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


class OperationTimes(TorchDispatchMode):
    """Adds up the `seconds` spent in each of torch's operations, on the clock that `interleave` uses."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.device = device
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function.is_view:
            return function(*args, **(kwargs or {}))
        started = now(self.device)
        result = function(*args, **(kwargs or {}))
        self.seconds[function.__name__.split(".")[0].rstrip("_")] += now(self.device) - started
        return result


def profile_text(step: Step, device: torch.device, repeats: int, shown: int = 5) -> str:
    """The operations that `step` spends most time in, with their shares."""
    with OperationTimes(device) as times:
        for _ in range(repeats):
            step()
    total = sum(times.seconds.values())
    return ", ".join(f"{name} {seconds / total:.0%}" for name, seconds in Counter(times.seconds).most_common(shown))
