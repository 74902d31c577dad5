"""The download of one URL, which goes on where an earlier attempt, or an earlier run, left off."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import requests
import urllib3
from tqdm import tqdm

from gmulab.errors import GmulabError
from gmulab.storage import read_document, write_document

TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
CHUNK_BYTES = 1 << 20


class TransientError(GmulabError):
    """A failure that is worth a retry. The server may have asked us to wait for `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Transfer:
    """A resumable download of `url` to `target`.

    The bytes so far are kept in `part`, a hidden file beside `target`. The file `note` holds the server's ETag or
    Last-Modified date, which shows whether the remote file has changed since.
    """

    def __init__(self, url: str, target: Path) -> None:
        self.url = url
        self.target = target
        # Two servers may compress the same content differently, so each URL has its own partial file.
        self.part = target.with_name(f".{target.name}.{hashlib.sha256(url.encode()).hexdigest()[:8]}.part")
        self.note = self.part.with_suffix(".json")
        self.furthest = self._held()
        self.can_resume = True

    def complete(self, fault_of: Callable[[Path], str | None], timeout: float) -> None:
        """Get the rest of the file, and give it its final name if `fault_of` finds nothing wrong with it."""
        resumed = self._attempt(timeout)
        fault = fault_of(self.part)
        if fault:
            size = self._held()
            self.discard()
            if not resumed:
                raise GmulabError(f"{size:,} bytes arrived, but {fault}")
            # The fault may lie in the bytes of the earlier attempt, so download the whole file once more.
            self.complete(fault_of, timeout)
        else:
            self.part.replace(self.target)

    def give_up(self) -> str:
        """Keep the part only if a later run can use it. Returns a suffix for an error message that says so."""
        if self.can_resume and self._held():
            return f"; the {self._held():,} bytes that arrived are kept, and the next run goes on from there"
        self.discard()
        return ""

    def discard(self) -> None:
        self.part.unlink(missing_ok=True)
        self.note.unlink(missing_ok=True)

    def _attempt(self, timeout: float) -> bool:
        """Fill the part to the end of the file. Returns whether bytes from an earlier attempt are in it."""
        # Zenodo may refuse the default User-Agent of requests. A Range counts the bytes as they are stored, so the
        # server must not compress them in transit.
        headers = {"User-Agent": f"gmulab/{version('gmulab')}", "Accept-Encoding": "identity"}
        start = self._held()
        known = self._known_validator()
        if start:
            headers |= {"Range": f"bytes={start}-"} | ({"If-Range": known} if known else {})
        print(f"downloading {self.url}" + (f" from byte {start:,}" if start else ""), file=sys.stderr)
        try:
            with requests.get(self.url, headers=headers, stream=True, timeout=timeout) as response:
                return self._receive(response, start, known)
        except requests.exceptions.SSLError:
            raise  # Waiting does not mend a certificate.
        except (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError) as error:
            raise TransientError(f"the connection failed ({error})") from error
        finally:
            self.furthest = max(self.furthest, self._held())

    def _receive(self, response: requests.Response, start: int, known: str | None) -> bool:
        status = response.status_code
        if start and status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return True  # The part is already as long as the file, and the check will tell whether it is the file.
        if status in TRANSIENT_STATUSES:
            retry_after = urllib3.Retry().get_retry_after(response.raw) or 0
            raise TransientError(f"the server answered {status} {response.reason}", retry_after)
        response.raise_for_status()
        validator = _validator(response)
        changed = bool(validator and known and validator != known)
        if status != HTTPStatus.PARTIAL_CONTENT:
            # The whole file comes if it has changed, or if the server ignores ranges.
            self.can_resume = not start or changed
            start = 0
            self.discard()
            write_document(self.note, {"validator": validator})
        elif changed or not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            self.discard()
            raise TransientError("the server sent a part that does not follow the one before")
        length = response.raw.length_remaining
        total = start + length if length else None
        progress = tqdm(total=total, initial=start, unit="B", unit_scale=True, disable=None)
        with progress, self.part.open("ab") as file:
            # Unlike `iter_content`, this hands over the bytes that came just before a connection dropped.
            while chunk := response.raw.read1(CHUNK_BYTES):
                progress.update(file.write(chunk))
        return start > 0

    def _held(self) -> int:
        return self.part.stat().st_size if self.part.exists() else 0

    def _known_validator(self) -> str | None:
        with suppress(GmulabError):
            return read_document(self.note).get("validator")
        return None


def _validator(response: requests.Response) -> str | None:
    """The ETag that identifies this version of the file, or else its date. If-Range does not accept a weak ETag."""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified")
