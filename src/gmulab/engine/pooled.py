"""`python -m gmulab.engine.pooled MODULE ARGUMENTS` is `python -m MODULE ARGUMENTS`, in a warm process if there is one.

Loading pandas and matplotlib takes twice as long as the usual table or figure. So Snakemake keeps a pool of processes
for its steps, and each step's command only waits for one of them. This module must stay quick to import.
"""

import gc
import os
import runpy
import socket
import sys
import warnings
from contextlib import suppress

ADDRESS = "GMULAB_POOL"


def run(command: list[str]) -> int:
    """Run a step's module in this process, and return its exit status."""
    sys.argv = list(command)
    gc.unfreeze()
    gc.set_threshold(100_000)
    warnings.filterwarnings("ignore", module="runpy")  # It minds that an earlier step has imported the module.
    try:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        return int(bool(stop.code))
    return 0


def main(command: list[str]) -> int:
    """A command that is typed by hand has no pool, and a pool whose process was killed gives no answer."""
    with suppress(KeyError, OSError), socket.socket(socket.AF_UNIX) as pool:
        pool.connect(os.environ[ADDRESS])
        pool.sendall(b"\0".join(map(os.fsencode, command)))
        pool.shutdown(socket.SHUT_WR)
        if status := pool.recv(1):
            return status[0]
    return run(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
