"""Turns a finished response into the events that stream it."""

from collections.abc import Iterator

from stoplab_ai.api.items import ARGUMENTS
from stoplab_ai.api.shapes import Object
from stoplab_ai.exchange import event
from stoplab_ai.tokens import pieces

_Events = Iterator[tuple[str, Object]]


def unfinished(whole: Object, status: str) -> Object:
    """Return a response as it is before it has any output."""
    nothing = dict.fromkeys(("completed_at", "incomplete_details", "usage"))
    return {**whole, **nothing, "status": status, "output": []}


def stream_of(whole: Object, starting_after: int = -1) -> Iterator[bytes]:
    for number, (kind, fields) in enumerate(_events(whole)):
        if number > starting_after:
            yield event({"type": kind, "sequence_number": number, **fields}, kind)


def _events(whole: Object) -> _Events:
    first = unfinished(whole, "queued" if whole.get("background") else "in_progress")
    yield "response.created", {"response": first}
    if whole.get("background"):
        yield "response.queued", {"response": first}
    yield "response.in_progress", {"response": unfinished(whole, "in_progress")}
    for index, item in enumerate(whole["output"]):
        is_text = item["type"] == "message"
        empty: Object = {"content": []} if is_text else {ARGUMENTS[item["type"]]: ""}
        added = {**item, **empty, "status": "in_progress"}
        yield "response.output_item.added", {"output_index": index, "item": added}
        for kind, fields in _text_events(item) if is_text else _call_events(item):
            yield kind, {"item_id": item["id"], "output_index": index, **fields}
        yield "response.output_item.done", {"output_index": index, "item": item}
    yield f"response.{whole['status']}", {"response": whole}


def _text_events(item: Object) -> _Events:
    part, place = item["content"][0], {"content_index": 0}
    text, logprobs = part["text"], part["logprobs"]
    yield "response.content_part.added", {**place, "part": {**part, "text": "", "logprobs": []}}
    for index, piece in enumerate(pieces(text)):
        delta = {"delta": piece, "logprobs": logprobs[index : index + 1]}
        yield "response.output_text.delta", {**place, **delta}
    yield "response.output_text.done", {**place, "text": text, "logprobs": logprobs}
    yield "response.content_part.done", {**place, "part": part}


def _call_events(item: Object) -> _Events:
    field = ARGUMENTS[item["type"]]
    kind = f"response.{item['type']}_{field}"
    for piece in pieces(item[field]):
        yield f"{kind}.delta", {"delta": piece}
    yield f"{kind}.done", {"name": item["name"], field: item[field]}
