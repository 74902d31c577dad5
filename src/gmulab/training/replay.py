"""CUDA graphs. A step of these networks is hundreds of tiny kernels, and launching them takes longer than they run."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from gmulab.errors import GmulabError

# Libraries set themselves up in the first calls, which a graph cannot record.
WARM_UP = 2


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    result: Tensor
    gradients: list[Tensor | None]


class Replay:
    """Calls `function` on a CUDA `device` by replaying its kernels, which are recorded once for each shape of input.

    `function` must do the same work on every call. It may give gradients to `weights` that have none. The result
    and those gradients are overwritten by the next call.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device, weights: Iterable[Tensor] = ()) -> None:
        self._function = function
        self._weights = list(weights)
        self._calls: Counter[tuple] = Counter()
        self._recordings: dict[tuple, _Recording] = {}
        self._stream = torch.cuda.Stream(device)

    def __call__(self, *inputs: Tensor) -> Tensor:
        # A graph records only the current device, and would silently miss the kernels of another.
        with torch.cuda.device(self._stream.device):
            return self._call(inputs)

    def _call(self, inputs: tuple[Tensor, ...]) -> Tensor:
        shapes = tuple(x.shape for x in inputs)
        self._calls[shapes] += 1
        if self._calls[shapes] <= WARM_UP:
            return self._warm_up(inputs)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record([x.clone() for x in inputs])
        recording = self._recordings[shapes]
        for recorded, x in zip(recording.inputs, inputs, strict=True):
            recorded.copy_(x)
        recording.graph.replay()
        for weight, gradient in zip(self._weights, recording.gradients, strict=True):
            weight.grad = gradient
        return recording.result

    def _warm_up(self, inputs: tuple[Tensor, ...]) -> Tensor:
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            result = self._function(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        return result

    def _record(self, inputs: list[Tensor]) -> _Recording:
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self._stream):
                result = self._function(*inputs)
        except RuntimeError as error:
            raise GmulabError(
                f"the step cannot be recorded as a CUDA graph ({str(error).splitlines()[0]}). "
                "If the model or the loss reads values on the host, set training.cuda_graph to false."
            ) from error
        return _Recording(graph, inputs, result, [weight.grad for weight in self._weights])
