"""A disk with no room, and a process that is killed, for a part of a test."""

import os
import resource
import sys
import traceback
from contextlib import contextmanager

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.symlink"}


@contextmanager
def files_up_to(size):
    """No file can grow beyond `size` bytes in the block."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def killed(function, change):
    """Call `function` in a child that dies before its `change`th change to a folder. False if it finished first."""
    child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9

    def count(event, _):
        nonlocal change
        change -= event in _CHANGES
        if change == 0:
            os._exit(9)

    sys.addaudithook(count)
    try:
        function()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
