"""Copying networks whose weights are computed from other tensors, as they are after pruning or weight norm."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor, nn
from torch.nn.utils import parametrize, prune
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm
from torch.overrides import TorchFunctionMode


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` take the values of a tensor that is part of an autograd graph, which it would refuse."""

    def __torch_function__(self, function: Callable, types: Any, args: Sequence = (), kwargs: Any = None) -> Any:
        if function is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))


def plain_copy(model: nn.Module) -> nn.Module:
    """A copy of `model` in evaluation mode, in which each computed weight has become an ordinary parameter."""
    with _Detaching():
        model = copy.deepcopy(model).eval()
    for module in list(model.modules()):
        if parametrize.is_parametrized(module):
            _remove_parametrizations(module)
        _remove_weight_hooks(module)
        _remove_loading_hooks(module)
    return model


def _remove_parametrizations(module: nn.Module) -> None:
    # torch's `remove_parametrizations` would edit the module's class, which the copy shares with its original.
    values = {name: getattr(module, name) for name in module.get_submodule("parametrizations")._modules}
    module.__class__ = parametrize.type_before_parametrizations(module)
    del module.parametrizations
    for name, value in values.items():
        setattr(module, name, nn.Parameter(value.detach()))


def _remove_weight_hooks(module: nn.Module) -> None:
    # A later hook can compute a tensor that an earlier one reads, as when a weight norm's direction is pruned.
    for key, hook in reversed(list(module._forward_pre_hooks.items())):
        if isinstance(hook, prune.BasePruningMethod | WeightNorm | SpectralNorm):
            # Removing a mask writes into the parameter, which another layer may share.
            for name, parameter in list(module.named_parameters(recurse=False)):
                setattr(module, name, nn.Parameter(parameter.detach()))
            hook.remove(module)
            del module._forward_pre_hooks[key]


def _remove_loading_hooks(module: nn.Module) -> None:
    """Remove the state-dict hooks of weight norm and spectral norm, which would look for tensors that are now gone."""
    for hooks in module._state_dict_hooks, module._load_state_dict_pre_hooks:
        for key, hook in list(hooks.items()):
            if getattr(getattr(hook, "hook", hook), "__module__", "").startswith("torch.nn.utils."):
                del hooks[key]
