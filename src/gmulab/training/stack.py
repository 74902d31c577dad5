"""Training copies of one small network side by side, as a single wider network that we call a stack.

A small network's step is nearly all overhead, which a stack pays only once. The copies are the stack's members. Each
weight of a member is a slice of the stack's, so the members stay ordinary networks.

A module of ours says that it can be stacked through its attribute `stacks_by`. "units" means that the first dimension
of its weights runs over its outputs. "features" means that, apart from its children, it treats each feature alone.
"""

import copy
from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor, nn

# A network with more weights than the first limit trains as fast on its own. A stack with more weights than the second
# no longer fits in the processor's cache.
MOST_WEIGHTS_EACH = 140_000
MOST_WEIGHTS_IN_ALL = 420_000
_TORCH_MODULES = {nn.Sequential: "features", nn.ReLU: "features", nn.BatchNorm1d: "features", nn.Linear: "units"}


class Stack(nn.Module):
    """`members` on the same inputs (n, d). Their outputs lie side by side, as (n, members x classes)."""

    def __init__(self, members: Sequence[nn.Module]) -> None:
        super().__init__()
        self.members = tuple(members)
        self.network = copy.deepcopy(members[0])
        _, *later = _weighted(self.network)
        for layer in later:
            if type(layer) is nn.Linear:
                layer.__class__ = _BlockLinear
        self._slices: list[tuple[nn.Parameter, list[Tensor]]] = []
        for wide, *narrow in zip(self.network.modules(), *(member.modules() for member in members), strict=True):
            for name, tensor in chain(wide.named_parameters(recurse=False), wide.named_buffers(recurse=False)):
                self._share(tensor, [getattr(module, name) for module in narrow])

    def _share(self, whole: Tensor, parts: list[Tensor]) -> None:
        if whole.dim() == 0:
            # Batch norm's count of steps is the same for all.
            for part in parts:
                part.data = whole.data
            return
        whole.data = torch.cat([part.data for part in parts])
        for part, piece in zip(parts, whole.data.chunk(len(parts)), strict=True):
            part.data = piece
        if isinstance(whole, nn.Parameter):
            self._slices.append((whole, parts))

    def forward(self, x: Tensor) -> Tensor:
        return self.network(x)

    def hand_out_gradients(self) -> None:
        """Move the gradients from the stack's weights to the members'."""
        for whole, parts in self._slices:
            if whole.grad is not None:
                for part, grad in zip(parts, whole.grad.chunk(len(parts)), strict=True):
                    part.grad = grad
                whole.grad = None

    def release(self) -> None:
        """Give each member weights of its own again."""
        for member in self.members:
            for tensor in chain(member.parameters(), member.buffers()):
                tensor.data = tensor.data.clone()


def stack_size(network: nn.Module) -> int:
    """How many copies of `network` are worth training together. It is 1 if they cannot be stacked."""
    layers = [layer for layer in network.modules() if not _is_input_norm(layer, network)]
    weighted = _weighted(network)
    # Weight norm and the like work through hooks, which may mix a layer's units.
    is_hooked = any(layer._forward_hooks or layer._forward_pre_hooks for layer in layers)
    is_understood = all(map(_kind, layers)) and not is_hooked and bool(weighted) and _kind(weighted[0]) == "units"
    # After the first layer each member has its own inputs. Of the layers that mix features, only nn.Linear has a
    # stacked version (`_BlockLinear`) that keeps the members apart.
    if not is_understood or any(_kind(layer) == "units" and type(layer) is not nn.Linear for layer in weighted[1:]):
        return 1
    weights = sum(weight.numel() for weight in network.parameters())
    return 1 if weights > MOST_WEIGHTS_EACH else MOST_WEIGHTS_IN_ALL // weights


def _kind(layer: nn.Module) -> str | None:
    # A subclass may compute anything, so only a `stacks_by` on the layer's own class counts.
    return _TORCH_MODULES.get(type(layer)) or vars(type(layer)).get("stacks_by")


def _is_input_norm(layer: nn.Module, network: nn.Module) -> bool:
    """Whether `layer` only standardises the network's input, which the members share and so need not stack."""
    is_first = type(network) is nn.Sequential and layer is network[0]
    return is_first and type(layer) is nn.LayerNorm and not layer.elementwise_affine


def _weighted(network: nn.Module) -> list[nn.Module]:
    """The layers that have weights or statistics of their own."""
    return [layer for layer in network.modules() if [*layer.parameters(recurse=False), *layer.buffers(recurse=False)]]


class _BlockLinear(nn.Linear):
    """Several linear layers, each of which reads its own `in_features` of the input."""

    def forward(self, input: Tensor) -> Tensor:
        blocks = input.unflatten(1, (-1, self.in_features)).transpose(0, 1)
        weights = self.weight.unflatten(0, (-1, self.out_features))
        y = torch.bmm(blocks, weights.mT).transpose(0, 1).flatten(1)
        return y if self.bias is None else y + self.bias
