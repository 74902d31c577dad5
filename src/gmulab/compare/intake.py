"""From the command's DATA and options to a dataset's config entry. Reading it here makes refusals come at once."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.overlays import read_overlay
from gmulab.data.defaults import TEST_SHARE
from gmulab.data.image_folder import read_images
from gmulab.data.tabular.openml_tasks import read_task
from gmulab.data.tabular.options import OpenmlTask, ReadOptions
from gmulab.data.tabular.table import Table, read_table
from gmulab.data.tabular.typed_formats import parquet_parts
from gmulab.engine.paths import workflow_root
from gmulab.errors import GmulabError

Json = dict[str, Any]
Model = TypeVar("Model", ReadOptions, ImageFolder)


def take_in(data: str, options: Mapping[str, Any], mirrors: Sequence[Path], downloads: Path) -> tuple[Json, Json]:
    """The config entry for `data`, and the description of what was read."""
    if data.startswith("openml:"):
        task = _task(data)
        table, origin = read_task(task, _checked(ReadOptions, options, "a table"), mirrors, downloads)
        table.notes.append(f"Source: {origin}.")
        return _table_entry(table, {"kind": "openml", **task.model_dump(mode="json", exclude_none=True), **options})
    path = Path(data).expanduser().absolute()
    if path.is_dir() and not parquet_parts(path):
        # The command's usual form has --target, which here can only mean the subfolders.
        entry = {"kind": "image_folder", "path": str(path), **{k: v for k, v in options.items() if k != "target"}}
        folder = _checked(ImageFolder, entry, "a folder of images")
        images = read_images(path, folder.size, drop_rare_classes=folder.drop_rare_classes, max_size=folder.max_size)
        test_rows, channels = math.ceil(TEST_SHARE * len(images.x)), 1 if images.x.ndim == 3 else 3
        sizes = {"shape": [channels, folder.size, folder.size], "rows": [len(images.x) - test_rows, test_rows]}
        return entry | sizes, images.describe()
    if not path.is_file() and not path.is_dir():
        raise GmulabError(f"{path} {'is not a regular file' if path.exists() else 'does not exist'}. Check the path.")
    table = read_table(path, _checked(ReadOptions, options, "a table"))
    return _table_entry(table, {"kind": "table", "path": str(path), **options})


def _table_entry(table: Table, entry: Json) -> tuple[Json, Json]:
    read = table.describe()
    sizes = {"rows": read["rows"], "width": sum(table.widths.values()), "classes": len(read["classes"])}
    return entry | sizes, read


def _task(data: str) -> OpenmlTask:
    """The task, with the name of its mirror file and its checks if it is one of the paper's."""
    if not (match := re.fullmatch(r"openml:([1-9][0-9]*)", data)):
        raise GmulabError(f'"{data}" does not name an OpenML task. Give its number, as in openml:233088.')
    for name, entry in read_overlay(workflow_root() / "config/datasets/tables.yaml").values.items():
        if entry.get("task_id") == int(match[1]):
            facts = {key: entry[key] for key in OpenmlTask.model_fields if key in entry}
            return OpenmlTask.model_validate({"mirror": name, **facts})
    return OpenmlTask(task_id=int(match[1]), mirror=f"openml_task_{match[1]}")


def _checked(model: type[Model], options: Mapping[str, Any], what: str) -> Model:
    try:
        return model(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        option = "--" + {"size": "image-size"}.get(key := str(problem["loc"][0]), key.replace("_", "-"))
        if problem["type"] == "extra_forbidden":
            raise GmulabError(f"{option} does not apply to {what}. Leave it out.") from None
        raise GmulabError(f"{option} cannot be {problem['input']!r}. {problem['msg']}.") from None
