"""From a file of new rows, or a folder of new images, to a file of predictions."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gmulab.data.account import printable, some
from gmulab.data.encoder import CHUNK_ROWS, Encoder
from gmulab.data.frames import guarded
from gmulab.data.image_decoding import fit_image
from gmulab.data.image_folder import readable_images, why_left_out
from gmulab.data.listing import as_text, list_files
from gmulab.data.table_splits import as_frame
from gmulab.data.tabular.columns import Column
from gmulab.data.tabular.options import ReadOptions, checked_options, flag
from gmulab.data.tabular.schema import read_new_rows
from gmulab.data.tabular.typed_formats import parquet_parts
from gmulab.deploy.bundle import Bundle
from gmulab.deploy.fitted import Fitted
from gmulab.deploy.output import check_output, writing
from gmulab.errors import GmulabError
from gmulab.models.roles import label

SEPARATORS = {".tsv": "\t"}
IMAGES_AT_ONCE = 500


def run(folder: Path, data: Path, out: Path, wanted: str | None, options: Mapping[str, Any]) -> None:
    if out.suffix.lower() in (".xlsx", ".xls", ".json", ".gz", ".onnx"):
        raise GmulabError(f"predictions are written as CSV, TSV or Parquet, not {out.suffix}. Rename --out.")
    bundle = Bundle.load(folder)
    name = bundle.choose(wanted)
    if not data.exists():
        raise GmulabError(f"{data} does not exist. Check the path.")
    check_output(out, folder, data)
    if bundle.takes_images:
        for option in options:
            raise GmulabError(f"{flag(option)} does not apply to images. Leave it out.")
        files, predictions = predict_images(bundle.models[name], bundle.inputs, data)
    else:
        reading = checked_options(ReadOptions, options, "a table")
        files, predictions = None, predict_rows(bundle.models[name], bundle.inputs, data, reading)
    _write(as_table(predictions, bundle.labels, files), out)
    count = f"{len(predictions):,} prediction{'s' * (len(predictions) > 1)}"
    print(f"Wrote {count} by {label(name)}{'' if wanted else ', the winner,'} to {as_text(out)}")


def predict_rows(model: Fitted, inputs: Mapping[str, Any], path: Path, options: ReadOptions) -> np.ndarray:
    if path.is_dir() and not parquet_parts(path):
        raise GmulabError(f"these models take a table, and {path} is a folder with no Parquet parts. Give a file.")
    columns, notes = read_new_rows(path, inputs["schema"], options)
    print(*map(printable, [*notes, *_surprises(columns, inputs["schema"]["columns"])]), sep="\n")
    encoder, frame = Encoder.from_json(inputs["encoder"]), as_frame(columns)
    # A column of many categories is wide once it is encoded, so only a part of the rows is at any time.
    step = max(1000, min(CHUNK_ROWS, 20_000_000 // encoder.width))
    parts = (frame.iloc[start : start + step] for start in range(0, len(frame), step))
    return np.concatenate([model.predict(encoder.transform(part)) for part in parts])


def predict_images(model: Fitted, inputs: Mapping[str, Any], path: Path) -> tuple[list[str], np.ndarray]:
    """The readable images under `path`, at any depth, and their probabilities. `path` may also be one image."""
    listing = list_files(path) if path.is_dir() else None
    folder, names = (path, listing.files) if listing else (path.parent, [path.name])
    left_out, files = dict(listing.left_out if listing else {}), []
    channels, height, width = inputs["shape"]

    def pixels() -> Iterator[np.ndarray]:
        for name, image in readable_images(folder, sorted(names), inputs["ranges"], left_out):
            files.append(as_text(name))
            yield fit_image(image, (height, width), grey=channels == 1)

    images, parts = pixels(), []
    while batch := list(islice(images, IMAGES_AT_ONCE)):
        parts.append(model.predict(np.stack(batch)))
    if not parts:
        raise GmulabError(f"these models take images, and {path} holds none that can be read.{why_left_out(left_out)}")
    print(
        f"Read as {'grey' if channels == 1 else 'colour'} images of {width} x {height} pixels.{why_left_out(left_out)}"
    )
    return files, np.concatenate(parts)


def as_table(predictions: np.ndarray, labels: list[str], files: list[str] | None) -> pd.DataFrame:
    table = pd.DataFrame({"file": files} if files else {}, index=range(len(predictions)))
    if not labels:
        return table.assign(prediction=predictions)
    table["prediction"] = np.array(labels, object)[predictions.argmax(1)]
    return table.join(pd.DataFrame(predictions, columns=[f"probability_{name}" for name in labels]))


def _surprises(columns: list[Column], schema: Mapping[str, Any]) -> Iterator[str]:
    for column in columns:
        if not len(column.known):
            yield f'The column "{column.name}" is empty.'
        elif new := sorted(set(column.seen) - set(schema[column.name]["categories"])) if column.categories else []:
            yield f'The column "{column.name}" has values that training lacked, which count as gaps: {some(new)}.'


def _write(table: pd.DataFrame, out: Path) -> None:
    with writing(out) as partial:
        if out.suffix.lower() == ".parquet":
            table.to_parquet(partial, index=False)
            return
        text = {name: table[name].map(guarded) for name in table.select_dtypes(exclude="number")}
        separator = SEPARATORS.get(out.suffix.lower(), ",")
        table.assign(**text).to_csv(partial, sep=separator, index=False, lineterminator="\n", compression=None)
