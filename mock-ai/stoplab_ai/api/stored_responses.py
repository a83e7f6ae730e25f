"""Serves the paths under `/v1/responses`: stored responses, and the count of an input's tokens."""

import time
from contextlib import suppress

from pydantic import Field

from stoplab_ai.api import fields
from stoplab_ai.api.item_lists import Query, page_of
from stoplab_ai.api.response_events import stream_of, unfinished
from stoplab_ai.api.responses_request import ResponsesRequest
from stoplab_ai.api.storage import Storage
from stoplab_ai.exchange import EVENT_STREAM, ApiError, Request, Response
from stoplab_ai.messages import _
from stoplab_ai.tokens import tokens_in


class _Retrieval(Query):
    stream: bool = False
    starting_after: int = Field(-1, ge=0)


def retrieve(request: Request, storage: Storage, name: str) -> Response:
    asked = _Retrieval.of(request)
    with storage.responses.changing(name) as record:
        whole = record["object"]
        if asked.stream and not (whole["background"] and record["streamed"]):
            text = _(
                'Only a response that was made with "background": true and "stream": true can be '
                "streamed again. Leave out stream."
            )
            raise ApiError(text, param="stream", code="invalid_value")
        if (record["ready_at"] or 0) > time.time():
            return Response.json(unfinished(whole, "in_progress"))
        record["ready_at"] = None
    if asked.stream:
        return Response(200, stream_of(whole, asked.starting_after), EVENT_STREAM)
    return Response.json(whole)


def cancel(request: Request, storage: Storage, name: str) -> Response:
    with storage.responses.changing(name) as record:
        whole = record["object"]
        if record["ready_at"] is None and whole.get("status") != "cancelled":
            text = _(
                'That response has finished. Only one that was made with "background": true can '
                "be cancelled, and only until it finishes."
            )
            raise ApiError(text, code="invalid_value")
        record |= {"object": unfinished(whole, "cancelled"), "ready_at": None}
    if conversation := whole.get("conversation"):
        unsaid = {item["id"] for item in whole["output"]}
        with suppress(ApiError), storage.conversations.changing(conversation["id"]) as talk:
            talk["items"] = [item for item in talk["items"] if item["id"] not in unsaid]
    return Response.json(record["object"])


def delete(request: Request, storage: Storage, name: str) -> Response:
    storage.responses.delete(name)
    return Response.json({"id": name, "object": "response.deleted", "deleted": True})


def list_input(request: Request, storage: Storage, name: str) -> Response:
    return Response.json(page_of(storage.responses.get(name)["items"], request))


def count_tokens(request: Request, storage: Storage) -> Response:
    data = fields.parse_json(request.body)
    optional = {"model": "lab", "input": [] if _continues(data) else ""}
    data |= {name: usual for name, usual in optional.items() if data.get(name) is None}
    count = tokens_in(ResponsesRequest(data, storage).conversation)
    return Response.json({"object": "response.input_tokens", "input_tokens": count})


def _continues(data: dict[str, object]) -> bool:
    return bool(data.get("conversation") or data.get("previous_response_id"))
