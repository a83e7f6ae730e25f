"""Serves `/v1/conversations`. A conversation is a stored list of items that responses add to."""

import secrets
import time
from typing import Annotated

from pydantic import Field

from stoplab_ai.api import fields, items
from stoplab_ai.api.item_lists import index_of, list_of, page_of, shown
from stoplab_ai.api.item_shapes import ITEM
from stoplab_ai.api.model_request import too_long
from stoplab_ai.api.option_shapes import Metadata
from stoplab_ai.api.shapes import Object, Shape, names_in
from stoplab_ai.api.storage import MAX_HISTORY_BYTES, Storage, size_of
from stoplab_ai.exchange import Request, Response
from stoplab_ai.tokens import tokens_for

_Items = Annotated[list[Annotated[Object, Shape(ITEM)]], Field(max_length=20)]
_FIELDS: Object = {"items?": _Items, "metadata?": Metadata, "safety_identifier?": str}
_NEW, _MORE = Shape(_FIELDS), Shape({"items": _Items})
_CHANGE = Shape({"metadata": Metadata | None})


def create(request: Request, storage: Storage) -> Response:
    data, name = _read(request, _NEW), f"conv_{secrets.token_hex(12)}"
    conversation = {
        "id": name,
        "object": "conversation",
        "created_at": int(time.time()),
        "metadata": data.get("metadata") or {},
    }
    first = _extended([], items.read(data.get("items") or [], "items", storage))
    storage.conversations.put({"object": conversation, "items": first})
    return Response.json(conversation)


def retrieve(request: Request, storage: Storage, name: str) -> Response:
    return Response.json(storage.conversations.get(name)["object"])


def update(request: Request, storage: Storage, name: str) -> Response:
    data = _read(request, _CHANGE)
    with storage.conversations.changing(name) as record:
        record["object"]["metadata"] = data["metadata"] or {}
    return Response.json(record["object"])


def delete(request: Request, storage: Storage, name: str) -> Response:
    storage.conversations.delete(name)
    return Response.json({"id": name, "object": "conversation.deleted", "deleted": True})


def list_items(request: Request, storage: Storage, name: str) -> Response:
    return Response.json(page_of(storage.conversations.get(name)["items"], request))


def add_items(request: Request, storage: Storage, name: str) -> Response:
    new = items.read(_read(request, _MORE)["items"], "items", storage)
    with storage.conversations.changing(name) as record:
        before = len(record["items"])
        record["items"] = _extended(record["items"], new)
    return Response.json(list_of(record["items"][before:]))


def retrieve_item(request: Request, storage: Storage, name: str, item: str) -> Response:
    stored = storage.conversations.get(name)["items"]
    return Response.json(shown(stored[index_of(item, stored)]))


def delete_item(request: Request, storage: Storage, name: str, item: str) -> Response:
    with storage.conversations.changing(name) as record:
        del record["items"][index_of(item, record["items"])]
    return Response.json(record["object"])


def _read(request: Request, shape: Shape) -> Object:
    data = fields.parse_json(request.body or b"{}")
    fields.refuse_misnamed(names_in(_FIELDS), data, {"input": "items", "messages": "items"})
    items.refuse_chat_calls(data.get("items"), "items")
    valid: Object = fields.validated(shape.validate, data, items.ADVICE)
    return valid


def _extended(earlier: list[Object], new: list[Object]) -> list[Object]:
    history = items.joined(earlier, new)
    if (size := size_of(history)) > MAX_HISTORY_BYTES:
        raise too_long(tokens_for(size), "items")
    return history
