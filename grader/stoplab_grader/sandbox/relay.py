"""Serves the HTTP that a program sends from its sandbox, with the mock AI's own code."""

from collections.abc import Callable, Iterator
from urllib.parse import unquote

import h11

from stoplab_ai.exchange import ApiError, Request, Response
from stoplab_grader.messages import _


class Connection:
    """Turns the bytes of one of the program's connections into the bytes of our replies."""

    def __init__(self, answer: Callable[[Request], Response]) -> None:
        self._answer = answer
        self._http = h11.Connection(h11.SERVER)
        self._head: h11.Request | None = None
        self._body = bytearray()
        self.finished = False
        self.delay = 0.0
        """The latest reply must be held back for this many seconds."""

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Take some bytes of a request, and yield the bytes of the reply once it is whole."""
        if self.finished or not data:
            return
        self._http.receive_data(data)
        try:
            while not self.finished and (event := self._http.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.Request):
                    self._head, self._body = event, bytearray()
                    if self._http.they_are_waiting_for_100_continue:
                        yield self._http.send(
                            h11.InformationalResponse(status_code=100, headers=[])
                        )
                elif isinstance(event, h11.Data):
                    self._body += event.data
                elif isinstance(event, h11.EndOfMessage):
                    yield from self._write(self._answer(self._request()))
        except h11.RemoteProtocolError as error:
            text = _(
                "That is not plain HTTP ({reason}). The mock's address starts with http://.",
                reason=error,
            )
            yield from self._write(ApiError(text).response())

    def _request(self) -> Request:
        assert self._head
        headers = {name: value.decode("latin-1") for name, value in self._head.headers}
        path, _mark, query = self._head.target.decode("latin-1").partition("?")
        return Request(
            self._head.method.decode(),
            unquote(path),
            headers.get(b"authorization", ""),
            bytes(self._body),
            query,
            headers.get(b"idempotency-key", ""),
        )

    def _write(self, response: Response) -> Iterator[bytes]:
        self.delay = response.delay
        head = h11.Response(
            status_code=response.status, headers=response.all_headers, reason=response.reason
        )
        yield self._http.send(head)
        if not (self._head and self._head.method == b"HEAD"):
            for piece in [response.body] if isinstance(response.body, bytes) else response.body:
                yield self._http.send(h11.Data(data=piece))
        if not response.cut:
            yield self._http.send(h11.EndOfMessage())
        if self._http.our_state is self._http.their_state is h11.DONE:
            self._http.start_next_cycle()
            self._head = None
        else:
            self.finished = True
