"""No client of the real server holds up another, however it behaves."""

import resource
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection, HTTPResponse

import pytest

from stoplab.hosting.ports import free_ports
from stoplab.services import server

from tests.labs import eventually

PROGRAM = """
import logging, os, resource, sys, tempfile, threading
import flask, flask_sock
from stoplab.services import connections
from stoplab.services.server import Server

logging.basicConfig()
app, saved, files = flask.Flask("app"), [], []
app.config["MAX_CONTENT_LENGTH"] = 100_000
app.add_url_rule("/pid", "pid", lambda: str(os.getpid()))
app.add_url_rule("/large", "large", lambda: bytes(range(256)) * 40_000)
app.add_url_rule("/saved", "saved", lambda: saved)

@app.get("/file")
def file():
    (opened := tempfile.TemporaryFile()).write(bytes(range(256)) * 40_000)
    opened.seek(0)
    response = flask.send_file(opened, "text/plain")
    response.content_length = 256 * 40_000
    return response

@app.post("/save")
def save():
    saved.append(flask.request.form["text"])
    return ""

@app.get("/use-up/<what>")
def use_up(what):
    if what == "threads":
        threading.stack_size(2**50)
    while what == "files":
        try:
            files.append(os.dup(0))
        except OSError:
            break
    return ""

@flask_sock.Sock(app).route("/socket")
def echo_once(socket):
    socket.send(socket.receive())

def failing(environ, start_response):
    return 1 / 0 if "/link/" in environ["PATH_INFO"] else app(environ, start_response)

connections.PATIENCE_WHEN_FULL = 0.2
options = {}
exec(sys.argv[2])
Server(sys.argv[1], lambda: failing, **options).run()
"""
FEW_FILES = "resource.setrlimit(resource.RLIMIT_NOFILE, (32, 64))"
UPGRADE = (
    b"GET /socket HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)
HELLO_FRAME = b"\x81\x85\0\0\0\0hello"
HALF_A_FORM = (
    b"POST /save HTTP/1.1\r\nHost: a\r\nContent-Type: application/x-www-form-urlencoded\r\n"
    b"Content-Length: 20\r\n\r\ntext=half"
)
STALLS = {
    "silent": b"",
    "half a head": b"GET /pid HT",
    "half a body": HALF_A_FORM,
    "idle": b"GET /pid HTTP/1.1\r\nHost: a\r\n\r\n",
    "never closes": b"GET /pid HTTP/1.0\r\n\r\n",
    "malformed": b"\x16\x03\x01\r\n\r\n",
    "never reads": b"GET /large HTTP/1.1\r\nHost: a\r\n\r\n",
    "never reads a file": b"GET /file HTTP/1.1\r\nHost: a\r\n\r\n",
}


class Running:
    def __init__(self, port, log, stack):
        self.port, self.log, self.stack = port, log, stack

    def connect(self, sent=b""):
        client = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.port), 60))
        client.sendall(sent)
        return client

    def ask(self, path, method="GET", body=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        self.stack.callback(connection.close)
        connection.request(method, path, body, {"Content-Type": "multipart/form-data; boundary=a"})
        with connection.getresponse() as response:
            return response.status, response.read()


@contextmanager
def serving(folder, setup=""):
    port, log = free_ports(1)[0], folder / "log"
    command = [sys.executable, "-c", PROGRAM, f"127.0.0.1:{port}", setup]
    with ExitStack() as stack:
        errors = stack.enter_context(log.open("w"))
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors)
        stack.enter_context(process)
        stack.callback(process.terminate)
        running = Running(port, log, stack)

        def answers():
            assert process.poll() is None, log.read_text()
            with suppress(ConnectionError):
                return running.ask("/pid")

        running.first_answer = eventually(answers)
        yield running


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


def answer_on(client):
    with HTTPResponse(client) as response:
        response.begin()
        return response.status, response.read()


def until_closed(client):
    with client.makefile("rb") as stream:
        return stream.read()


def test_others_are_answered_while_every_kind_of_stalled_client_is_still_connected(roomy):
    stalled = {kind: roomy.connect(sent) for kind, sent in STALLS.items()}
    ended = roomy.connect(UPGRADE)
    assert b" 101 " in ended.recv(1000)
    ended.sendall(HELLO_FRAME)
    assert b"hello" in until_closed(ended)
    for kind in ("never closes", "malformed"):
        assert until_closed(stalled[kind]).startswith(b"HTTP/1.")
    assert roomy.ask("/pid") == roomy.first_answer
    # Had the server waited for these, it would have closed them, and the second write would fail.
    for _ in range(2):
        for client in (ended, stalled["never closes"], stalled["malformed"]):
            client.sendall(b"\x8a\x80\0\0\0\0")
        roomy.ask("/pid")
    stalled["half a head"].sendall(b"TP/1.1\r\nHost: a\r\n\r\n")
    assert answer_on(stalled["half a head"]) == roomy.first_answer
    for kind in ("never reads", "never reads a file"):
        assert answer_on(stalled[kind]) == (200, bytes(range(256)) * 40_000)


