"""`python -m gmulab.engine.pooled SETTINGS LOG` runs a step, in a warm process if there is one.

Loading pandas and matplotlib takes twice as long as the usual table or figure. So Snakemake keeps a pool of processes
for its steps, and each step's command only waits for one of them. This module must stay quick to import.
"""

import os
import socket
import sys
from contextlib import suppress

ADDRESS = "GMULAB_POOL"


def main(settings: str, log: str) -> int:
    """A command that is typed by hand has no pool, and a pool whose process was killed gives no answer."""
    with suppress(KeyError, OSError), socket.socket(socket.AF_UNIX) as pool:
        pool.connect(os.environ[ADDRESS])
        pool.sendall(os.fsencode(f"{settings}\0{log}"))
        pool.shutdown(socket.SHUT_WR)
        status = pool.recv(1)
        if status:
            return status[0]
    from gmulab.engine import steps

    return steps.main(settings, log)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)  # Ctrl-C reaches every step, and each would print a traceback.
