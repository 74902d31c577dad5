import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gmulab.config.load import load_config


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files` at /<behaviour>/<name>, where any behaviour but "good" is a fault."""

    def do_GET(self):
        self.server.requests.append(self.path)
        _, behaviour, name = self.path.split("/")
        if behaviour == "forbidden" or name not in self.server.files:
            self.send_error(403)
            return
        body = b"<html>Sign in to continue</html>" if behaviour == "html" else self.server.files[name]
        self.send_response(200)
        if behaviour != "cut_unannounced":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if behaviour in ("good", "html") else body[: len(body) // 2])
        if behaviour == "stalled":
            self.server.closing.wait(30)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A loopback web server. Put bytes in its `files`, and ask `url(name, behaviour)` for their address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.closing = {}, [], threading.Event()
        server.url = lambda name, behaviour="good": f"http://127.0.0.1:{server.server_port}/{behaviour}/{name}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(scope="session")
def sources():
    """The shipped entries of config/datasets."""
    return load_config({"scale": "paper"}).sources


@pytest.fixture
def publish(server, sources):
    """Serve `contents`, by role, as the files of the dataset `name`. Returns the config keys that point there."""

    def publish(name, contents, behaviours=("good",)):
        files = {}
        for role, file in sources[name].files.items():
            server.files[file.name] = contents[role]
            checksums = [f"sha256:{hashlib.sha256(contents[role]).hexdigest()}"] if file.checksums else []
            files[role] = {"name": file.name, "checksums": checksums}
        return {"urls": [server.url("", behaviour) for behaviour in behaviours], "files": files}

    return publish
