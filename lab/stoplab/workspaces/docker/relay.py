"""Connects a learner's workspace, which has no network, to the lab's API and the mock AI.

Each workspace has its own Unix socket, named by its token, in a folder that cannot be listed.
Requests that arrive there reach those two services and nothing else.
"""

import asyncio
import os
import threading
from contextlib import closing, suppress
from pathlib import Path

import h11

from stoplab.messages import _
from stoplab.workspaces.pace import Pace

Address = tuple[str, int]
_MAX_CONNECTIONS, _MAX_HEAD_BYTES = 16, 65536
# A program that calls for ever is slowed, since each call costs the lab and the mock some work.
_BURST, _REQUESTS_A_SECOND = 300, 10
_HEAD_SECONDS, _EXCHANGE_SECONDS = 30, 600
_RESERVED_HEADERS = (b"connection", b"upgrade", b"x-stoplab-", b"x-forwarded-")
_BAD_REQUEST = _("That is not valid HTTP. Use http://, and percent-encode accents in the address.")


class Relay:
    def __init__(self, volume: Path, lab: Address, ai: Address) -> None:
        self._folder, self._lab, self._ai = volume / str(os.getuid()), lab, ai
        self._folder.mkdir(exist_ok=True)
        self._folder.chmod(0o311)
        self._servers: dict[str, asyncio.Server] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="relay", daemon=True)
        self._starting = threading.Lock()

    def open(self, token: str) -> Path:
        """Listen for one workspace, and return the path of its socket."""
        with self._starting:
            if not self._thread.is_alive():
                self._thread.start()
        if token not in self._servers:
            listening = asyncio.run_coroutine_threadsafe(self._listen(token), self._loop)
            self._servers[token] = listening.result()
        return self._folder / token

    def close(self, token: str) -> None:
        if server := self._servers.pop(token, None):
            self._loop.call_soon_threadsafe(server.close)
        (self._folder / token).unlink(missing_ok=True)

    async def _listen(self, token: str) -> asyncio.Server:
        turns, pace = asyncio.Semaphore(_MAX_CONNECTIONS), Pace(_BURST, _REQUESTS_A_SECOND)

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with closing(writer), suppress(OSError):
                async with turns, asyncio.timeout(_EXCHANGE_SECONDS):
                    await asyncio.sleep(pace.delay_after(1))
                    await self._pass_on(token, reader, writer)

        server = await asyncio.start_unix_server(serve, self._folder / token)
        (self._folder / token).chmod(0o666)
        return server

    async def _pass_on(
        self, token: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Pass on one request and then close, so that only its head needs to be parsed."""
        parser = h11.Connection(h11.SERVER, _MAX_HEAD_BYTES)
        try:
            async with asyncio.timeout(_HEAD_SECONDS):
                while (request := parser.next_event()) is h11.NEED_DATA:
                    parser.receive_data(await reader.read(65536))
        except h11.RemoteProtocolError:
            text = f"{_BAD_REQUEST.en}\n{_BAD_REQUEST.es}\n"
            writer.write(b"HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n" + text.encode())
            return
        if not isinstance(request, h11.Request):
            return
        target = self._lab if request.target.startswith(b"/api/") else self._ai
        answers, requests = await asyncio.open_connection(*target)
        with closing(requests):
            requests.write(_head_to_send(request, token) + parser.trailing_data[0])
            body = asyncio.create_task(_copy(reader, requests))
            try:
                await _copy(answers, writer)
            finally:
                body.cancel()


def _head_to_send(request: h11.Request, token: str) -> bytes:
    """Name the workspace, and drop any header with which a program could pose as another."""
    lines = [b"%s %s HTTP/%s" % (request.method, request.target, request.http_version)]
    lines += [b"Connection: close", b"X-Stoplab-Workspace: " + token.encode()]
    for name, value in request.headers:
        if not name.replace(b"_", b"-").startswith(_RESERVED_HEADERS):
            lines.append(name + b": " + value)
    return b"\r\n".join([*lines, b"", b""])


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while piece := await reader.read(65536):
            writer.write(piece)
            await writer.drain()
    with suppress(OSError):  # After a reset too, the other side must learn that this one has gone.
        writer.write_eof()
