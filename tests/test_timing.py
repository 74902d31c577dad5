import itertools

import pytest
import torch

from benchmarks.measuring import peak_bytes, ratio
from gmulab.training import timing

CPU = torch.device("cpu")


def test_steps_take_turns_and_the_warm_up_is_dropped(monkeypatch):
    calls = []
    # The nth call takes 2n - 1 seconds on this clock.
    monkeypatch.setattr(timing, "now", lambda device: len(calls) ** 2)
    seconds = timing.interleave({name: lambda name=name: calls.append(name) for name in "ab"}, CPU, rounds=2)
    assert "".join(calls) == "abbaab"
    assert seconds == {"a": [7, 9], "b": [5, 11]}


@pytest.mark.parametrize(
    ("threads", "clock", "words"), [(1, "thread_time", "CPU time"), (4, "perf_counter", "wall time")]
)
def test_the_clock_that_is_named_is_the_one_that_is_read(monkeypatch, threads, clock, words):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    monkeypatch.setattr(timing.time, clock, itertools.count(0, 5).__next__)
    assert timing.interleave({"step": list}, CPU, rounds=1) == {"step": [5]}
    assert words in timing.hardware(CPU)


def test_inference_leaves_the_model_unchanged():
    model = torch.nn.BatchNorm1d(3)
    assert not timing.inference(model, torch.rand(4, 3))().requires_grad
    assert model.num_batches_tracked == 0


def test_peak_memory_is_the_most_held_at_once():
    def step():
        torch.empty(1000)
        return torch.empty(600), torch.empty(700)

    assert peak_bytes(step, CPU) == 4 * 1300


def test_a_ratio_is_taken_round_by_round_and_a_miss_is_marked():
    assert ratio([2, 20, 200], [1, 10, 100], most=2) == "2.00 (2.00-2.00)"
    assert ratio([3], [1], most=2).endswith("MISSES 2.00")
    assert ratio([1], [1], least=1.3).endswith("MISSES 1.30")
