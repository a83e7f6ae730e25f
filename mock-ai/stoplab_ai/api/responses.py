"""Writes, reads and stores replies in the format of `/v1/responses`."""

import json
import secrets
import time
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from stoplab_ai.api import items
from stoplab_ai.api.item_shapes import ITEM
from stoplab_ai.api.logprobs import logprob_of
from stoplab_ai.api.response_events import stream_of, unfinished
from stoplab_ai.api.responses_request import ResponsesRequest
from stoplab_ai.api.shapes import Object, Shape
from stoplab_ai.api.storage import MAX_HISTORY_BYTES, Storage, size_of
from stoplab_ai.api.upstream_history import whole_history, without_nulls
from stoplab_ai.conversation import Finish, Reply
from stoplab_ai.exchange import EVENT_STREAM, ApiError, Response
from stoplab_ai.scenario import Rule
from stoplab_ai.tokens import Usage, pieces

_REASONS: dict[Finish, str] = {"length": "max_output_tokens", "content_filter": "content_filter"}
_DEFAULTS: Object = {
    "background": False,
    "metadata": {},
    "parallel_tool_calls": True,
    "store": True,
    "temperature": 1.0,
    "tool_choice": "auto",
    "top_logprobs": 0,
    "top_p": 1.0,
    "truncation": "disabled",
}
_REPEATED = """
    instructions max_output_tokens max_tool_calls model previous_response_id prompt_cache_key
    prompt_cache_retention reasoning safety_identifier user
"""
_OUTPUT = Shape([ITEM])
_LOCAL = ("previous_response_id", "conversation", "background", "background_options")


class ResponsesModelRequest:
    one_call = False

    def __init__(self, data: Object, storage: Storage) -> None:
        self._request, self._storage = ResponsesRequest(data, storage), storage
        self._settings, self.conversation = self._request.settings, self._request.conversation
        self.unsupported = self._request.find_unsupported()

    def write(self, reply: Reply, usage: Usage, rule: Rule) -> Response:
        reason, now = _REASONS.get(reply.finish), time.time()
        status = "incomplete" if reason else "completed"
        whole = {
            "id": f"resp_{secrets.token_hex(12)}",
            "object": "response",
            "created_at": int(now),
            "completed_at": None if reason else int(now + rule.delay),
            "status": status,
            "error": None,
            "incomplete_details": {"reason": reason} if reason else None,
            "output": self._output(reply, status),
            "usage": {
                "input_tokens": usage.read,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": usage.written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": usage.read + usage.written,
            },
            **self._echo(),
        }
        is_queued = self._settings.background and not self._settings.stream
        self._store(whole, now + rule.delay if is_queued else None)
        if not rule.cut:  # The client will send the same items again.
            self._add_to_conversation(whole)
        if is_queued:
            return Response.json(unfinished(whole, "queued"))
        if self._settings.stream:
            return Response(200, stream_of(whole), EVENT_STREAM, delay=rule.delay)
        return Response(200, json.dumps(whole).encode(), delay=rule.delay)

    def _echo(self) -> Object:
        """Return the request's settings, which a response repeats with their defaults filled in."""
        data, name = self._request.data, self._request.conversation_id
        unset = {"description": None, "parameters": None, "strict": False}
        text = data.get("text") or {}
        return {
            **{field: data.get(field) for field in _REPEATED.split()},
            **{f: usual if data.get(f) is None else data[f] for f, usual in _DEFAULTS.items()},
            "conversation": None if name is None else {"id": name},
            "service_tier": "default",
            "text": {**text, "format": text.get("format") or {"type": "text"}},
            "tools": [unset | t if t["type"] == "function" else t for t in data.get("tools") or ()],
        }

    def _output(self, reply: Reply, status: str) -> list[Object]:
        output: list[Object] = []
        if reply.text or not reply.calls:
            wanted = "message.output_text.logprobs" in (self._settings.include or ())
            top = self._settings.top_logprobs or 0
            logprobs = [logprob_of(token, top) for token in pieces(reply.text)] if wanted else []
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            content = [{**part, "logprobs": logprobs}]
            output.append({"type": "message", "role": "assistant", "content": content})
        for call in reply.calls:
            tool, namespace = self._request.tools.form_of(call.name)
            kind = "custom_tool_call" if tool == "custom" else "function_call"
            item = {"type": kind, "call_id": call.id, "name": call.name}
            item[items.ARGUMENTS[kind]] = call.arguments
            output.append(item | {"namespace": namespace} if namespace else item)
        return [
            {
                "id": items.new_id(item["type"]),
                **item,
                "status": status if item is output[-1] else "completed",
            }
            for item in output
        ]

    def _store(self, whole: Object, ready_at: float | None = None) -> None:
        """Store a response. One with `ready_at` is queued until it is fetched after that time."""
        if self._settings.store is not False or self._settings.background:
            record = {"object": whole, "items": self._request.history, "ready_at": ready_at}
            self._storage.responses.put(record | {"streamed": self._settings.stream})

    def _add_to_conversation(self, whole: Object) -> None:
        if (name := self._request.conversation_id) is None:
            return
        # The conversation may have been deleted while the model was writing.
        with suppress(ApiError), self._storage.conversations.changing(name) as record:
            new = [*self._request.new_items, *whole["output"]]
            history = items.joined(record["items"], new)
            while size_of(history) > MAX_HISTORY_BYTES:
                if (rest := items.later_half(history)) is history:
                    break
                history = rest
            record["items"] = history

    def for_upstream(self, data: Object) -> Object:
        """Send the whole history, since few servers store one, and ask for the reply at once."""
        passed = {name: data[name] for name in data if name not in _LOCAL}
        history = whole_history(self._request, items.as_list(data.get("input")), self._storage)
        return without_nulls(passed | {"input": history or None})

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage]:
        whole = parts[-1].get("response", parts[-1])
        output, counts = whole["output"], whole.get("usage") or {}
        said = (part for item in output if item["type"] == "message" for part in item["content"])
        calls = tuple(items.call_of(item) for item in output if item["type"] in items.ARGUMENTS)
        reason = (whole.get("incomplete_details") or {}).get("reason")
        finishes = (finish for finish, its_reason in _REASONS.items() if its_reason == reason)
        finish = next(finishes, None) or ("tool_calls" if calls else "stop")
        reply = Reply("".join(part.get("text", "") for part in said), calls, finish)
        try:
            output = items.joined([], _OUTPUT.validate(output))
        except ValidationError:
            output = self._output(reply, "completed")
        if whole.get("status") in ("completed", "incomplete", None):  # Its stream may be cut.
            echo = self._echo()
            own = {name: echo[name] for name in ("conversation", "previous_response_id", "store")}
            whole = echo | whole | own | {"output": output, "background": False}
            self._store(whole)
            self._add_to_conversation(whole)
        return reply, Usage(counts.get("input_tokens", 0), counts.get("output_tokens", 0))
