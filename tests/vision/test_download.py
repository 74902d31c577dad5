import gzip
import hashlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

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


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("checksums", [CHECKSUMS, []], ids=["checksum", "no checksum"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_download_names_the_url_and_the_remedy_and_leaves_nothing(server, tmp_path, fault, checksums):
    url = server.url(NAME, fault)
    with pytest.raises(GmulabError) as error:
        fetch(Remote(NAME, [url], checksums), [], tmp_path, timeout=0.3)
    assert url in str(error.value) and str(tmp_path / NAME) in str(error.value)
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []


def test_each_url_is_tried_in_turn(server, tmp_path):
    remote = Remote(NAME, [server.url(NAME, behaviour) for behaviour in [*FAULTS, "good", "html"]], CHECKSUMS)
    assert fetch(remote, [], tmp_path, timeout=2).read_bytes() == PACKED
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
