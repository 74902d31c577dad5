"""From the names that the GMU paper gives its networks to the catalog's models."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator

from gmulab.models.catalogue import catalog
from gmulab.models.entries import Specification
from gmulab.models.roles import role
from gmulab.studies import runs

_NAME = re.compile(
    r"""GMU\((?P<layer>\d+)\) | GMU-(?P<single>\d+) | GMU-(?P<power>[1-9]\d*)D | (?P<linear>Linear|Perceptron)
    | (?: GMU\((?P<order>\d+)\)-MLP | (?P<rbf>mu-RBF) | (?P<quadratic>Quadratic) | MLP
        | R-\[(?P<blocks>[1-9]\d*(?:,[1-9]\d*)*)\] )
      (?:-(?P<width>[1-9]\d*))? (?P<standardize>\ \(norm\.\))?""",
    re.VERBOSE,
)


def _known(name: str) -> str:
    if not _NAME.fullmatch(name) and name not in catalog():
        examples = "GMU(3), GMU(3)-MLP, GMU-3, GMU-3D, mu-RBF, Linear, MLP, MLP-256, R-[2,1] or MLP (norm.)"
        raise ValueError(f'unknown network "{name}". Names look like {examples}, or are those of the catalogue')
    return name


NetworkName = Annotated[str, AfterValidator(_known)]


def network(name: str, width: int, unit: Mapping[str, Any], standardize: bool) -> Specification:
    """The specification of the network `name`, whose GMUs have the options `unit`. The name may override `width`."""
    model, options = _entry(name, width, unit, standardize)
    return runs.network(model, options.pop("width", None), **options)


def role_of(name: str) -> str:
    """The catalogue's role for the network `name`. Units of order 0 make an RBF network, which is a baseline."""
    model, options = _entry(name, 1, {}, False)
    return role("mu_rbf" if model == "gmu_mlp" and options.get("order") == 0 else model)


def _entry(name: str, width: int, unit: Mapping[str, Any], standardize: bool) -> tuple[str, dict[str, Any]]:
    parts = _NAME.fullmatch(name)
    if not parts:
        return name, {"width": width}
    if parts["linear"]:
        return "linear", {}
    if parts["power"]:
        return "power_gmu", {"degree": int(parts["power"])}
    if parts["single"]:
        return "single_gmu", _unit(int(parts["single"]), unit)
    if parts["layer"]:
        return "gmu_layer", _unit(int(parts["layer"]), unit)
    hidden = {"width": int(parts["width"] or width), "standardize": standardize or bool(parts["standardize"])}
    if parts["rbf"]:
        return "mu_rbf", hidden
    if parts["quadratic"]:
        return "quadratic_mlp", hidden
    if parts["order"]:
        return "gmu_mlp", hidden | _unit(int(parts["order"]), unit)
    if parts["blocks"]:
        return "resnet_1_1", {**hidden, "groups": [int(blocks) for blocks in parts["blocks"].split(",")]}
    return "mlp", hidden


def multiply_adds(model: Specification, d: int, classes: int) -> int:
    """Roughly how many multiply-adds `model` needs for one input of `d` dimensions."""
    options = model["options"]
    width = options.get("width", classes)
    rows = options.get("order", 0) * options.get("degree", 1) + 1
    # A unit's elementwise work takes about as long as 100 more inputs would.
    return width * ((d + 100) * rows + 2 * width * sum(options.get("groups", ())) + classes)


def _unit(order: int, unit: Mapping[str, Any]) -> dict[str, Any]:
    # A unit of order 0 has no learned rows, so it needs a bias to learn anything. It must not normalise either, because
    # its error would then be the same for every input.
    return {"order": order, **unit, **({} if order else {"normalize": False, "bias": True})}
