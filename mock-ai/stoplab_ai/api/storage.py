"""Keeps one mock's responses and conversations, as JSON and within a fixed amount of memory."""

import json
import secrets
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import pydantic_core

from stoplab_ai.api.shapes import Object
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text

MAX_HISTORY_BYTES = 2 * 1024 * 1024
_RESPONSES_BYTES, _CONVERSATIONS_BYTES = 2 * 1024 * 1024, 1024 * 1024
_RECORD_BYTES = 200
NO_RESPONSE = _(
    "No stored response has that id. The mock keeps only recent ones, and none that was made "
    'with "store": false. Send the whole history in input.'
)
_NO_CONVERSATION = _(
    "No conversation has that id. The mock keeps only recent ones, until it is reset. "
    "Make one with POST /v1/conversations."
)


class Records:
    """The most recently used records that fit. The very last is kept whatever its size.

    A record has the `object` that the API shows, and its `items`.
    """

    def __init__(self, max_bytes: int, missing: Text) -> None:
        self._max_bytes, self._missing = max_bytes, missing
        self._lock = threading.RLock()
        self._records: OrderedDict[str, bytes] = OrderedDict()
        self._bytes = 0

    def get(self, name: str, param: str | None = None) -> Object:
        with self._lock:
            if name not in self._records:
                raise ApiError(self._missing, status=404, param=param, code="not_found")
            self._records.move_to_end(name)
            record: Object = json.loads(self._records[name])
        return record

    def put(self, record: Object) -> None:
        name, data = record["object"]["id"], pydantic_core.to_json(record)
        with self._lock:
            self._discard(name)
            self._records[name] = data
            self._bytes += _RECORD_BYTES + len(data)
            while self._bytes > self._max_bytes and len(self._records) > 1:
                self._discard(next(iter(self._records)))

    @contextmanager
    def changing(self, name: str) -> Iterator[Object]:
        with self._lock:
            record = self.get(name)
            yield record
            self.put(record)

    def delete(self, name: str) -> None:
        with self._lock:
            self.get(name)
            self._discard(name)

    def latest_first(self) -> Iterator[Object]:
        with self._lock:
            records = list(self._records.values())
        return map(json.loads, reversed(records))

    def _discard(self, name: str) -> None:
        if name in self._records:
            self._bytes -= _RECORD_BYTES + len(self._records.pop(name))


class Storage:
    def __init__(self) -> None:
        self.id = secrets.token_hex(12)
        self.responses = Records(_RESPONSES_BYTES, NO_RESPONSE)
        """Each holds all the items that led to it, so it outlives the responses before it."""
        self.conversations = Records(_CONVERSATIONS_BYTES, _NO_CONVERSATION)

    def find_items(self, ids: Collection[str]) -> dict[str, Object]:
        """Return those of the items that are stored, by their ids."""
        found: dict[str, Object] = {}
        for records in (self.responses, self.conversations):
            for record in records.latest_first():
                items = (*record["items"], *record["object"].get("output", ()))
                found |= {item["id"]: item for item in items if item["id"] in ids}
                if len(found) == len(ids):
                    return found
        return found


def size_of(items: list[Object]) -> int:
    return len(pydantic_core.to_json(items))
