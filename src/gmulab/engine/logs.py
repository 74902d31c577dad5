"""A job's output goes to its log. The cause of a failure also goes to whoever started it."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gmulab.errors import GmulabError
from gmulab.training.progress import Progress

Complain = Callable[[str, Exception], str]


@contextmanager
def logging_to(path: Path) -> Iterator[Complain]:
    """Append the rest of this process's output to `path`. Yields `complain(name, error)`, which returns its message."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.dup(2), "w") as console, path.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        Progress.console = console
        print(f"--- {time.strftime('%Y-%m-%d %H:%M:%S')}", flush=True)

        def complain(name: str, error: Exception) -> str:
            message = str(error) if isinstance(error, GmulabError) else f"{type(error).__name__}: {error}"
            if not isinstance(error, GmulabError):
                traceback.print_exception(error)
            for stream in (sys.stderr, console):
                print(f"{name} failed: {message}", file=stream, flush=True)
            return message

        yield complain
