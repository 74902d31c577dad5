"""The file that `predict` or `export` writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gmulab.data.storage import atomic
from gmulab.deploy.bundle import FILE
from gmulab.errors import GmulabError


def check_output(out: Path, comparison: Path, *inputs: Path) -> None:
    """Refuse an --out that would replace something that the command reads, or a result of the comparison."""
    if out.is_dir():
        raise GmulabError(f"--out {out} is a folder. Name the file to write.")
    results = [comparison / name for name in (FILE, "compare.json", "index.html", "metrics.csv")]
    for path in (comparison, *inputs, *results):
        if out.exists() and path.exists() and out.samefile(path):
            raise GmulabError(f"--out would replace {path}. Choose another name.")


@contextmanager
def writing(out: Path) -> Iterator[Path]:
    try:
        with atomic(out) as partial:
            yield partial
    except OSError as error:
        raise GmulabError(f"--out {out} cannot be written: {error.strerror or error}. Choose another.") from None
