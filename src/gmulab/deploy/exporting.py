"""Writing a model as ONNX, after checking that onnxruntime gives the same answers as `gmulab predict`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import torch
from google.protobuf.message import DecodeError

from gmulab.data.account import printable, some
from gmulab.data.encoder import Category, Encoder
from gmulab.data.listing import as_text
from gmulab.deploy.bundle import Bundle
from gmulab.deploy.fitted import Fitted
from gmulab.deploy.graphs import IMAGES, PREDICTION, PROBABILITIES, PRODUCER, input_name, spellings_of, to_onnx
from gmulab.deploy.output import reserved, writing
from gmulab.errors import GmulabError
from gmulab.models.roles import label
from gmulab.training.batches import as_inputs

TOLERANCE = 1e-4
TRIAL_ROWS = 64
MEANINGS = {
    "number": "float64, with NaN for a gap",
    "date": "float64, in days since 1970-01-01",
    "duration": "float64, in days",
}


def run(folder: Path, out: Path, wanted: str | None) -> None:
    bundle = Bundle.load(folder)
    name = bundle.choose(wanted)
    with reserved(out, folder, is_ours=_is_export):
        content, difference = _checked_graph(bundle, name)
        with writing(out) as partial:
            partial.write_bytes(content)
    print(f"Wrote {label(name)}{'' if wanted else ', the winner,'} to {as_text(out)}")
    print(*map(printable, _interface(bundle, name)), sep="\n")
    print(f"On {TRIAL_ROWS} random inputs, onnxruntime differs from `gmulab predict` by at most {difference:.1g}.")


def _is_export(path: Path) -> bool:
    try:
        return onnx.load(path, format="protobuf", load_external_data=False).producer_name == PRODUCER
    except (OSError, DecodeError):
        return False


def _checked_graph(bundle: Bundle, name: str) -> tuple[bytes, float]:
    """The model as ONNX, and how far its answers are from those of `gmulab predict`."""
    try:
        content = to_onnx(bundle.models[name], bundle.labels, bundle.inputs_of(name)).SerializeToString()
        difference = _difference(content, bundle.models[name], bundle.inputs_of(name))
        problem = "" if difference <= TOLERANCE else f"onnxruntime differs from it by {difference:.2g}"
    except Exception as error:  # A user's own model can fail in torch, onnx or onnxruntime.
        problem = str(error).strip().partition("\n")[0].removesuffix(".")
    if problem:
        others = ", ".join(other for other in bundle.models if other != name)
        raise GmulabError(f'the model "{name}" cannot be exported: {problem}. Choose another with --model: {others}.')
    return content, difference


def _difference(content: bytes, model: Fitted, inputs: Mapping[str, Any]) -> float:
    """The largest difference on random inputs: in probability, or in deviations of the target."""
    rng = np.random.default_rng(0)
    if "shape" in inputs:
        channels, *sides = inputs["shape"]
        x = rng.integers(0, 256, (TRIAL_ROWS, *sides, channels), np.uint8)
        feed = {IMAGES: as_inputs(torch.from_numpy(x)).numpy()}
    else:
        encoder = Encoder.from_json(inputs["encoder"])
        columns = {}
        for column in encoder.columns:
            if isinstance(column, Category):
                columns[column.name] = rng.choice(np.array(["", *column.categories], object), TRIAL_ROWS)
            else:
                share = rng.random(TRIAL_ROWS)
                columns[column.name] = np.where(share < 0.1, np.nan, share * column.high + (1 - share) * column.low)
        x = encoder.transform(pd.DataFrame(columns))
        feed = {input_name(key): each for key, each in columns.items()}
    outputs = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"]).run(None, feed)[0]
    return float(np.abs(outputs - model.predict(x)).max() / model.description.get("target", {}).get("deviation", 1))


def _interface(bundle: Bundle, model: str) -> list[str]:
    if bundle.takes_images:
        shape = ", ".join(map(str, bundle.inputs_of(model)["shape"]))
        lines = [f"Input {IMAGES}: float32 from 0 to 1, shaped (n, {shape})"]
    else:
        lines = ["Inputs, each shaped (n,):"]
        for name, entry in bundle.inputs["schema"]["columns"].items():
            lines.append(f"  {input_name(name)}: {_meaning(entry)}")
    if not bundle.labels:
        return [*lines, f"Output {PREDICTION}: float64, shaped (n,)"]
    classes = f"(n, {len(bundle.labels)}), for the classes {some(bundle.labels)}"
    return [*lines, f"Output {PROBABILITIES}: float64, shaped {classes}", f"Output {PREDICTION}: text, shaped (n,)"]


def _meaning(entry: Mapping[str, Any]) -> str:
    if entry["kind"] == "category":
        return f"text, one of {json.dumps(sorted(spellings_of(entry)), ensure_ascii=False)}"
    return MEANINGS[entry["kind"]] + ", as a fraction, so that 12% is 0.12" * ("%" in entry["unit"])
