"""Writes and reads replies in the format of `/v1/responses`."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

from stoplab_ai.api import responses_request
from stoplab_ai.conversation import Finish, Reply, ToolCall
from stoplab_ai.exchange import EVENT_STREAM, Response, event
from stoplab_ai.journal import Journal, Stored
from stoplab_ai.tokens import Usage, pieces

_Object = dict[str, Any]
_REASONS: dict[Finish, str] = {"length": "max_output_tokens", "content_filter": "content_filter"}


class ResponsesModelRequest:
    def __init__(self, data: _Object, journal: Journal) -> None:
        self._data = data
        self._request, self.conversation = responses_request.read(data, journal)

    def write(self, reply: Reply, usage: Usage) -> tuple[Response, Stored | None]:
        reason = _REASONS.get(reply.finish)
        status = "incomplete" if reason else "completed"
        whole = {
            "id": f"resp_{secrets.token_hex(12)}",
            "object": "response",
            "created_at": int(time.time()),
            "status": status,
            "error": None,
            "incomplete_details": {"reason": reason} if reason else None,
            "output": _items(reply, status),
            "usage": {
                "input_tokens": usage.read,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": usage.written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.read + usage.written,
            },
            **self._echo(),
        }
        stored = self._stored(whole["id"], reply)
        if not self._request.stream:
            return Response.json(whole), stored
        events = (
            event({"type": kind, "sequence_number": number, **fields}, kind)
            for number, (kind, fields) in enumerate(_events(whole))
        )
        return Response(200, events, EVENT_STREAM), stored

    def _echo(self) -> _Object:
        """Return the request's settings, which a response repeats with their defaults filled in."""
        request, data = self._request, self._data
        unset = {"description": None, "parameters": None, "strict": False}
        return {
            "model": request.model,
            "instructions": request.instructions,
            "max_output_tokens": request.max_output_tokens,
            "metadata": request.metadata or {},
            "parallel_tool_calls": self.conversation.parallel,
            "previous_response_id": request.previous_response_id,
            "store": request.store is not False,
            "temperature": 1.0 if request.temperature is None else request.temperature,
            "top_p": 1.0 if request.top_p is None else request.top_p,
            "text": {"format": (data.get("text") or {}).get("format") or {"type": "text"}},
            "tool_choice": data.get("tool_choice") or "auto",
            "tools": [unset | t if t["type"] == "function" else t for t in data.get("tools") or ()],
        }

    def _stored(self, response: str, reply: Reply) -> Stored | None:
        # Instructions are not carried over to the next request.
        history = self.conversation.messages[bool(self._request.instructions) :]
        return None if self._request.store is False else Stored(response, (*history, reply.message))

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage, Stored | None]:
        whole = parts[-1].get("response", parts[-1])
        items, counts = whole["output"], whole.get("usage") or {}
        said = (part for item in items if item["type"] == "message" for part in item["content"])
        calls = tuple(
            ToolCall(item["call_id"], item["name"], item["arguments"])
            for item in items
            if item["type"] == "function_call"
        )
        reason = (whole.get("incomplete_details") or {}).get("reason")
        finishes = (finish for finish, its_reason in _REASONS.items() if its_reason == reason)
        finish = next(finishes, None) or ("tool_calls" if calls else "stop")
        reply = Reply("".join(part.get("text", "") for part in said), calls, finish)
        usage = Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0))
        return reply, usage, self._stored(whole["id"], reply)


def _items(reply: Reply, status: str) -> list[_Object]:
    items: list[_Object] = []
    if reply.text or not reply.calls:
        part = {"type": "output_text", "text": reply.text, "annotations": [], "logprobs": []}
        name = f"msg_{secrets.token_hex(12)}"
        items.append({"id": name, "type": "message", "role": "assistant", "content": [part]})
    for call in reply.calls:
        fields = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
        items.append({"id": f"fc_{secrets.token_hex(12)}", "type": "function_call", **fields})
    return [{**item, "status": status if item is items[-1] else "completed"} for item in items]


def _events(whole: _Object) -> Iterator[tuple[str, _Object]]:
    begun = whole | {"status": "in_progress", "incomplete_details": None}
    begun |= {"output": [], "usage": None}
    yield "response.created", {"response": begun}
    yield "response.in_progress", {"response": begun}
    for index, item in enumerate(whole["output"]):
        is_text = item["type"] == "message"
        empty: _Object = {"content": []} if is_text else {"arguments": ""}
        added = {**item, **empty, "status": "in_progress"}
        yield "response.output_item.added", {"output_index": index, "item": added}
        for kind, fields in _text_events(item) if is_text else _call_events(item):
            yield kind, {"item_id": item["id"], "output_index": index, **fields}
        yield "response.output_item.done", {"output_index": index, "item": item}
    yield f"response.{whole['status']}", {"response": whole}


def _text_events(item: _Object) -> Iterator[tuple[str, _Object]]:
    part, place = item["content"][0], {"content_index": 0}
    yield "response.content_part.added", {**place, "part": {**part, "text": ""}}
    for piece in pieces(part["text"]):
        yield "response.output_text.delta", {**place, "delta": piece, "logprobs": []}
    yield "response.output_text.done", {**place, "text": part["text"], "logprobs": []}
    yield "response.content_part.done", {**place, "part": part}


def _call_events(item: _Object) -> Iterator[tuple[str, _Object]]:
    for piece in pieces(item["arguments"]):
        yield "response.function_call_arguments.delta", {"delta": piece}
    done = {"name": item["name"], "arguments": item["arguments"]}
    yield "response.function_call_arguments.done", done
