"""A job's output goes to its log. The cause of a failure also goes to whoever started it."""

import errno
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TextIO, TypeVar

from gmulab.errors import GmulabError, is_full_disk
from gmulab.training.progress import Progress

Report = Callable[[str, Exception], str]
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


@contextmanager
def logging_to(path: Path, name: str) -> Iterator[Report]:
    """Append this process's output to `path` during the work `name`, and exit with one line if that fails.

    Yields `report(name, error)` for a part of the work that fails, which returns its message.
    """
    with os.fdopen(os.dup(1), "w") as output, os.fdopen(os.dup(2), "w") as console:
        report = partial(_report, console)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a") as log:
                os.dup2(log.fileno(), 1)
                os.dup2(log.fileno(), 2)
            Progress.console = console
            print(f"--- {time.strftime('%Y-%m-%d %H:%M:%S')}", flush=True)
            yield report
        except Exception as error:
            report(name, error)
            sys.exit(1)
        except KeyboardInterrupt:
            sys.exit(130)  # Ctrl-C reaches every job, and each would print a traceback.
        finally:
            with suppress(OSError):
                sys.stdout.flush()
            os.dup2(output.fileno(), 1)
            os.dup2(console.fileno(), 2)


def _plain_message(error: Exception) -> str | None:
    """What to say of an error that the user can mend, or None for any other."""
    if isinstance(error, OSError) and is_full_disk(error):
        cause = os.strerror(error.errno or errno.ENOSPC)
        return f"there is no room to write ({cause}). Free some space, and run the command again."
    return str(error) if isinstance(error, GmulabError) else None


def _report(console: TextIO, name: str, error: Exception) -> str:
    details = ""
    message = _plain_message(error)
    if message is None:
        message = f"{type(error).__name__}: {error}"
        details = "".join(traceback.format_exception(error))
    line = f"{name} failed: {message}\n"
    # The log may be on the disk that is full. Unlike `print`, this leaves nothing in a buffer to come out later.
    if not os.path.sameopenfile(2, console.fileno()):
        with suppress(OSError):
            os.write(2, (details + line).encode(errors="backslashreplace"))
    print(line, end="", file=console, flush=True)
    return message
