"""A job's output goes to its log. The cause of a failure also goes to whoever started it."""

import errno
import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TextIO, TypeVar

from gmulab.errors import GmulabError, is_full_disk
from gmulab.training.progress import Progress

Result = TypeVar("Result")


def or_exit(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call `function`, and spare the user a traceback if it finds a mistake or a full disk."""
    try:
        return function(*arguments)
    except (GmulabError, OSError) as error:
        message = _plain_message(error)
        if message is None:
            raise
        sys.exit(f"gmulab: {message}")


@cache
def console() -> TextIO:
    """The standard error that this process started with, before a log took its place."""
    return os.fdopen(os.dup(2), "w")


def run_logged(work: Callable[[], int | None], log: Path, name: str) -> int:
    """Do the `work` called `name`, with this process's output appended to `log`, and return an exit status."""
    Progress.console = console()
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        print(f"--- {time.strftime('%Y-%m-%d %H:%M:%S')}", flush=True)
        return work() or 0
    except Exception as error:
        report(name, error)
        return 1
    except KeyboardInterrupt:
        return 130  # Ctrl-C reaches every job, and each would print a traceback.
    finally:
        with suppress(OSError):
            sys.stdout.flush()


def _plain_message(error: Exception) -> str | None:
    """What to say of an error that the user can mend, or None for any other."""
    if isinstance(error, OSError) and is_full_disk(error):
        cause = os.strerror(error.errno or errno.ENOSPC)
        return f"there is no room to write ({cause}). Free some space, and run the command again."
    return str(error) if isinstance(error, GmulabError) else None


def report(name: str, error: Exception) -> str:
    """Tell the log and the console that the work `name` failed, and return the message."""
    details = ""
    message = _plain_message(error)
    if message is None:
        message = f"{type(error).__name__}: {error}"
        details = "".join(traceback.format_exception(error))
    line = f"{name} failed: {message}\n"
    # The log may be on the disk that is full. Unlike `print`, this leaves nothing in a buffer to come out later.
    if not os.path.sameopenfile(2, console().fileno()):
        with suppress(OSError):
            os.write(2, (details + line).encode(errors="backslashreplace"))
    print(line, end="", file=console(), flush=True)
    return message
