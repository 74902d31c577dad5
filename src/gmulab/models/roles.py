"""What the catalogue says of each model to the studies: its label, its role, and so what it is compared with."""

from collections.abc import Sequence
from typing import Literal

from gmulab.models.catalogue import catalog

# Baselines that are not networks of ours, and so have no entry.
_OTHERS = {"xgboost": "XGBoost", "constant": "Constant"}
_OTHERS |= {"catboost": "CatBoost", "tabm": "TabM", "tabnet": "TabNet", "autogluon": "AutoGluon"}
# A model is tested against each one of an earlier role.
_ORDER = ("baseline", "control", "gmu", "candidate")


def label(model: str) -> str:
    return (catalog()[model].label or model) if model in catalog() else _OTHERS.get(model, model)


def role(model: str) -> str:
    return catalog()[model].role if model in catalog() else "baseline"


def selection(model: str) -> Literal["last_epoch", "lowest_loss"]:
    """The GMU paper's rule for images and tables. A control gets the GMU's, so the two differ in their unit alone."""
    return "lowest_loss" if role(model) in ("gmu", "control") else "last_epoch"


def contests(models: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of `models` that a study tests, each with the challenger first."""
    return [(a, b) for a in models for b in models if _ORDER.index(role(a)) > _ORDER.index(role(b))]
