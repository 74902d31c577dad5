"""What the catalogue says of each model to the studies: its label, its role, and so what it is compared with."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Literal

from gmulab.models.catalogue import OTHER_MODELS, catalog

# A model is tested against every model whose role comes earlier in this list.
_ORDER = ("baseline", "control", "gmu", "candidate")


# The label and role of each of a user's models. This lets a step draw their results without having their full entries
# in the catalogue.
_described: ContextVar[Mapping[str, Sequence[str]]] = ContextVar("described", default=MappingProxyType({}))


@contextmanager
def described_as(models: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """In this block, each of `models` has the label and the role that it is mapped to."""
    token = _described.set(models)
    try:
        yield
    finally:
        _described.reset(token)


def label(model: str) -> str:
    return _description(model)[0]


def role(model: str) -> str:
    return _description(model)[1]


def _description(model: str) -> Sequence[str]:
    if model in _described.get():
        return _described.get()[model]
    entry = catalog().get(model)
    return (entry.label or model, entry.role) if entry else OTHER_MODELS.get(model, (model, "baseline"))


def selection(model: str) -> Literal["last_epoch", "lowest_loss"]:
    """Which epoch's weights are scored, by the GMU paper's rule for images and tables.

    A control gets the same rule as the GMU, so that the two differ only in their first layer.
    """
    return "lowest_loss" if role(model) in ("gmu", "control") else "last_epoch"


def contests(models: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of `models` that a study tests, each with the challenger first."""
    return [(a, b) for a in models for b in models if _ORDER.index(role(a)) > _ORDER.index(role(b))]
