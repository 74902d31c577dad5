"""Turning the command's DATA and options into a dataset's config entry.

The data is read here, before any job starts, so that bad data is refused at once.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gmulab.compare.pitfalls import warnings_for
from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.overlays import read_overlay
from gmulab.data.images.folder import Images, read_images
from gmulab.data.tables.leaks import Choice, read_for_splitting
from gmulab.data.tables.options import OpenmlTask, ReadOptions, checked_options
from gmulab.data.tables.schema import table_schema
from gmulab.data.tables.table import ParsedTable, read_table
from gmulab.data.tables.tasks import read_task_for_splitting
from gmulab.data.tables.typed_formats import parquet_parts
from gmulab.engine.paths import workflow_root
from gmulab.errors import GmulabError

Json = dict[str, Any]


@dataclass(frozen=True)
class InputData:
    """The user's data: its config `entry`, and in `read` the description of what was read.

    `labels` and `inputs` become those of the `Bundle`, though a table's `inputs` do not hold its encoder yet. Exactly
    one of `table` and `images` is set. If the leak checks chose a split that is not random, `reason` says why.
    """

    entry: Json
    read: Json
    labels: list[str]
    inputs: Json
    table: ParsedTable | None = None
    images: Images | None = None
    reason: str = ""


def read_input(data: str, options: Mapping[str, Any], mirrors: Sequence[Path], downloads: Path) -> InputData:
    if data.startswith("openml:"):
        task = _task(data)
        reading = checked_options(ReadOptions, options, "a table")
        table, choice, origin = read_task_for_splitting(task, reading, mirrors, downloads)
        table.notes.append(f"Source: {origin}.")
        entry = {"kind": "openml", **task.model_dump(mode="json", exclude_none=True), **options}
        return _table(table, choice, reading, entry)
    path = Path(data).expanduser().absolute()
    if path.is_dir() and not parquet_parts(path):
        return _images(path, options)
    if not path.is_file() and not path.is_dir():
        raise GmulabError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}. Check the path.")
    reading = checked_options(ReadOptions, options, "a table")
    table, choice = read_for_splitting(partial(read_table, path), reading)
    return _table(table, choice, reading, {"kind": "table", "path": str(path), **options})


def _table(table: ParsedTable, choice: Choice, reading: ReadOptions, entry: Json) -> InputData:
    read = table.describe() | {"warnings": warnings_for(table)}
    sizes = {"rows": read["rows"], "width": sum(table.widths.values()), "classes": len(read["classes"])}
    inputs = {"schema": table_schema(table, reading)}
    return InputData(entry | choice.options | sizes, read, table.labels, inputs, table, reason=choice.reason)


def _images(path: Path, options: Mapping[str, Any]) -> InputData:
    if options.get("problem") == "regression":
        raise GmulabError("a folder of images has classes, so --task and --metric cannot be those of a regression.")
    if options.get("split") == "similar":
        raise GmulabError(
            "--split similar does not apply to a folder of images. To keep related images apart, "
            "put the class folders inside the folders train and test."
        )
    # The classes are always the subfolders, so --target, --split random and --task classification change nothing.
    given = {key: value for key, value in options.items() if key not in ("target", "problem", "split")}
    entry = {"kind": "image_folder", "path": str(path), **given}
    folder = checked_options(ImageFolder, entry, "a folder of images")
    images = read_images(path, folder.size, drop_rare_classes=folder.drop_rare_classes, max_size=folder.max_size)
    shape = [1 if images.x.ndim == 3 else 3, folder.size, folder.size]
    entry |= {"shape": shape, "rows": list(map(len, images.rows(0).values())), "comes_split": bool(images.own_split)}
    entry["classes"] = len(images.labels.categories)
    inputs = {"shape": shape, "ranges": images.ranges}
    return InputData(entry, images.describe() | {"warnings": []}, list(images.labels.categories), inputs, images=images)


def _task(data: str) -> OpenmlTask:
    """The OpenML task that `data` names. A task from the paper comes with its mirror file's name and known facts."""
    match = re.fullmatch(r"openml:([1-9][0-9]*)", data)
    if not match:
        raise GmulabError(f'"{data}" does not name an OpenML task. Give its number, as in openml:233088.')
    for name, entry in read_overlay(workflow_root() / "config/datasets/tables.yaml").values.items():
        if entry.get("task_id") == int(match[1]):
            facts = {key: entry[key] for key in OpenmlTask.model_fields if key in entry}
            return OpenmlTask.model_validate({"mirror": name, **facts})
    return OpenmlTask(task_id=int(match[1]), mirror=f"openml_task_{match[1]}")
