"""The one way out of a learner's workspace, which has no network.

Each has a Unix socket of its own, named by its token, in a folder that cannot be listed. What
comes in there goes to the lab's API or to the mock AI, and to nothing else.
"""

import asyncio
import os
import re
import threading
from contextlib import closing, suppress
from pathlib import Path

Address = tuple[str, int]
_MAX_CONNECTIONS = 16
_HEAD_SECONDS, _EXCHANGE_SECONDS = 30, 600
_OURS = re.compile(rb"(?i)(?:connection|upgrade|x[-_]stoplab[-_]|x[-_]forwarded[-_])")


class Relay:
    def __init__(self, volume: Path, lab: Address, ai: Address) -> None:
        self._folder, self._lab, self._ai = volume / str(os.getuid()), lab, ai
        self._folder.mkdir(exist_ok=True)
        self._folder.chmod(0o311)
        self._servers: dict[str, asyncio.Server] = {}
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="relay", daemon=True).start()

    def open(self, token: str) -> Path:
        """Listen for one workspace, and say where."""
        if token not in self._servers:
            listening = asyncio.run_coroutine_threadsafe(self._listen(token), self._loop)
            self._servers[token] = listening.result()
        return self._folder / token

    def close(self, token: str) -> None:
        if server := self._servers.pop(token, None):
            self._loop.call_soon_threadsafe(server.close)
        (self._folder / token).unlink(missing_ok=True)

    async def _listen(self, token: str) -> asyncio.Server:
        turns = asyncio.Semaphore(_MAX_CONNECTIONS)

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
                async with turns, asyncio.timeout(_EXCHANGE_SECONDS):
                    await self._pass_on(token, reader, writer)

        server = await asyncio.start_unix_server(serve, self._folder / token)
        (self._folder / token).chmod(0o666)
        return server

    async def _pass_on(
        self, token: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """One request for each connection, so that only its head has to be read."""
        head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _HEAD_SECONDS)
        first, *headers = head.strip().splitlines() or [b""]
        target = self._lab if re.match(rb"[A-Z]+ /api/", first) else self._ai
        ours = [b"Connection: close", b"X-Stoplab-Workspace: " + token.encode()]
        answers, requests = await asyncio.open_connection(*target)
        with closing(requests):
            kept = [header for header in headers if not _OURS.match(header)]
            requests.write(b"\r\n".join([first, *ours, *kept, b"", b""]))
            body = asyncio.create_task(_copy(reader, requests))
            try:
                await _copy(answers, writer)
            finally:
                body.cancel()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while piece := await reader.read(65536):
            writer.write(piece)
            await writer.drain()
        writer.write_eof()
