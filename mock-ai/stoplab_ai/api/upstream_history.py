"""Writes out a response's history for a real model's server, which may remember nothing.

Ollama ignores `previous_response_id` and `conversation`, and llama.cpp refuses the first.
"""

from collections.abc import Sequence

from stoplab_ai.api import items
from stoplab_ai.api.fields import type_of
from stoplab_ai.api.responses_request import ResponsesRequest
from stoplab_ai.api.shapes import Object
from stoplab_ai.api.storage import Records, Storage
from stoplab_ai.messages import _

_NO_ATTACHMENT = _(
    "The history has a picture, a sound or a file that the mock has not kept. Send the whole "
    "history in input."
)
_ATTACHMENTS = Records(32 * 1024 * 1024, _NO_ATTACHMENT)
"""A mock's storage drops large attachments. The latest items with one are here, for all mocks."""


def whole_history(
    request: ResponsesRequest, given: Sequence[Object], storage: Storage
) -> list[Object]:
    """Return the items in full. `given` is the request's input, with its attachments."""
    own = {
        stored["id"]: sent | {"type": stored["type"]}
        for stored, sent in zip(request.new_items, given, strict=True)
        if type_of(sent) != "item_reference"
    }
    history = []
    for stored in request.history:
        item, key = own.get(stored["id"], stored), f"{storage.id} {stored['id']}"
        if items.lacks_an_attachment(stored) and stored["id"] in own:
            _ATTACHMENTS.put({"object": {"id": key}, "items": [item]})
        elif items.lacks_an_attachment(stored):
            (item,) = _ATTACHMENTS.get(key, "input")["items"]
        # Another server would look for an id that the mock has made up.
        history.append(without_nulls(item | {"id": None} if items.has_our_id(item) else item))
    return history


def without_nulls(fields: Object) -> Object:
    """OpenAI takes a null for a missing field, but llama.cpp refuses some."""
    return {name: value for name, value in fields.items() if value is not None}
