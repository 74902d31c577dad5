"""The file that `predict` or `export` writes, which may replace only an earlier output of the same command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gmulab.deploy.bundle import FILE
from gmulab.errors import GmulabError, is_full_disk
from gmulab.outputs import claimed
from gmulab.storage import atomic


@contextmanager
def reserved(out: Path, comparison: Path, *data: Path, is_ours: Callable[[Path], bool]) -> Iterator[None]:
    """Lock `out` for a command that reads the models of `comparison`, and any `data`.

    An existing file is refused unless it is empty, or `is_ours` recognises it as an earlier output of that command.
    """
    inputs = [comparison / FILE if comparison.is_dir() else comparison, *data]
    if out.is_dir():
        raise GmulabError(f"--out {out} is a folder. Name the file to write.")
    if out.exists():
        is_input = any(out.samefile(path) for path in inputs)
        # An empty file holds nothing to lose, and is what `mktemp` gives.
        if is_input or not out.is_file() or (out.stat().st_size and not is_ours(out)):
            why = "reads" if is_input else "did not write, or not with these columns"
            raise GmulabError(f"--out would replace {out}, which this command {why}. Choose another name.")
    with claimed(out, inputs, folder=False):
        yield


@contextmanager
def writing(out: Path) -> Iterator[Path]:
    try:
        with atomic(out) as partial:
            yield partial
    except OSError as error:
        if is_full_disk(error):
            raise
        raise GmulabError(f"--out {out} cannot be written: {error.strerror or error}. Choose another.") from None
