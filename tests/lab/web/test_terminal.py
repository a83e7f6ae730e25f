import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from simple_websocket import Server
from wsproto import ConnectionType, WSConnection, events

from stoplab.web.routes.terminal import PageWriter


@pytest.fixture
def line():
    """A real WebSocket whose every write lets other threads in, as on a busy server."""
    ours, theirs = socket.socketpair()

    def sendall(data):
        for half in (data[: len(data) // 2], data[len(data) // 2 :]):
            ours.sendall(half)
            time.sleep(0.002)

    def heard():
        ours.shutdown(socket.SHUT_WR)
        with theirs.makefile("rb") as stream:
            browser.receive_data(stream.read())
        _accepted, *rest = browser.events()
        return [getattr(event, "data", None) or event.code for event in rest]

    browser = WSConnection(ConnectionType.CLIENT)
    headers = browser.send(events.Request(host="lab", target="/")).decode().splitlines()[1:-1]
    environ = {f"HTTP_{name}": value for name, value in (one.split(": ") for one in headers)}
    slow = SimpleNamespace(sendall=sendall, close=lambda: None)
    slow.recv, slow.setsockopt, slow.shutdown = ours.recv, ours.setsockopt, ours.shutdown
    server = Server(environ | {"gunicorn.socket": slow})
    yield SimpleNamespace(server=server, heard=heard)
    theirs.close()
    server.thread.join()
    ours.close()


def test_a_page_that_several_threads_write_to_and_close_gets_whole_messages_and_one_end(line):
    page = PageWriter(line.server)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(page.send, [b"output"] * 4))
        list(pool.map(lambda _thread: page.close(), range(4)))
    assert not page.send(b"late")
    assert line.heard() == [*[b"output"] * 4, '{"ended": true}', 1000]


def test_a_page_that_is_just_closing_is_no_error(line):
    line.server.ws.send(events.CloseConnection(1000))  # The library has not yet said so.
    page = PageWriter(line.server)
    page.close()
    assert not page.send(b"late")


def test_a_page_that_takes_no_more_output_is_dropped_and_holds_nobody_up(line):
    page = PageWriter(line.server, patience=1)

    def flood_and_close():
        while page.send(b"output" * 10_000):
            pass
        page.close()
        line.server.thread.join()

    writer = threading.Thread(target=flood_and_close, daemon=True)
    writer.start()
    writer.join(60)  # This only stops a failing test from hanging.
    assert not writer.is_alive()
    assert not line.server.connected
