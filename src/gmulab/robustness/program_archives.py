"""Loading a file from torch.export.save, whatever machine and libraries it was saved with.

`torch.export.load` puts each tensor on the device that it came from, and needs the class of the program's output, such
as Hugging Face's. It has no option for either, so it is given a copy in which both are replaced.
"""

import json
import zipfile
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import torch

CPU = {"type": "cpu", "index": None}


def is_program(path: Path) -> bool:
    """Whether `path` came from torch.export.save.

    We look inside, because such programs are often named .pt, like weights and TorchScript, which are zip archives too.
    """
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return any(name.endswith("archive_format") for name in archive.namelist())


def load_program(path: Path) -> tuple[torch.export.ExportedProgram, dict[str, str]]:
    """The program, on the CPU and with outputs in plain containers, and the extra files that were saved with it."""
    copy = BytesIO()
    with zipfile.ZipFile(path) as original, zipfile.ZipFile(copy, "w") as portable:
        for name in original.namelist():
            portable.writestr(name, _portable_member(PurePosixPath(name), original.read(name)))
    copy.seek(0)
    # torch fills this in, but only if it is not empty.
    extra_files = {"": ""}
    return torch.export.load(copy, extra_files=extra_files), extra_files


def _portable_member(name: PurePosixPath, content: bytes) -> bytes:
    if name.parts[1:2] == ("extra",) or not content:
        return content
    if name.suffix == ".json":
        return json.dumps(json.loads(content, object_hook=_portable_entry)).encode()
    if name.suffix == ".pt":
        file = BytesIO()
        torch.save(torch.load(BytesIO(content), map_location="cpu", weights_only=False), file)
        return file.getvalue()
    return content


def _portable_entry(entry: dict[str, Any]) -> dict[str, Any]:
    if entry.keys() == CPU.keys():
        return CPU
    if isinstance(entry.get("out_spec"), str):
        return entry | {"out_spec": json.dumps(json.loads(entry["out_spec"], object_hook=_plain_container))}
    return entry


def _plain_container(spec: dict[str, Any]) -> dict[str, Any]:
    """A library's own class becomes a dict if the names of its fields were stored, and otherwise a tuple."""
    if spec["type"] is None or spec["type"].startswith("builtins."):
        return spec
    try:
        fields = json.loads(spec["context"])
    except (ValueError, TypeError):
        fields = None
    if isinstance(fields, list) and fields and isinstance(fields[0], list):
        fields = fields[0]  # A dataclass lists the fields that have values, and then those that have none.
    if isinstance(fields, list) and len(fields) == len(spec["children_spec"]):
        return spec | {"type": "builtins.dict", "context": json.dumps(fields)}
    return spec | {"type": "builtins.tuple", "context": "null"}
