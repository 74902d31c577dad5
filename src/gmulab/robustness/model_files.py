"""Opening a model, by the kind of its file or folder."""

from dataclasses import replace
from pathlib import Path

import torch

from gmulab.deploy.bundle import FILE, Bundle
from gmulab.deploy.fitted import WITH_HEAD
from gmulab.errors import GmulabError
from gmulab.nn import GainControlConv2d, GMUConv2d, NormalizedConv2d
from gmulab.robustness.model import Model
from gmulab.robustness.modules import of_module
from gmulab.robustness.onnx_files import open_onnx
from gmulab.robustness.program_archives import is_program
from gmulab.robustness.programs import open_program
from gmulab.runs.network import find_run, load_network
from gmulab.storage import read_document


def open_model(path: Path) -> Model:
    is_named = path.parts[:1] == ("timm",) and len(path.parts) == 2 and not path.exists()
    if is_named or (path / "config.json").is_file():
        from gmulab.robustness.timm_models import open_timm  # timm is slow to import.

        return open_timm(path.as_posix())
    if not path.exists():
        raise GmulabError(f"{path} does not exist. Check the path.")
    if path.name in ("model.json", "run.json") or (path / "model.json").is_file() or (path / "run.json").is_file():
        return _our_network(path)
    if path.name == FILE or (path / FILE).is_file():
        return _winner(path)
    if path.is_dir():
        inside = next(path.rglob("model.json"), None)
        example = f", such as {inside.parent}" if inside else ""
        raise GmulabError(f"{path} has no model.json. Give a model's file, or the folder of one run{example}.")
    openers = {".onnx": open_onnx, ".pt2": open_program}
    suffix = ".pt2" if is_program(path) else path.suffix.lower()
    if suffix not in openers:
        raise GmulabError(
            f"{path} is neither an .onnx file nor an exported torch program. "
            "Weights alone do not describe a network: save it with "
            'torch.export.save(torch.export.export(model.eval(), (batch,)), "model.pt2").'
        )
    try:
        return openers[suffix](path)
    except GmulabError:
        raise
    except Exception as error:  # neither library has one class for its errors
        raise GmulabError(f"{path} cannot be opened ({str(error).strip()}). Export it again.") from error


def _our_network(run: Path) -> Model:
    return _of_network(load_network(run), read_document(find_run(run)[0] / "model.json")["input_shape"])


def _of_network(network: torch.nn.Module, shape: list[int]) -> Model:
    has_our_layer = any(
        isinstance(part, GMUConv2d | NormalizedConv2d | GainControlConv2d) for part in network.modules()
    )
    return replace(of_module(network, shape), is_ours=True, has_our_layer=has_our_layer)


def _winner(comparison: Path) -> Model:
    bundle = Bundle.load(comparison)
    if not bundle.takes_images:
        raise GmulabError(f"{comparison} compared models of a table. Give a model of images.")
    winner = bundle.models[bundle.choose(None)]
    # We pick the version of the network whose highest output is the class that `gmulab predict` gives.
    network = winner.calibrated_network() if winner.decision.likeliest else winner.network
    model = _of_network(network, winner.description["input_shape"])
    is_head = winner.description["builder"] == WITH_HEAD
    return replace(model, is_head=is_head, classes=bundle.labels, ranges=bundle.inputs["ranges"])
