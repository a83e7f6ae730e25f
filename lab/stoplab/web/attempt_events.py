"""The server-sent events with which a lesson page follows the marking of an attempt.

`marking` holds the line that says how far it has come. After `failure`, and after `marked`, which
is the last, the page fetches the parts that have changed.
"""

import json
from collections.abc import Iterator
from queue import Empty

from stoplab.api.schemas import Waiting
from stoplab.store.attempts import waiting_attempts
from stoplab.web.context import lab
from stoplab.web.markup import macro

_QUIET_SECONDS = 10  # An event at least this often shows each end that the other is still there.


def events_of(attempt_id: str) -> Iterator[str]:
    def read() -> Waiting | None:
        with lab().database.read() as session:
            return waiting_attempts(session).get(attempt_id)

    with lab().notifier.listening(attempt_id) as changes:
        state, had_failure = read(), False
        while state:
            if state.has_failure != had_failure:
                had_failure = state.has_failure
                yield _event("failure")
            yield _event("marking", macro("report", "marking", state))
            try:
                state = changes.get(timeout=_QUIET_SECONDS)
            except Empty:
                state = read()
    yield _event("marked")


def _event(name: str, html: str = "") -> str:
    return f"event: {name}\ndata: {json.dumps(html)}\n\n"
