"""Which of a model's outputs stands for each class folder."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gmulab.data.text import detect_encoding
from gmulab.errors import GmulabError

HOW_TO_LIST = "List the model's classes in its order, one a line, in a file for --classes"


def read_class_names(path: Path, outputs: int | None) -> list[str]:
    """One name for each line. Blank lines count only if the model's number of `outputs` needs them."""
    try:
        content = path.read_bytes()
        text = content.decode(detect_encoding(content) or "utf-8")
    except (OSError, UnicodeError) as error:
        raise GmulabError(f"--classes {path} cannot be read ({error}). Give UTF-8 text, one class a line.") from None
    lines = [_normalized(line).strip() for line in text.rstrip().splitlines()]
    names = [line for line in lines if line]
    return lines if len(lines) == outputs else names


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
        f"which are which. {HOW_TO_LIST}, or name each folder by its output's number, counted from 0."
    )


def are_output_numbers(folders: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the folders are numbered, such as "281", for classes that have words as `names`, such as "tabby"."""
    are_numbers = all(folder.isdecimal() and int(folder) < len(names) for folder in folders)
    return are_numbers and not any(name.isdecimal() for name in names)


def as_scores(labels: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """Labels that are text, (n,), as scores (n, classes) of 1 for the named class and 0 for the others."""
    texts = np.array([_normalized(label) for label in labels.ravel()])
    scores = texts[:, None] == np.array([_normalized(name) for name in names])
    unknown = sorted(set(texts[~scores.any(1)].tolist()))
    if unknown:
        raise GmulabError(
            f"the model returns the labels {_some(unknown)}, which are not among the classes ({_some(names)}). "
            f"{HOW_TO_LIST}, and name the folders alike."
        )
    return scores.astype(np.float32)


def _by_name(folders: Sequence[str], outputs: int | None, listed: Sequence[str]) -> dict[str, int]:
    names = [_normalized(name) for name in listed]
    if outputs not in (None, len(names)):
        raise GmulabError(f"the model scores {outputs:,} classes, but {len(names):,} are listed. {HOW_TO_LIST}.")
    unknown = [folder for folder in folders if _normalized(folder) not in names]
    if unknown:
        raise GmulabError(
            f"the folders {_some(unknown)} are not among the model's classes ({_some(names)}). "
            "Name each folder exactly as its class is listed, or list the classes as the folders spell them, in the "
            "model's order, in a file for --classes."
        )
    repeated = [folder for folder in folders if names.count(_normalized(folder)) > 1]
    if repeated:
        raise GmulabError(
            f"the model's classes list {_some(repeated)} more than once. "
            "Give each output a name of its own, in a file for --classes."
        )
    return {folder: names.index(_normalized(folder)) for folder in folders}


def _normalized(name: str) -> str:
    """`name` in one standard spelling: an accent can be stored in two ways, and a pasted space can be non-breaking."""
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ")


def _some(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:3])) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
