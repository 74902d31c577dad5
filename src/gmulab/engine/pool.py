"""The warm processes that `gmulab.engine.pooled` hands steps to. They start when needed, and end with Snakemake."""

import atexit
import os
import signal
import subprocess
import sys
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer
from tempfile import TemporaryDirectory
from threading import Thread

from gmulab.engine import steps
from gmulab.engine.pooled import ADDRESS

# Each keeps its libraries in memory for as long as Snakemake runs.
MOST_PROCESSES = 4
# Snakemake sets these for its jobs, and the pool is not one of them.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def start() -> None:
    """Start a pool, and name it in the environment that jobs inherit."""
    command = [sys.executable, "-m", __name__]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _ONE_THREAD)
    atexit.register(server.communicate)
    os.environ[ADDRESS] = os.fsdecode(server.stdout.readline() if server.stdout else b"").strip()


def serve() -> None:
    """Print the socket's path, and serve until standard input ends, as it does however Snakemake stops."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with TemporaryDirectory() as folder, ProcessPoolExecutor(MOST_PROCESSES, get_context("spawn")) as pool:

        class Handler(StreamRequestHandler):
            def handle(self) -> None:
                arguments = os.fsdecode(self.rfile.read()).split("\0")
                with suppress(BrokenExecutor, OSError):
                    self.wfile.write(bytes([pool.submit(steps.main, *arguments).result()]))

        with suppress(OSError):  # The temporary folder's path may be too long for a socket.
            server = ThreadingUnixStreamServer(f"{folder}/pool", Handler)
            Thread(target=server.serve_forever, daemon=True).start()
            print(server.server_address, flush=True)
            sys.stdin.read()


if __name__ == "__main__":
    serve()
