import gzip
import hashlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

import pytest

from gmulab.data import download
from gmulab.data.download import Remote, fetch, find_in_mirrors
from gmulab.errors import GmulabError

NAME = "digits.gz"
CONTENT = random.Random(0).randbytes(2000) * 3
PACKED = gzip.compress(CONTENT)
CHECKSUMS = [f"sha256:{hashlib.sha256(PACKED).hexdigest()}"]
FAULTS = ["html", "cut", "cut_unannounced", "forbidden", "stalled"]


@pytest.fixture(autouse=True)
def serve(server):
    server.files[NAME] = PACKED


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the download would have slept for."""
    waits = []
    monkeypatch.setattr(download, "sleep", waits.append)
    return waits


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("checksums", [CHECKSUMS, []], ids=["checksum", "no checksum"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_download_names_the_url_and_the_remedy_and_leaves_nothing(server, tmp_path, fault, checksums):
    url = server.url(NAME, fault)
    with pytest.raises(GmulabError) as error:
        fetch(Remote(NAME, [url], checksums), [], tmp_path, timeout=0.3 if fault == "stalled" else 10)
    assert url in str(error.value) and str(tmp_path / NAME) in str(error.value)
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


def test_each_url_is_tried_in_turn(server, tmp_path):
    remote = Remote(NAME, [server.url(NAME, behaviour) for behaviour in [*FAULTS, "good", "html"]], CHECKSUMS)
    assert fetch(remote, [], tmp_path, timeout=1).read_bytes() == PACKED
    assert server.requests == [f"/{behaviour}/{NAME}" for behaviour in [*FAULTS, "good"]]


def test_jobs_that_want_one_file_download_it_once(server, tmp_path):
    remote = Remote(NAME, [server.url(NAME)], CHECKSUMS)
    with ThreadPoolExecutor(3) as pool:
        paths = list(pool.map(lambda _: fetch(remote, [], tmp_path), range(3)))
    assert paths == [tmp_path / NAME] * 3 and len(server.requests) == 1


def test_a_damaged_earlier_download_is_replaced(server, tmp_path):
    put(tmp_path / NAME, PACKED[:-9])
    assert fetch(Remote(NAME, [server.url(NAME)], CHECKSUMS), [], tmp_path).read_bytes() == PACKED


def test_mirrors_come_first_and_a_namesake_is_passed_over(server, tmp_path):
    put(tmp_path / "mirror/a" / NAME, gzip.compress(b"another dataset"))
    right = put(tmp_path / "mirror/b/raw" / NAME, PACKED)
    assert fetch(Remote(NAME, [server.url(NAME)], CHECKSUMS), [tmp_path / "mirror"], tmp_path / "downloads") == right
    assert not server.requests and not (tmp_path / "downloads").exists()


def test_a_copy_that_was_compressed_differently_passes_by_its_content(tmp_path):
    repacked = put(tmp_path / "mirror" / NAME, gzip.compress(CONTENT, compresslevel=0))
    remote = Remote(NAME, [], [*CHECKSUMS, f"gunzip-sha256:{hashlib.sha256(CONTENT).hexdigest()}"])
    assert fetch(remote, [repacked.parent], tmp_path) == repacked


def test_the_error_lists_refused_copies_and_missing_mirrors(tmp_path):
    wrong = put(tmp_path / "mirror" / NAME, b"wrong")
    with pytest.raises(GmulabError, match=r"(?s)typo: no such mirror folder.*digits.gz: its checksum is wrong"):
        fetch(Remote(NAME, [], CHECKSUMS), [tmp_path / "typo", wrong.parent], tmp_path / "downloads")
    assert wrong.read_bytes() == b"wrong"


def test_linked_folders_are_searched_once_even_in_a_loop(tmp_path):
    put(tmp_path / "store" / NAME, PACKED)
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/link").symlink_to(tmp_path / "store")
    (tmp_path / "store/back").symlink_to(tmp_path / "mirror")
    assert list(find_in_mirrors(NAME, [tmp_path / "mirror"])) == [tmp_path / "mirror/link" / NAME]


class RangeHandler(BaseHTTPRequestHandler):
    """Serves `server.body`. Each request takes the next step of `server.script`, and is served whole after its end.

    A step is a number of bytes after which to drop the connection, or a status as text.
    """

    def do_GET(self):
        server, body = self.server, self.server.body
        server.seen.append(self.headers)
        step = server.script.pop(0) if server.script else len(body)
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if "Range" in server.ignores or ("If-Range" not in server.ignores and self.headers.get("If-Range", tag) != tag):
            start = 0
        if isinstance(step, str) or start >= len(body):
            self.send_response(int(step) if isinstance(step, str) else 416)
            if step == "429":
                self.send_header("Retry-After", "30")
            self.end_headers()
            return
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if "ETag" not in server.ignores:
            self.send_header("ETag", tag)
        self.end_headers()
        server.sent += self.wfile.write(body[start : start + step])

    def log_message(self, *_):
        pass


@pytest.fixture
def flaky():
    with HTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.body, server.script, server.ignores, server.seen, server.sent = PACKED, [], [], [], 0
        server.remote = Remote(NAME, [f"http://127.0.0.1:{server.server_port}/{NAME}"])
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def interrupt(flaky, folder):
    flaky.script = [1000, "404"]
    with pytest.raises(GmulabError, match="1,000 bytes that arrived are kept"):
        fetch(flaky.remote, [], folder)
    assert not (folder / NAME).exists()


def test_a_download_that_keeps_dropping_gets_each_byte_once_under_our_name(flaky, tmp_path, waits):
    flaky.script = [200] * 9
    assert fetch(flaky.remote, [], tmp_path).read_bytes() == PACKED
    assert flaky.sent == len(PACKED) and waits == [1] * 9
    assert {headers["User-Agent"] for headers in flaky.seen} == {f"gmulab/{version('gmulab')}"}
    assert [path.name for path in tmp_path.iterdir() if path.suffix != ".lock"] == [NAME]


def test_a_busy_server_is_given_longer_each_time_and_a_refusal_is_final(flaky, tmp_path, waits):
    flaky.script = ["503", "429", "502", "500", "504", "403"]
    with pytest.raises(GmulabError, match="answered 504"):
        fetch(flaky.remote, [], tmp_path)
    with pytest.raises(GmulabError, match="403"):
        fetch(flaky.remote, [], tmp_path)
    assert waits == [1, 30, 4, 8]


@pytest.mark.parametrize("ignores", [[], ["ETag"], ["Range"]], ids=str)
def test_a_later_run_goes_on_from_there_if_the_server_lets_it(flaky, tmp_path, ignores):
    flaky.ignores = ignores
    interrupt(flaky, tmp_path)
    assert fetch(flaky.remote, [], tmp_path).read_bytes() == PACKED
    assert flaky.sent == len(PACKED) + 1000 * ("Range" in ignores)


@pytest.mark.parametrize("size", [500, 3000])
@pytest.mark.parametrize("ignores", [[], ["If-Range"], ["ETag"]], ids=str)
def test_a_file_that_changed_meanwhile_is_not_spliced(flaky, tmp_path, ignores, size):
    flaky.ignores = ignores
    interrupt(flaky, tmp_path)
    flaky.body = gzip.compress(random.Random(1).randbytes(size))
    assert fetch(flaky.remote, [], tmp_path).read_bytes() == flaky.body


@pytest.mark.parametrize(("held", "needed"), [(PACKED, 0), (bytes(1000), 2 * len(PACKED) - 1000)], ids=["whole", "bad"])
def test_a_part_is_trusted_only_once_the_file_has_been_checked(flaky, tmp_path, held, needed):
    interrupt(flaky, tmp_path)
    next(tmp_path.glob(".*.part")).write_bytes(held)
    assert fetch(flaky.remote, [], tmp_path).read_bytes() == PACKED
    assert flaky.sent == 1000 + needed
