"""What the layers may do where they are running: which precision, and whether they may look at values."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad

T = TypeVar("T")


def eager() -> bool:
    """Whether this call just runs, as opposed to being compiled, exported, traced or transformed."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    return not torch._C._are_functorch_transforms_active() and forward_ad._current_level < 0


def readable(x: Tensor) -> bool:
    """Whether Python may branch on the values of `x`, which would stall a GPU and break a traced graph."""
    return eager() and x.device.type == "cpu" and type(x) in (Tensor, torch.nn.Parameter)


def widest(x: Tensor) -> torch.dtype:
    """The most precise floating type on the device of `x`."""
    return torch.float32 if x.device.type == "mps" else torch.float64


def autocasting(x: Tensor) -> bool:
    """Whether autocast is on for the device of `x`."""
    return x.device.type != "meta" and torch.is_autocast_enabled(x.device.type)


def without_autocast(x: Tensor) -> AbstractContextManager[Any]:
    """A residual is a difference of nearly equal sums, which 16 bits cannot hold."""
    return torch.autocast(x.device.type, enabled=False) if autocasting(x) else nullcontext()


def working_copy(x: Tensor, parameter: Tensor) -> Tensor:
    """`x` in at least float32, once it is known to be an input that torch's own layers would take."""
    if not x.is_floating_point() or (x.dtype != parameter.dtype and not autocasting(x)):
        raise RuntimeError(f"the input is {x.dtype} but the layer is {parameter.dtype}; convert one with .to()")
    return x.to(torch.promote_types(parameter.dtype, torch.float32))


def differentiate(y: Tensor, inputs: Sequence[Tensor], grad: Tensor) -> list[Tensor | None]:
    """Gradients that can be differentiated again, for a hand-written backward pass that is asked for such."""
    found = iter(torch.autograd.grad(y, [x for x in inputs if x.requires_grad], grad, create_graph=True))
    return [next(found) if x.requires_grad else None for x in inputs]


class Memo:
    """The last result of a function of some tensors, reused in CPU inference while their values stay the same.

    Values are compared because version counters miss writes through `.data` and through shared memory.
    """

    def __init__(self) -> None:
        self.last: tuple[Hashable, list[Tensor], Any] | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Copies and pickles of a layer start empty."""
        return Memo, ()

    def get(self, compute: Callable[[], T], tensors: Sequence[Tensor], settings: Hashable) -> T:
        """`compute()`, which must depend on nothing but `tensors` and `settings`."""
        if not readable(tensors[0]):
            return compute()
        if torch.is_grad_enabled():
            self.last = None
            return compute()
        key = (settings, *((tensor.dtype, tensor.shape) for tensor in tensors))
        last = self.last
        if last is None or last[0] != key or not all(map(torch.equal, last[1], tensors)):
            self.last = last = key, [tensor.clone() for tensor in tensors], compute()
        return last[2]
