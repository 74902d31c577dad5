"""Progress: a bar on a terminal, and occasional plain lines in a log."""

import sys
import time
from typing import ClassVar, TextIO

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 10.0


class Progress:
    """Counts epochs from `done` to `total`. With no `label` it says nothing."""

    # The stream to draw the bar on, for a job whose output has been redirected to a log.
    console: ClassVar[TextIO | None] = None

    def __init__(self, label: str | None, total: int, done: int = 0) -> None:
        self.label = label
        self.total = total
        self.done = done
        self._printed_at = time.monotonic()
        self._logging = not sys.stderr.isatty()
        screen = self.console or sys.stderr
        hidden = label is None or not screen.isatty()
        # Runs of a second or two come and go without a bar.
        options = {"unit": "epoch", "leave": False, "delay": 2 if self.console else 0}
        self._bar = None if hidden else tqdm(desc=label, total=total, initial=done, file=screen, **options)

    def advance(self, status: str) -> None:
        self.done += 1
        if self._bar is not None:
            self._bar.set_postfix_str(status, refresh=False)
            self._bar.update()
        if self._logging and (self.done == self.total or time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES):
            self._printed_at = time.monotonic()
            self.say(f"epoch {self.done}/{self.total}, {status}")

    def say(self, message: str) -> None:
        if self.label is not None:
            print(f"{self.label}: {message}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
