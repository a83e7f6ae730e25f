"""Measures, packs and unpacks workspaces' volumes, in a container that mounts many of them.

A call is a line of JSON and then a stream, and its answer is a stream and then a line of JSON.
A stream is any number of pieces, each after a line with its length, and then the line `0`.
"""

import io
import json
import os
import pwd
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from stoplab.guest import unpacking
from stoplab.guest.packing import pack
from stoplab.guest.quota import Quota, measure
from stoplab_grader.errors import InputError

VOLUMES = "/volumes"
END = b"0\n"


def framed(piece: bytes) -> bytes:
    return b"%d\n%b" % (len(piece), piece) if piece else b""


def pieces_in(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the pieces of one stream. Raises `EOFError` if it breaks off."""
    while (line := stream.readline()) != END:
        if not line.endswith(b"\n") or len(piece := stream.read(int(line))) < int(line):
            raise EOFError
        yield piece


class Reader(io.RawIOBase):
    """Makes a file of a function that returns pieces, and at the end no bytes."""

    def __init__(self, next_piece: Callable[[], bytes]) -> None:
        self._next_piece, self._rest = next_piece, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(self._next_piece())
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count


class _Writer(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, piece: Any) -> int:
        sys.stdout.buffer.write(framed(bytes(piece)))
        return len(piece)


def _answer(pieces: Iterator[bytes], method: str, volume: str, **arguments: Any) -> object:
    top = Path(VOLUMES, volume)
    if method == "measure":
        return measure(top)
    if method == "pack":
        with io.BufferedWriter(_Writer()) as archive:
            return [vars(text) for text in pack(top, archive, Quota(*arguments["quota"]))]
    write = unpacking.take_back if arguments["undo"] else unpacking.unpack
    write(top, io.BufferedReader(Reader(lambda: next(pieces, b""))), arguments["folder"])
    return None


def _become(user: str) -> None:
    """Give the user each new volume, which the engine made for root, and stop being root."""
    account = pwd.getpwnam(user)
    for volume in Path(VOLUMES).iterdir():
        os.chown(volume, account.pw_uid, account.pw_gid)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


def answer_all() -> None:
    """Answer calls until the lab hangs up. To end sooner could lose the end of the output."""
    if sys.argv[1:]:
        _become(sys.argv[1])
    while line := sys.stdin.buffer.readline():
        pieces = pieces_in(sys.stdin.buffer)
        try:
            answer = {"result": _answer(pieces, **json.loads(line))}
        except InputError as error:
            answer = {"error": vars(error.text)}
        except OSError as error:
            answer = {"failure": error.strerror}
        for _unread in pieces:
            pass
        sys.stdout.buffer.write(END + json.dumps(answer).encode() + b"\n")
        sys.stdout.flush()
