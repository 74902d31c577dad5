"""Which layers of someone else's network its input reaches first.

The order in which a module declares its layers does not tell us. So we run a copy of the network on trial inputs.
Symbolic tracing would not do, since many networks branch on their input's shape or values.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn.modules.batchnorm import _BatchNorm
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gmulab.nn.copying import plain_copy
from gmulab.nn.frozen import Frozen
from gmulab.nn.linear import GMU
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.nn.patches import Sliding

_TORCH_LAYERS = (
    nn.Linear, nn.Bilinear, nn.modules.conv._ConvNd, nn.Embedding, nn.EmbeddingBag, nn.MultiheadAttention, nn.RNNBase,
    nn.RNNCellBase,
)  # fmt: skip
_OWN_LAYERS = GMU, MixedOrderGMU, Sliding, Frozen
# How many different numbers of channels, and of features, are tried.
MAX_GUESSES = 4


@dataclass
class Entry:
    """A layer that the network's input reaches before it has passed through any other layer.

    `following` names the next layer or batch norm to be called, if that is known. If a module's own code applies a
    parameter to the input, `name` is the parameter's name.
    """

    name: str
    following: str | None = None


def is_layer(module: nn.Module) -> bool:
    """Whether `module` maps its input to features by learned weights, as opposed to only scaling it."""
    # A quantised layer gives its weight through a method.
    return isinstance(module, _TORCH_LAYERS + _OWN_LAYERS) or inspect.isfunction(getattr(type(module), "weight", None))


def first_layers(model: nn.Module, prefix: str = "") -> list[Entry]:
    """The layers that the first argument of `model` reaches before any other. ValueError if that cannot be told."""
    if is_layer(model):
        return [Entry(prefix)]
    if type(model).forward is nn.Sequential.forward:
        names = [name for name, child in model.named_children() if not _only_prepares(child)]
        # The first child that learns features may run only on the output of the children before it. If it fails on its
        # own, we run the whole model instead.
        with suppress(ValueError, IndexError):
            return first_layers(model.get_submodule(names[0]), f"{prefix}.{names[0]}".lstrip("."))
    return _by_running(model, prefix)


def _is_matrix(tensor: Tensor) -> bool:
    return sum(size > 1 for size in tensor.shape) > 1


def _only_prepares(module: nn.Module) -> bool:
    """Whether `module` learns no more than a scale and a shift."""
    if any(map(is_layer, module.modules())):
        return False
    if isinstance(module, nn.LayerNorm | nn.RMSNorm):
        return True
    return not any(map(_is_matrix, _tensors(list(module.parameters()))))


class _Origin(IntEnum):
    """What a tensor was computed from. A result has the greatest origin of its arguments."""

    CONSTANT = 0
    PARAMETER = 1
    INPUT = 2
    LAYER = 3


class _Finished(Exception):
    """Raised to end a trial run early, once it has reached a first layer."""


def _tensors(values: Any) -> list[Tensor]:
    return [each for each in tree_leaves(values) if isinstance(each, Tensor) and not nn.parameter.is_lazy(each)]


def _storage(tensor: Tensor) -> StorageWeakRef | int:
    """A key that is the same for a tensor and for all of its views."""
    return StorageWeakRef(tensor.untyped_storage()) if tensor.layout == torch.strided else id(tensor)


class _Tracer(TorchDispatchMode):
    """Follows an input through the operations of a copy of `original`, and collects the `entries`."""

    def __init__(self, original: nn.Module, prefix: str) -> None:
        super().__init__()
        self.model = plain_copy(original)
        self._originals = set(map(_storage, _tensors([*original.parameters(), *original.buffers()])))
        self.entries: dict[str, Entry] = {}
        self.completed = False
        self._origins: dict[Any, _Origin] = {}
        self._parameters: dict[Any, str] = {}
        self._latest: Entry | None = None
        self._inside_layer = False
        for name, parameter in self.model.named_parameters(prefix):
            self._parameters |= dict.fromkeys(map(_storage, _tensors(parameter)), name)
        for name, module in self.model.named_modules(prefix=prefix):
            # The user's hooks would record these runs.
            module._forward_hooks.clear()
            if is_layer(module):
                module.forward = partial(self._call_layer, name, module, module.forward)
            elif isinstance(module, _BatchNorm):
                module.register_forward_pre_hook(partial(self._note_call, name))

    def run(self, arguments: Sequence[Tensor]) -> None:
        """Run the model, with the first of `arguments` as its input. Once one run is complete, others are cut short."""
        self._origins = dict.fromkeys(self._parameters, _Origin.PARAMETER)
        self._latest = None
        self._mark(arguments[0], _Origin.INPUT)
        with self:
            self.model(*arguments)
        self.completed = True

    def _origin(self, values: Any) -> _Origin:
        known = [self._origins.get(_storage(tensor), _Origin.CONSTANT) for tensor in _tensors(values)]
        return max(known, default=_Origin.CONSTANT)

    def _mark(self, values: Any, origin: _Origin) -> None:
        self._origins |= dict.fromkeys(map(_storage, _tensors(values)), origin)

    def _enter(self, name: str) -> None:
        self._latest = self.entries.setdefault(name, Entry(name))
        if self.completed:
            raise _Finished

    def _note_call(self, name: str, *_: Any) -> None:
        if self._latest is not None and not self._inside_layer:
            self._latest.following = name
            self._latest = None

    def _call_layer(self, name: str, layer: nn.Module, forward: Callable, /, *args: Any, **kwargs: Any) -> Any:
        if self._inside_layer:
            return forward(*args, **kwargs)
        origin = self._origin((args, kwargs))
        self._note_call(name)
        if origin == _Origin.INPUT:
            self._enter(name)
        self._inside_layer = True
        try:
            result = forward(*args, **kwargs)
        except RuntimeError:
            if not isinstance(layer, nn.Linear):
                raise
            # The input's size was only a guess. We carry on with zeros, since the input may yet reach another layer.
            result = layer.weight.new_zeros(*_tensors((args, kwargs))[0].shape[:-1], layer.out_features)
        finally:
            self._inside_layer = False
        self._mark(result, _Origin.LAYER if origin >= _Origin.INPUT else _Origin.CONSTANT)
        return result

    def __torch_dispatch__(self, function: Any, types: Any, args: Sequence = (), kwargs: Any = None) -> Any:
        given = _tensors((args, kwargs))
        if not self._originals.isdisjoint(map(_storage, given)):
            raise TypeError("it calls a layer through a stored function, which a copy of the model cannot follow")
        result = function(*args, **(kwargs or {}))
        name = function.overloadpacket.__name__
        # Operations such as `new_zeros` and `zeros_like` take only a shape or a type from their argument.
        if self._inside_layer or name.startswith("new_") or name.endswith("_like"):
            return result
        origin = self._origin(given)
        learned = [tensor for tensor in given if self._origin(tensor) == _Origin.PARAMETER]
        if learned and origin == _Origin.PARAMETER:
            self._parameters |= dict.fromkeys(map(_storage, _tensors(result)), self._parameters[_storage(learned[0])])
        if learned and origin == _Origin.INPUT and not self._only_adjusts(function, given, result):
            self._enter(self._parameters[_storage(learned[0])])
            origin = _Origin.LAYER
        self._mark(result, origin)
        return result

    def _only_adjusts(self, function: Any, given: Sequence[Tensor], result: Any) -> bool:
        """Whether `function` scales, shifts or extends the input, as a norm or a positional embedding does."""
        name = function.overloadpacket.__name__
        if torch.Tag.pointwise not in function.tags:
            return "norm" in name or name in ("cat", "_prelu_kernel")
        # An elementwise operation counts as a layer if it broadcasts the input against the parameters of many units, as
        # a layer of radial basis functions does.
        size = max(tensor.numel() for tensor in given if self._origin(tensor) == _Origin.INPUT)
        units = any(_is_matrix(tensor) for tensor in given if self._origin(tensor) == _Origin.PARAMETER)
        return not units or _tensors(result)[0].numel() <= size


def _image_sizes(model: nn.Module) -> list[tuple[int, ...]]:
    """A size that `model` insists on, as vision transformers do, and then the usual ones."""
    stated = [getattr(module, name, None) for module in model.modules() for name in ("img_size", "image_size")]
    pairs = [(size, size) if isinstance(size, int) else size for size in stated]
    sizes = [tuple(pair) for pair in pairs if isinstance(pair, tuple | list) and len(pair) == 2]
    return list(dict.fromkeys([*sizes[:1], (32, 32), (28, 28), (224, 224)]))


def _guessed_shapes(model: nn.Module) -> Iterator[tuple[int, ...]]:
    """Shapes that one input of `model` may have, with the likeliest first."""

    def fewest(attribute: str) -> list[int]:
        sizes = {getattr(module, attribute, None) for module in model.modules() if is_layer(module)}
        return sorted(size for size in sizes if isinstance(size, int) and size > 0)[:MAX_GUESSES]

    channels = fewest("in_channels")
    images = [(count, *size) for count in dict.fromkeys([*channels, 3, 1]) for size in _image_sizes(model)]
    # The input of a dense network is often its widest vector.
    widths = {module.in_features for module in model.modules() if isinstance(module, nn.Linear | GMU)}
    features = dict.fromkeys([*fewest("in_features"), *sorted(widths)[-MAX_GUESSES:], *fewest("input_size")])
    vectors = [(count,) for count in features]
    yield from images + vectors if channels else vectors + images
    yield from ((8, count) for count in features)
    yield from ((count, 64) for count in channels)
    yield from ((*clip, 32, 32) for count in channels for clip in ((count, 8), (8, count)))


def _required_arguments(model: nn.Module) -> int:
    try:
        parameters = inspect.signature(model.forward).parameters.values()
    except ValueError:
        # TorchScript's methods have no signature.
        return 1
    return max(1, sum(each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters))


@torch.no_grad()
def _by_running(model: nn.Module, prefix: str) -> list[Entry]:
    like = next((each for each in model.parameters() if each.is_floating_point()), torch.empty(0))
    count = _required_arguments(model)
    try:
        tracer = _Tracer(model, prefix)
    except (TypeError, RuntimeError) as error:
        raise ValueError(f"{type(model).__name__} cannot be copied for a trial ({error})") from None
    failures = []
    gpus = [like.device] if like.is_cuda else []
    with torch.random.fork_rng(gpus), torch.compiler.set_stance("force_eager"):
        for shape in _guessed_shapes(model):
            values = torch.rand(2, *shape, generator=torch.Generator().manual_seed(0), device="cpu")
            try:
                tracer.run([values.to(like, copy=True) for _ in range(count)])
            except Exception as error:
                # A network can reject a wrong shape in any way. The layers that it reached until then still count.
                failures.append(repr(error))
    if not tracer.entries:
        outcome = "" if tracer.completed else f" (the first failed with {failures[0]})"
        raise ValueError(f"no trial input reached a layer of {type(model).__name__}{outcome}")
    return list(tracer.entries.values())
