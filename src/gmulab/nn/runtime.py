"""What the layers may do where they are running: which precision, and whether they may look at values."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import compress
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
    return type(x) in (Tensor, torch.nn.Parameter) and eager() and x.device.type == "cpu"


def true_float32() -> bool:
    """Whether the CPU's float32 products keep all their bits, which `set_float32_matmul_precision` can give up."""
    backend: Any = torch.backends.mkldnn
    return {backend.matmul.fp32_precision, backend.conv.fp32_precision} <= {"none", "ieee"}


def widest(x: Tensor) -> torch.dtype:
    """The most precise floating type on the device of `x`."""
    return torch.float32 if x.device.type == "mps" else torch.float64


def autocasting(x: Tensor) -> bool:
    """Whether autocast is on for the device of `x`."""
    return x.device.type != "meta" and torch.is_autocast_enabled(x.device.type)


def without_autocast(x: Tensor) -> AbstractContextManager[Any]:
    """Turn autocast off, because a residual is a difference of nearly equal sums, for which 16 bits are too few."""
    return torch.autocast(x.device.type, enabled=False) if autocasting(x) else nullcontext()


def working_copy(x: Tensor, parameter: Tensor) -> Tensor:
    """`x` in at least float32. It is an error if torch's own layers would refuse its dtype, given `parameter`'s."""
    if not x.is_floating_point() or (x.dtype != parameter.dtype and not autocasting(x)):
        raise RuntimeError(f"the input is {x.dtype} but the layer is {parameter.dtype}; convert one with .to()")
    return x.to(torch.promote_types(parameter.dtype, torch.float32))


def sparing(convert: Callable[[Tensor], Tensor], tensors: Iterable[Tensor | None]) -> Callable[[Tensor], Tensor]:
    """`convert`, as `Module.to` gives it to `_apply`, except that it does not round `tensors` to 16 bits."""
    spared = {id(tensor) for tensor in tensors}

    def convert_sparingly(tensor: Tensor) -> Tensor:
        converted = convert(tensor)
        if id(tensor) in spared and converted.dtype in (torch.float16, torch.bfloat16):
            return tensor.to(converted.device)
        return converted

    return convert_sparingly


def differentiate(function: Callable[..., Tensor], inputs: Sequence[Any], grad: Tensor) -> list[Tensor | None]:
    """Gradients of `function(*inputs)` that can be differentiated again, unlike those written by hand."""
    # One input may have been computed from another. Fresh views keep autograd from following that link, so each result
    # is a partial derivative.
    inputs = [x if x is None else x.view_as(x) for x in inputs]
    wanted = [x is not None and x.requires_grad for x in inputs]
    sources = list(compress(inputs, wanted))
    found = iter(torch.autograd.grad(function(*inputs), sources, grad, create_graph=True, allow_unused=True))
    return [next(found) if want else None for want in wanted]


def _comparable(x: Tensor) -> bool:
    if x.is_cuda and eager() and type(x) in (Tensor, torch.nn.Parameter):
        return not torch.cuda.is_current_stream_capturing()
    return readable(x)


def _same_values(a: Tensor, b: Tensor) -> bool:
    # torch.equal takes one element at a time, so reading float32 in pairs halves its steps.
    if all(
        x.dtype == torch.float32 and x.is_contiguous() and x.numel() % 2 == x.storage_offset() % 2 == 0 for x in (a, b)
    ):
        a, b = (x.view(-1).view(torch.int64) if x.numel() else x for x in (a, b))
    return torch.equal(a, b)


class Memo:
    """A cache, used only in inference, for results that stay valid while certain tensors keep their values.

    We compare the values, because torch's version counters miss writes through `.data` and through shared memory. On a
    GPU the comparison waits for the device, but that costs less than computing a layer's basis again.
    """

    def __init__(self) -> None:
        self.clear()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Copies and pickles of a layer start empty."""
        return Memo, ()

    def clear(self) -> None:
        """Let go of everything."""
        self.state: tuple[Hashable, list[Tensor], dict[Hashable, Any]] = None, [], {}

    def get(self, compute: Callable[[], T], tensors: Sequence[Tensor], settings: Hashable, variant: Hashable = 0) -> T:
        """The result of `compute()`, which must depend only on `tensors`, `settings` and `variant`.

        One result is cached for each `variant`. A change in `tensors` or `settings` discards them all.
        """
        if torch.is_grad_enabled() or not _comparable(tensors[0]):
            return compute()
        key = (settings, *((tensor.dtype, tensor.shape, tensor.device) for tensor in tensors))
        known, values, results = self.state
        if known != key or not all(map(_same_values, values, tensors)):
            results = {}
            self.state = key, [tensor.clone() for tensor in tensors], results
        if variant not in results:
            results[variant] = compute()
        return results[variant]
