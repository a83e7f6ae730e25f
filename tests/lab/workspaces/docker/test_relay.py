import json
import socket as sockets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from stoplab.workspaces.docker.relay import Relay


class Echo(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        named = [v for name, v in self.headers.items() if name.lower().endswith("workspace")]
        seen = [self.server.name, named, len(body)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(seen).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def relay(tmp_path_factory):
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), Echo) for _ in range(2)]
    for server, name in zip(servers, ("lab", "ai"), strict=True):
        server.name = name
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    relay = Relay(tmp_path_factory.mktemp("s"), *(server.server_address for server in servers))
    yield relay
    relay.close("ana")
    for server in servers:
        server.shutdown(), server.server_close()


def post(socket, path, **headers):
    with httpx.Client(transport=httpx.HTTPTransport(uds=str(socket))) as client:
        return client.post(f"http://ai{path}", content=b"x" * 300_000, headers=headers).json()


@pytest.mark.parametrize(
    ("path", "reached"), [("/api/modules", "lab"), ("/v1/models", "ai"), ("/classes", "ai")]
)
def test_only_the_api_is_passed_to_the_lab_and_always_as_that_workspace(relay, path, reached):
    seen = post(relay.open("ana"), path, **{"X-Stoplab-Workspace": "ben"})
    assert seen == [reached, ["ana"], 300_000]


def exchange(socket, *pieces):
    with sockets.socket(sockets.AF_UNIX) as connection:
        connection.connect(str(socket))
        for piece in pieces:
            connection.sendall(piece)
        with connection.makefile("rb") as answer:
            return answer.read()


@pytest.mark.parametrize(
    "header",
    [
        b"x-STOPLAB-workspace: ben",
        b"X_Stoplab_Workspace: ben",
        b"Accept: a\r\n X-Stoplab-Workspace: ben",
        b"Accept: a\nX-Stoplab-Workspace: ben",
    ],
)
def test_no_spelling_of_a_header_names_another_workspace(relay, header):
    head = b"POST /api/x HTTP/1.0\r\nContent-Length: 2\r\n" + header + b"\r\n\r\n"
    answer = exchange(relay.open("ana"), head[:9], head[9:] + b"h", b"i")
    assert json.loads(answer.partition(b"\r\n\r\n")[2]) == ["lab", ["ana"], 2]


@pytest.mark.parametrize(
    "sent", [b"\x16\x03\x01\x02", b"hello\r\n\r\n", b"GET /api/ HTTP/1.1\r\nHost : a\r\n\r\n"]
)
def test_what_is_not_http_is_refused_at_once(relay, sent):
    assert exchange(relay.open("ana"), sent).startswith(b"HTTP/1.1 400")


def test_a_closed_workspace_has_no_socket(relay):
    socket = relay.open("ana")
    relay.close("ana")
    assert not socket.exists()
