"""The command's --out folder, and its files."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gmulab.deploy.bundle import FILE
from gmulab.errors import GmulabError
from gmulab.outputs import claimed
from gmulab.storage import atomic, read_document, write_document

MARKER = "robustness.json"
TABLE = "robustness.csv"
PAGE = "index.html"
ADAPTED = "adapted.pt2"


def check_folder(out: Path, images: Path, inputs: Sequence[Path], saves: bool = False) -> None:
    """Refuse an `out` in which anything but this command's earlier result would be replaced."""
    if images.is_dir() and out.resolve().is_relative_to(images.resolve()):
        raise GmulabError(f"--out {out} is inside the image folder, where it would count as a class. Choose another.")
    try:
        taken = [name for name in (MARKER, TABLE, PAGE, *[ADAPTED] * saves) if (out / name).exists()]
    except OSError as error:
        raise GmulabError(f"--out {out} cannot be used as a folder: {error.strerror}. Choose another.") from None
    if (out / "compare.json").exists() or (out / FILE).exists():
        raise GmulabError(f"{out} holds a comparison, whose page would be replaced. Choose another --out.")
    for path in inputs:
        if path.exists() and any(path.samefile(out / name) for name in taken):
            raise GmulabError(f"the results would replace {path}, which this command reads. Choose another --out.")
    if ADAPTED in taken:
        raise GmulabError(f"{out / ADAPTED} exists, and a saved model is never replaced. Move it, or change --out.")
    if taken and not (_is_ours(out) and all((out / name).is_file() for name in taken)):
        raise GmulabError(f"{out} has {' and '.join(taken)}, which this command did not write. Choose another --out.")


@contextmanager
def claimed_folder(out: Path, inputs: Sequence[Path]) -> Iterator[None]:
    """Lock `out` against other commands. If the block fails, the empty folders that were made for it are removed."""
    new_folders = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        with claimed(out, inputs, folder=True):
            yield
    except BaseException:
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()
        raise


def write_results(out: Path, table: str, page: str, record: Mapping[str, Any]) -> None:
    """No file is replaced until all three are written, so a full disk leaves an earlier result whole."""
    with atomic(out / TABLE) as new_table, atomic(out / PAGE) as new_page:
        new_table.write_text(table, encoding="utf-8")
        new_page.write_text(page, encoding="utf-8")
        # robustness.json is put in place first. Without it, a later run would take the other two for a user's files.
        write_document(out / MARKER, record)


def _is_ours(out: Path) -> bool:
    try:
        read_document(out / MARKER)
    except GmulabError:
        return False
    return True
