"""Progress: a bar on a terminal, and occasional plain lines in a log."""

import sys
import time

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 10.0


class Progress:
    """Counts epochs from `done` to `total`. With no `label` it says nothing."""

    def __init__(self, label: str | None, total: int, done: int = 0) -> None:
        self.label, self.total, self.done = label, total, done
        self._printed_at = time.monotonic()
        on_terminal = label is not None and sys.stderr.isatty()
        self._bar = tqdm(desc=label, total=total, initial=done, unit="epoch", leave=False) if on_terminal else None

    def advance(self, status: str) -> None:
        self.done += 1
        if self._bar is not None:
            self._bar.set_postfix_str(status, refresh=False)
            self._bar.update()
        elif self.done == self.total or time.monotonic() - self._printed_at >= SECONDS_BETWEEN_LINES:
            self._printed_at = time.monotonic()
            self.say(f"epoch {self.done}/{self.total}, {status}")

    def say(self, message: str) -> None:
        if self.label is not None:
            print(f"{self.label}: {message}", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
