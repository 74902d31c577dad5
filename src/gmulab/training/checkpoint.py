"""Saving a run in progress: at an interval, and when the process is told to stop."""

import signal
import stat
import threading
import time
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from gmulab.storage import FORMAT_VERSION, atomic, check_version


def _check_archive(path: Path) -> None:
    """A checkpoint is a zip archive, whose checksums torch writes but does not check."""
    with zipfile.ZipFile(path) as archive:
        name = archive.testzip()
        if name:
            raise zipfile.BadZipFile(f"{name} does not match its checksum")
        # No checksum covers the attributes, and torch reads a tensor that is marked as a folder as garbage.
        if any(entry.external_attr & stat.FILE_ATTRIBUTE_DIRECTORY for entry in archive.infolist()):
            raise zipfile.BadZipFile("a file in it is marked as a folder")


class Checkpoint:
    """A run's saved state, in one file that is replaced atomically. It falls due every `seconds`, or on a signal."""

    def __init__(self, path: Path, seconds: float) -> None:
        self.path = path
        self.seconds = seconds
        self._saved_at = time.monotonic()
        self._signal: int | None = None

    def load(self) -> dict[str, Any] | None:
        """The saved state, or None if there is none that can be trusted."""
        if not self.path.exists():
            return None
        try:
            _check_archive(self.path)
            state = torch.load(self.path, map_location="cpu", weights_only=True)
            version = state["format_version"]
        except Exception as error:  # Damage surfaces as almost any exception.
            warnings.warn(f"{self.path} is damaged ({error}), so the run starts again", stacklevel=2)
            return None
        check_version(version, self.path)
        return state

    def due(self) -> bool:
        return self._signal is not None or time.monotonic() - self._saved_at >= self.seconds

    def save(self, state: dict[str, Any]) -> None:
        """Store `state`, then exit if a signal asked for that."""
        with atomic(self.path) as partial:
            torch.save({"format_version": FORMAT_VERSION, **state}, partial)
        self._saved_at = time.monotonic()
        self._exit_if_told()

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """Put off SIGTERM and SIGINT until the next `save`, so that they never land in the middle of a step."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = {number: signal.signal(number, self._note) for number in (signal.SIGTERM, signal.SIGINT)}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
        self._exit_if_told()

    def _note(self, number: int, frame: object) -> None:
        self._signal = number

    def _exit_if_told(self) -> None:
        if self._signal is not None:
            raise SystemExit(128 + self._signal)
