"""Writes and reads replies in the format of `/v1/chat/completions`."""

import json
import secrets
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from stoplab_ai.api import chat_request
from stoplab_ai.api.logprobs import logprob_of
from stoplab_ai.api.shapes import Object
from stoplab_ai.conversation import CUT_OFF, Finish, Reply, ToolCall
from stoplab_ai.exchange import EVENT_STREAM, Response, event
from stoplab_ai.scenario import Rule
from stoplab_ai.tokens import Usage, pieces


class ChatModelRequest:
    def __init__(self, data: Object) -> None:
        self._request, self.conversation = chat_request.read(data)
        self._has_tier = bool(data.get("service_tier"))
        self.one_call = bool(self._request.functions)
        self.unsupported = chat_request.find_unsupported(self._request, data)

    def write(self, reply: Reply, usage: Usage, rule: Rule) -> Response:
        head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "object": "chat.completion.chunk" if self._request.stream else "chat.completion",
            "created": int(time.time()),
            "model": self.conversation.model,
        }
        if self._has_tier:
            head["service_tier"] = "default"
        indexes = range(self._request.n or 1)
        counts = {
            "prompt_tokens": usage.read,
            "completion_tokens": usage.written * len(indexes),
            "total_tokens": usage.read + usage.written * len(indexes),
        }
        if self._request.stream:
            events = self._stream(head, reply, indexes, counts)
            return Response(200, events, EVENT_STREAM, delay=rule.delay)
        message: Object = {"role": "assistant", "content": _content(reply), "refusal": None}
        if reply.calls and self.one_call:
            message["function_call"] = self._call(reply.calls[0])["function"]
        elif reply.calls:
            message["tool_calls"] = [self._call(call) for call in reply.calls]
        choice = {
            "message": message,
            "logprobs": self._logprobs(pieces(reply.text)) if self._request.logprobs else None,
            "finish_reason": self._finish(reply),
        }
        choices = [{"index": index, **choice} for index in indexes]
        body = json.dumps({**head, "choices": choices, "usage": counts}).encode()
        return Response(200, body, delay=rule.delay)

    def _stream(
        self, head: Object, reply: Reply, indexes: range, counts: dict[str, int]
    ) -> Iterator[bytes]:
        with_usage = (self._request.stream_options or {}).get("include_usage")
        head = {**head, "usage": None} if with_usage else head
        for index in indexes:
            for delta in (*self._deltas(reply), {}):
                piece = self._request.logprobs and delta.get("content")
                choice = {
                    "index": index,
                    "delta": delta,
                    "logprobs": self._logprobs([piece]) if piece else None,
                    "finish_reason": None if delta else self._finish(reply),
                }
                yield event({**head, "choices": [choice]})
        if with_usage:
            yield event({**head, "choices": [], "usage": counts})
        yield b"data: [DONE]\n\n"

    def _deltas(self, reply: Reply) -> Iterator[Object]:
        start = None if _content(reply) is None else ""
        yield {"role": "assistant", "content": start, "refusal": None}
        for piece in pieces(reply.text):
            yield {"content": piece}
        for index, call in enumerate(reply.calls):
            kind, field = self._form_of(call)
            rest = ({kind: {field: piece}} for piece in pieces(call.arguments))
            for part in (self._call(replace(call, arguments="")), *rest):
                if self.one_call:
                    yield {"function_call": part["function"]}
                else:
                    yield {"tool_calls": [{"index": index, **part}]}

    def _call(self, call: ToolCall) -> Object:
        kind, field = self._form_of(call)
        return {"id": call.id, "type": kind, kind: {"name": call.name, field: call.arguments}}

    def _form_of(self, call: ToolCall) -> tuple[str, str]:
        """Return a call's type, and the name of the field for its arguments."""
        for tool in self.conversation.custom_tools:
            if tool.name == call.name:
                return "custom", "input"
        return "function", "arguments"

    def _finish(self, reply: Reply) -> str:
        return "function_call" if self.one_call and reply.finish == "tool_calls" else reply.finish

    def _logprobs(self, tokens: list[str]) -> Object:
        content = [logprob_of(token, self._request.top_logprobs or 0) for token in tokens]
        return {"content": content or None, "refusal": None}

    def for_upstream(self, data: Object) -> Object:
        return data

    def parse_upstream(self, parts: list[Any]) -> tuple[Reply, Usage]:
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
                old = [{"function": said["function_call"]}] if said.get("function_call") else ()
                for place, call in enumerate(said.get("tool_calls") or old):
                    index = call.get("index", place)
                    function = call.get("function") or call.get("custom") or {}
                    so_far = calls.get(index, ToolCall("", "", ""))
                    calls[index] = ToolCall(
                        call.get("id") or so_far.id,
                        function.get("name") or so_far.name,
                        so_far.arguments
                        + (function.get("arguments") or function.get("input") or ""),
                    )
        if finish not in CUT_OFF:
            finish = "tool_calls" if calls else "stop"
        return Reply(text, tuple(calls.values()), finish), usage


def _content(reply: Reply) -> str | None:
    return None if (reply.calls or reply.null_content) and not reply.text else reply.text
