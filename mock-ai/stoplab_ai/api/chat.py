"""Writes and reads replies in the format of `/v1/chat/completions`."""

import secrets
import time
from collections.abc import Iterator
from typing import Any

from stoplab_ai.api import chat_request
from stoplab_ai.conversation import CUT_OFF, Finish, Reply, ToolCall
from stoplab_ai.exchange import EVENT_STREAM, Response, event
from stoplab_ai.tokens import Usage, pieces


class ChatModelRequest:
    def __init__(self, data: dict[str, Any]) -> None:
        self._request, self.conversation = chat_request.read(data)

    def write(self, reply: Reply, usage: Usage) -> tuple[Response, None]:
        head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "object": "chat.completion.chunk" if self._request.stream else "chat.completion",
            "created": int(time.time()),
            "model": self.conversation.model,
        }
        indexes = range(self._request.n or 1)
        counts = {
            "prompt_tokens": usage.read,
            "completion_tokens": usage.written * len(indexes),
            "total_tokens": usage.read + usage.written * len(indexes),
        }
        if self._request.stream:
            return Response(200, self._stream(head, reply, indexes, counts), EVENT_STREAM), None
        message: dict[str, Any] = {"role": "assistant", "content": _content(reply), "refusal": None}
        if reply.calls:
            message["tool_calls"] = [_call(call, call.arguments) for call in reply.calls]
        choices = [
            {"index": index, "message": message, "logprobs": None, "finish_reason": reply.finish}
            for index in indexes
        ]
        return Response.json({**head, "choices": choices, "usage": counts}), None

    def _stream(
        self, head: dict[str, Any], reply: Reply, indexes: range, counts: dict[str, int]
    ) -> Iterator[bytes]:
        options = self._request.stream_options
        with_usage = options and options.include_usage
        head = {**head, "usage": None} if with_usage else head
        for index in indexes:
            for delta in (*_deltas(reply), {}):
                finish = None if delta else reply.finish
                choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": finish}
                yield event({**head, "choices": [choice]})
        if with_usage:
            yield event({**head, "choices": [], "usage": counts})
        yield b"data: [DONE]\n\n"

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage, None]:
        text, usage = "", Usage()
        finish: Finish = "stop"
        calls: dict[int, ToolCall] = {}
        for part in parts:
            if counts := part.get("usage"):
                usage = Usage(counts["prompt_tokens"], counts["completion_tokens"])
            for choice in (c for c in part.get("choices") or () if not c.get("index")):
                said = choice.get("message") or choice.get("delta") or {}
                text += said.get("content") or ""
                finish = choice.get("finish_reason") or finish
                for place, call in enumerate(said.get("tool_calls") or ()):
                    index, function = call.get("index", place), call.get("function") or {}
                    so_far = calls.get(index, ToolCall("", "", ""))
                    calls[index] = ToolCall(
                        call.get("id") or so_far.id,
                        function.get("name") or so_far.name,
                        so_far.arguments + (function.get("arguments") or ""),
                    )
        if finish not in CUT_OFF:
            finish = "tool_calls" if calls else "stop"
        return Reply(text, tuple(calls.values()), finish), usage, None


def _content(reply: Reply) -> str | None:
    return None if (reply.calls or reply.null_content) and not reply.text else reply.text


def _call(call: ToolCall, arguments: str) -> dict[str, Any]:
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _deltas(reply: Reply) -> Iterator[dict[str, Any]]:
    yield {"role": "assistant", "content": None if _content(reply) is None else "", "refusal": None}
    for piece in pieces(reply.text):
        yield {"content": piece}
    for index, call in enumerate(reply.calls):
        yield {"tool_calls": [{"index": index, **_call(call, "")}]}
        for piece in pieces(call.arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
