"""Which of a model's outputs stands for each class folder."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from gmulab.errors import GmulabError


def read_class_names(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise GmulabError(f"--classes {path} cannot be read ({error}). Give UTF-8 text, one class a line.") from None
    return [line.strip() for line in unicodedata.normalize("NFC", text).rstrip().splitlines()]


def match_classes(
    folders: Sequence[str], outputs: int | None, names: Sequence[str] | None, *, prefer_sorted: bool
) -> tuple[dict[str, int], str]:
    """The output for each of the sorted class `folders`, and the rule that was used, in words.

    `outputs` is None for a model that returns labels. `names`, if known, are the classes in the model's order.
    Folders "0" to "10" could mean their numbers or their sorted order, in which "10" is third. `prefer_sorted` decides.
    """
    if names is not None:
        return _by_name(folders, outputs, names), "by the list of classes"
    numbers = [int(folder) for folder in folders] if all(folder.isdecimal() for folder in folders) else []
    are_outputs = bool(numbers) and (outputs is None or max(numbers) < outputs)
    are_all = outputs in (None, len(folders))
    if are_outputs and not (are_all and prefer_sorted):
        return dict(zip(folders, numbers, strict=True)), "by their numbers, counted from 0"
    if are_all and (prefer_sorted or numbers == sorted(numbers)):
        return {folder: output for output, folder in enumerate(folders)}, "in the sorted order of their names"
    raise GmulabError(
        f"the model scores {outputs:,} classes, and the {len(folders):,} class folders ({_some(folders)}) do not say "
        "which are which. List the model's classes in its order, one a line, in a file for --classes, "
        "or name each folder by its output's number, counted from 0."
    )


def _by_name(folders: Sequence[str], outputs: int | None, names: Sequence[str]) -> dict[str, int]:
    if outputs not in (None, len(names)):
        raise GmulabError(f"the model scores {outputs:,} classes, but --classes lists {len(names):,}. List them all.")
    if unknown := [folder for folder in folders if folder not in names]:
        raise GmulabError(
            f"the folders {_some(unknown)} are not among the model's classes ({_some(names)}). "
            "Name each folder exactly as its class is listed."
        )
    if repeated := [folder for folder in folders if names.count(folder) > 1]:
        raise GmulabError(f"--classes lists {_some(repeated)} more than once. Give each output a name of its own.")
    return {folder: names.index(folder) for folder in folders}


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
