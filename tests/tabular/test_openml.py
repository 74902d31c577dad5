"""The real OpenML client, against a loopback server that replays recorded replies."""

import gzip
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gmulab.data.tables.openml_tasks import OFFICIAL, UNVERIFIED, read_task
from gmulab.data.tables.options import OpenmlTask, ReadOptions
from gmulab.data.tables.splits import encode
from gmulab.errors import GmulabError

ARFF = "/data/download/1666876/phpFsFYVN"
ANNEAL = OpenmlTask(
    task_id=1882, mirror="anneal", shape=(898, 39), shares=(76.17, 0.89), md5="4eaed8b6ec9d8211024b6c089b064761"
)


class Replay(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.stalled:
            self.server.released.wait()
            return
        body = self.server.replies.get(self.path)
        self.send_response(200 if body else 412)
        self.send_header("Content-Type", "text/xml; charset=utf-8")
        self.end_headers()
        self.wfile.write(body or self.server.error)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(shared, tmp_path, monkeypatch):
    recorded = shared / "data/openml_replies"
    with ThreadingHTTPServer(("127.0.0.1", 0), Replay) as server:
        here = f"http://127.0.0.1:{server.server_port}"

        def local(name):
            # The client follows the URLs inside a reply, whichever server it was given.
            return re.sub(rb"(url>)https?://[^/<]+", rb"\1" + here.encode(), (recorded / name).read_bytes())

        server.replies = {
            "/api/v1/xml/task/1882": local("tasks/1882/task.xml"),
            "/api/v1/xml/data/2": local("datasets/2/description.xml"),
            "/api/v1/xml/data/features/2": local("datasets/2/features.xml"),
            ARFF: (recorded / "datasets/2/dataset.arff").read_bytes(),
        }
        server.error = local("errors/task_delete_not_exist.xml")
        server.asked, server.stalled, server.released = [], False, threading.Event()
        monkeypatch.setenv("GMULAB_OPENML_SERVER", f"{here}/api/v1/xml")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


def read(folder, task=ANNEAL):
    return read_task(task, ReadOptions(), [folder / "mirror"], folder / "downloads", screen=False)


def stored(folder):
    return [path for path in (folder / "downloads/openml").iterdir() if path.suffix != ".lock"]


def test_two_jobs_download_once_and_then_only_read(server, tmp_path):
    description = server.replies["/api/v1/xml/data/2"]
    ignoring = b"<oml:ignore_attribute>carbon</oml:ignore_attribute><oml:md5_checksum>"
    server.replies["/api/v1/xml/data/2"] = description.replace(b"<oml:md5_checksum>", ignoring)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(read, [tmp_path] * 2))
    assert server.asked.count(ARFF) == 1

    server.replies, server.asked = {}, []
    for table, origin in [*results, read(tmp_path)]:
        assert (origin, table.dropped) == (OFFICIAL, {"carbon": "as asked"})
        assert encode(table, 11, benchmark=True).splits["train"].x.shape == (718, 72 - 1)

    file = stored(tmp_path)[0] / "dataset.arff.gz"
    file.write_bytes(file.read_bytes()[:4000])
    with pytest.raises(GmulabError, match=r"cut short.*Delete .*task_1882"):
        read(tmp_path)
    assert not server.asked


@pytest.mark.parametrize("fault", ["Checksum", "898 rows, but the task has 900", "Task does not exist", "in 2 seconds"])
def test_a_failed_download_says_why_and_leaves_nothing(server, tmp_path, monkeypatch, fault):
    if fault == "Checksum":
        server.replies[ARFF] = server.replies[ARFF][:40000]
    elif fault == "Task does not exist":
        server.replies = {}
    elif fault == "in 2 seconds":
        server.stalled = True
        monkeypatch.setenv("GMULAB_OPENML_TIMEOUT", "2")
    with pytest.raises(GmulabError, match=rf"(?s){fault}.*anneal\.arff.*GMULAB_MIRRORS"):
        read(tmp_path, ANNEAL.model_copy(update={"shape": (900, 39)}))
    assert not stored(tmp_path)


def test_a_mirror_serves_without_the_network_and_short_copies_are_passed_over(server, tmp_path):
    whole = server.replies[ARFF]
    (tmp_path / "mirror/deeper").mkdir(parents=True)
    (tmp_path / "mirror/anneal.arff.gz").write_bytes(gzip.compress(whole[: whole.index(b"\n", 40000)]))
    for content, expected in ((whole, OFFICIAL), (b"% another copy\n" + whole, UNVERIFIED)):
        (tmp_path / "mirror/deeper/anneal.arff").write_bytes(content)
        table, origin = read(tmp_path)
        assert (table.describe()["rows"], origin) == (898, expected)
    assert not server.asked


def test_the_tasks_type_decides_and_an_ignored_column_may_be_absent(server, tmp_path):
    task, description = "/api/v1/xml/task/1882", "/api/v1/xml/data/2"
    regression = {b"<oml:task_type_id>1<": b"<oml:task_type_id>2<", b">class</oml:target": b">hardness</oml:target"}
    for old, new in regression.items():
        assert old in server.replies[task]
        server.replies[task] = server.replies[task].replace(old, new)
    ignoring = b"<oml:ignore_attribute>old_id,carbon</oml:ignore_attribute><oml:md5_checksum>"
    server.replies[description] = server.replies[description].replace(b"<oml:md5_checksum>", ignoring)
    table, _ = read(tmp_path, OpenmlTask(task_id=1882))
    # With seven different numbers, this target would otherwise be taken for classes.
    assert (table.target.name, table.labels, list(table.dropped)) == ("hardness", [], ["carbon"])