def test_a_connection_is_kept_for_longer_than_a_proxy_keeps_it(roomy):
    client = roomy.connect(STALLS["idle"])
    assert answer_on(client) == roomy.first_answer
    client.sendall(STALLS["idle"] + STALLS["never closes"])
    assert until_closed(client).count(b" 200 OK") == 2
    caddy, chromium = 120, 300
    assert max(caddy, chromium) < server.PATIENCE


def test_a_refused_upload_gets_its_answer(roomy):
    assert roomy.ask("/save", "POST", b"a" * 30_000_000)[0] == 413


def test_half_a_form_is_not_acted_on(roomy):
    client = roomy.connect(HALF_A_FORM)
    client.shutdown(socket.SHUT_WR)
    assert answer_on(client)[0] == 400
    assert roomy.ask("/saved") == (200, b"[]\n")


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"GET /link/the-secret HTTP/1.1\r\nHost: a", 500),
        (b"GET /link/the-secret", 400),
        (b"GET /link/the-secret x HTTP/1.1\r\nHost: a", 400),
        (b"GET / HTTP/1.1\r\nHost: a\r\nReferer /link/the-secret", 400),
        (b"GET /link/the-secret?" + b"a" * 5000 + b" HTTP/1.1\r\nHost: a", 414),
    ],
    ids=["our fault", "no version", "a space", "a header", "too long"],
)
def test_a_failed_request_is_answered_and_its_path_is_not_logged(roomy, sent, status):
    assert answer_on(roomy.connect(sent + b"\r\n\r\n"))[0] == status
    assert "the-secret" not in roomy.log.read_text()
    assert status != 500 or "ZeroDivisionError" in roomy.log.read_text()


@pytest.mark.slow
def test_stalled_clients_are_dropped_in_the_end_but_a_quiet_websocket_is_not(tmp_path):
    with serving(tmp_path, "connections.PATIENCE = 0.5") as running:
        quiet = running.connect(UPGRADE)
        assert b" 101 " in quiet.recv(1000)
        for client in [running.connect(sent) for sent in list(STALLS.values())[:4]]:
            until_closed(client)
        quiet.sendall(HELLO_FRAME)
        assert b"hello" in until_closed(quiet)


@pytest.mark.slow
@pytest.mark.parametrize("setup", [FEW_FILES, "options['threads'] = 9"], ids=["files", "threads"])
def test_stalled_clients_give_way_when_the_server_is_full(tmp_path, setup):
    with serving(tmp_path, setup) as running:
        for sent in STALLS.values():
            for _ in range(2 if b"/large" in sent or b"/file" in sent else 6):
                running.connect(sent)
        assert answer_on(running.connect(STALLS["idle"])) == running.first_answer
        assert "is full" in running.log.read_text()
        assert "Traceback" not in running.log.read_text()


@pytest.mark.slow
def test_the_worker_outlives_running_out_of_files_and_of_threads(tmp_path):
    with serving(tmp_path, FEW_FILES) as running:
        running.ask("/use-up/threads")
        clients = [running.connect(STALLS["half a head"]) for _ in range(5)]
        eventually(lambda: "is full" in running.log.read_text())
        for client in clients:
            client.shutdown(socket.SHUT_WR)
        assert running.ask("/use-up/files")[0] == 200
        assert running.ask("/pid") == running.first_answer


UNLIMITED = resource.RLIM_INFINITY


@pytest.mark.parametrize(
    ("soft", "hard", "system_allows", "threads", "connections"),
    [
        (1024, 524_288, 2**20, 1000, 4000),
        (1024, 1024, 2**20, 511, 512),
        (256, UNLIMITED, 10_240, 1000, 4000),
        (UNLIMITED, UNLIMITED, 2**20, 1000, 4000),
    ],
    ids=["Engine 29", "a low hard limit", "macOS", "no limit"],
)
def test_it_takes_the_files_that_it_needs_or_else_fewer_connections(
    monkeypatch, soft, hard, system_allows, threads, connections
):
    limits = [soft, hard]

    def set_limit(_kind, wanted):
        if not 0 < wanted[0] <= min(system_allows, hard % 2**63):
            raise ValueError("current limit exceeds maximum limit")
        limits[:] = wanted

    monkeypatch.setattr(resource, "getrlimit", lambda _kind: tuple(limits))
    monkeypatch.setattr(resource, "setrlimit", set_limit)
    config = server.Server("127.0.0.1:0", lambda: None).cfg
    assert (config.threads, config.worker_connections) == (threads, connections)
