"""Output that arrives with the engine's 101 header, or in pieces, is all read."""

from contextlib import closing

import pytest

from stoplab_grader.sandbox.docker.attached import AttachedPipe, output_of
from stoplab_grader.sandbox.docker.engine import engine

from tests.engines import Docker, frames, serving


def started(api):
    return AttachedPipe(api.exec_start(api.exec_create("any", ["du"])["Id"], socket=True))


@pytest.mark.parametrize("pieces", [[], [b"12\t."], [b"1", b"2"], [b"a" * 9000, b"b" * 9000]])
def test_a_commands_output_is_whole(pieces, monkeypatch):
    with serving(Docker(output=frames(*pieces)), monkeypatch), engine() as api:
        assert output_of(api, "any", ["du"]) == b"".join(pieces)
        assert output_of(api, "any", ["du"], most_bytes=1) == b"".join(pieces)[:1]


def test_a_terminal_shows_its_first_prompt(monkeypatch):
    host = Docker(output=b"lab ~ $ ")
    with serving(host, monkeypatch), engine() as api, closing(started(api)) as pipe:
        assert not pipe.is_quiet()
        assert [pipe.read_terminal(5) for _read in range(3)] == [b"lab ~", b" $ ", b""]


def test_frames_that_come_a_byte_at_a_time_through_a_named_pipe_are_put_together(monkeypatch):
    wire = iter(frames(b"first") + b"\2\0\0\0\0\0\0\5error" + frames(b"second"))

    class Trickle:
        def settimeout(self, seconds):
            pass

        def recv(self, size):
            if (byte := next(wire, None)) is None:
                raise Exception(109, "ReadFile", "The pipe has been ended.")  # as pywin32 does
            return bytes([byte])

    with serving(Docker(output=b""), monkeypatch), engine() as api, closing(started(api)) as pipe:
        real, pipe.socket = pipe.socket, Trickle()
        assert [pipe.read(1), pipe.read(1), pipe.read(1)] == [b"first", b"second", b""]
        pipe.socket = real
