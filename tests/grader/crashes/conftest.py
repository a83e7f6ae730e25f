import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Unhelpful(BaseHTTPRequestHandler):
    """Answers with the status in the path, hangs up on /drop, and never answers /slow."""

    def do_GET(self):
        if self.path.startswith("/slow"):
            self.rfile.read()
        elif not self.path.startswith("/drop"):
            self.send_error(int(self.path[1:4]))

    def log_message(self, *_words):
        pass


@pytest.fixture(scope="session")
def addresses():
    """URL is a server that fails as its path asks, and CLOSED is a port that refuses."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Unhelpful) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield {
            "URL": f"http://127.0.0.1:{server.server_port}",
            "CLOSED": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        server.shutdown()
