"""Errors that a user can act on."""

import difflib
import errno
import shlex
import sys
from collections.abc import Iterable

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class GmulabError(ValueError):
    """A problem whose message names the cause and the remedy, so commands print it without a traceback."""


def is_full_disk(error: BaseException) -> bool:
    """Whether a write failed for want of room: a full disk, a quota, or a limit on the size of a file."""
    return isinstance(error, OSError) and error.errno in NO_ROOM


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A suffix for an error message that offers the nearest of `choices`, or all of them if none is near."""
    known = sorted(choices)
    near = difflib.get_close_matches(word, known, n=1)
    if near:
        return f' (did you mean "{near[0]}"?)'
    return f" (choose from {', '.join(known)})" if known else ""


def install_command(extra: str) -> str:
    """The shell command that installs the optional dependencies `extra`.

    The command names this Python, whose pip finds gmulab already installed and fetches only what is missing.
    """
    return shlex.join([sys.executable, "-m", "pip", "install", f"gmulab[{extra}]"])
