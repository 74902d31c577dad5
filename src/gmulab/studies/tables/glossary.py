"""What the captions of tables say of the networks that the GMU paper names."""

from collections.abc import Iterable

_MEANINGS = {
    "tabular_resnet": "ResNet is a dense network with two residual blocks.",
    "gmu_s": "GMU-S is the residual network with a first layer of GMUs of orders 0 to 3.",
    "gmu_d": "In GMU-D, a unit of order k learns one row and uses its first k powers.",
}


def glossary(models: Iterable[str]) -> list[str]:
    shown = set(models)
    return [meaning for model, meaning in _MEANINGS.items() if model in shown]
