"""From a file of new rows, or a folder of new images, to a file of predictions."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gmulab.data.account import printable
from gmulab.data.encoder import CHUNK_ROWS, Encoder
from gmulab.data.images.decoding import fit_image
from gmulab.data.images.folder import readable_images, why_left_out
from gmulab.data.listing import as_text, list_files
from gmulab.data.tables.options import ReadOptions, checked_options, find_column, flag
from gmulab.data.tables.schema import read_new_rows
from gmulab.data.tables.splits import as_frame
from gmulab.data.tables.typed_formats import parquet_parts
from gmulab.deploy.bundle import Bundle
from gmulab.deploy.fitted import Fitted
from gmulab.deploy.output import reserved
from gmulab.deploy.prediction_files import as_table, holds_predictions, write_predictions
from gmulab.deploy.surprises import check_columns
from gmulab.errors import GmulabError
from gmulab.models.roles import label

IMAGES_AT_ONCE = 500


def run(
    folder: Path,
    data: Path,
    out: Path,
    wanted: str | None,
    options: Mapping[str, Any],
    *,
    keep: Sequence[str] = (),
    allow: Sequence[str] = (),
) -> None:
    if out.suffix.lower() in (".xlsx", ".xls", ".json", ".gz", ".onnx"):
        raise GmulabError(f"predictions are written as CSV, TSV or Parquet, not {out.suffix}. Rename --out.")
    bundle = Bundle.load(folder)
    name = bundle.choose(wanted)
    if not data.exists():
        raise GmulabError(f"{data} does not exist. Check the path.")
    model = bundle.models[name]
    if bundle.takes_images:
        for option in [*options, *["keep"] * bool(keep), *["allow"] * bool(allow)]:
            raise GmulabError(f"{flag(option)} does not apply to images. Leave it out.")
        keep = ["file"]
    elif data.is_dir() and not parquet_parts(data):
        raise GmulabError(f"these models take a table, and {data} is a folder with no Parquet parts. Give a file.")
    with reserved(out, folder, data, is_ours=partial(holds_predictions, kept=keep)):
        if bundle.takes_images:
            kept, outputs = predict_images(model, bundle.inputs_of(name), data)
        else:
            reading = checked_options(ReadOptions, options, "a table")
            kept, outputs = predict_rows(model, bundle.inputs, data, reading, keep, allow)
        write_predictions(as_table(outputs, model.decision, bundle.labels, kept), out)
    count = f"{len(outputs):,} prediction{'s' * (len(outputs) > 1)}"
    print(f"Wrote {count} by {label(name)}{'' if wanted else ', the winner,'} to {as_text(out)}")
    if bundle.labels and "decision" not in model.description:
        print("An earlier gmulab fitted this model without calibration. `gmulab compare` now fits calibrated ones.")


def predict_rows(
    model: Fitted,
    inputs: Mapping[str, Any],
    path: Path,
    options: ReadOptions,
    keep: Sequence[str],
    allow: Sequence[str],
) -> tuple[pd.DataFrame, np.ndarray]:
    """The columns to `keep`, and the model's outputs."""
    trained = inputs["schema"]["columns"]
    allowed = [find_column(name, trained, "--allow") for name in allow]
    rows = read_new_rows(path, inputs["schema"], options, keep)
    print(*map(printable, rows.notes), sep="\n")
    encoder = Encoder.from_json(inputs["encoder"])
    for note in check_columns(rows.columns, trained, allowed, rows.unit):
        print(printable(note))
    frame = as_frame(rows.columns)
    # One-hot encoding can make the rows very wide, so they are encoded in chunks to bound the memory.
    step = max(1000, min(CHUNK_ROWS, 20_000_000 // encoder.width))
    parts = (frame.iloc[start : start + step] for start in range(0, len(frame), step))
    return rows.kept, np.concatenate([model.outputs(encoder.transform(part)) for part in parts])


def predict_images(model: Fitted, inputs: Mapping[str, Any], path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """The readable images under `path`, at any depth, and the model's outputs. `path` may also be one image."""
    listing = list_files(path) if path.is_dir() else None
    folder, names = (path, listing.files) if listing else (path.parent, [path.name])
    left_out = dict(listing.left_out if listing else {})
    files = []
    channels, height, width = inputs["shape"]

    def pixels() -> Iterator[np.ndarray]:
        for name, image in readable_images(folder, sorted(names), inputs["ranges"], left_out):
            files.append(as_text(name))
            yield fit_image(image, (height, width), grey=channels == 1)

    images = pixels()
    parts = []
    while batch := list(islice(images, IMAGES_AT_ONCE)):
        parts.append(model.outputs(np.stack(batch)))
    if not parts:
        raise GmulabError(f"these models take images, and {path} holds none that can be read.{why_left_out(left_out)}")
    print(
        f"Read as {'grey' if channels == 1 else 'colour'} images of {width} x {height} pixels.{why_left_out(left_out)}"
    )
    return pd.DataFrame({"file": files}), np.concatenate(parts)
