"""The results of the first release, whose records lack hashes and labels. `gmulab.migrations` has the other formats."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gmulab.engine.records import Record, content_of, list_files, records_in, source_folders, whole_record
from gmulab.storage import read_document


def verified_record(folder: Path, verified: Callable[[Path], Any]) -> Record | None:
    """The record in `folder` if its files are whole, with hashes if it had none. `verified` does this for an input."""
    record = whole_record(folder, thorough=True)
    if record is None or "content" in record:
        return record
    inputs = {role: verified(Path(source)) for role, source in source_folders(record).items()}
    if not all(inputs.values()) or not _opens(folder, record):
        return None
    read = {role: source["content"] for role, source in inputs.items()}
    record |= {"files": list_files(folder), "computation": record["digest"], "read": read}
    return record | {"content": content_of(record)}


def reported_selection(folder: Path, record: Record) -> Any:
    """Which epoch's weights were reported for the run in `folder`. The rule was stored only with its scores."""
    own = "/".join(folder.absolute().parts[-len(Path(record.get("name", "")).parts) - 4 :])
    scores = Path(str(folder.absolute()).removesuffix(own), own.replace("/runs/", "/measurements/", 1)).parent
    readers = [each for each in records_in(scores).values() if each["inputs"].get("run") == own]
    rules = {each["params"].get("selection") for each in readers}
    if len(rules) == 1:
        return rules.pop() or "last_epoch"
    model = read_document(folder / "model.json")
    is_baseline = model["options"].get("unit", "convolution") == "convolution"
    return "last_epoch" if is_baseline and not model["builder"].endswith(":gmu_resnet") else "lowest_loss"


def _opens(folder: Path, record: Record) -> bool:
    """Whether the dataset or the network in `folder` is all there."""
    from safetensors import SafetensorError, safe_open

    from gmulab.data.dataset import Dataset

    try:
        documents = {file.name: json.loads(file.read_bytes()) for file in folder.glob("*.json")}
        digests = record["notes"].get("data_digests")
        if digests:
            return {name: split.digest for name, split in Dataset.load(folder).splits.items()} == digests
        if "parameters" in record["notes"]:
            for name in documents["model.json"]["weights"].values():
                safe_open(folder / name, "numpy")
            lines = (folder / "curve.csv").read_text().splitlines()
            return len(lines) > documents["model.json"]["epochs"]["last_epoch"]
    except (OSError, ValueError, KeyError, EOFError, SafetensorError):
        return False
    return True
