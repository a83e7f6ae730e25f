"""`/v1/chat/completions`: reads its requests and writes its replies."""

import json
import time
import uuid
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from stoplab_ai.conversation import Conversation, Message, Reply
from stoplab_ai.exchange import ApiError, Response


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None


class _Request(BaseModel):
    model: str
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = None


def read(body: bytes) -> Conversation:
    try:
        request = _Request.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        param = ".".join(map(str, first["loc"])) or None
        raise ApiError(f"{param or 'The body'}: {first['msg']}.", param=param) from error
    messages = tuple(
        Message(
            "system" if m.role == "developer" else m.role,
            "\n".join(p.text for p in m.content)
            if isinstance(m.content, list)
            else m.content or "",
        )
        for m in request.messages
    )
    return Conversation(request.model, messages, bool(request.stream))


def write(conversation: Conversation, reply: Reply) -> Response:
    head = {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "created": int(time.time()),
        "model": conversation.model,
    }
    if conversation.stream:
        return Response(200, _stream(head, reply), "text/event-stream")
    message = {"role": "assistant", "content": reply.text, "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    read_tokens = sum(len(m.text.split()) for m in conversation.messages)
    written_tokens = len(reply.text.split())
    usage = {
        "prompt_tokens": read_tokens,
        "completion_tokens": written_tokens,
        "total_tokens": read_tokens + written_tokens,
    }
    body = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return Response(200, json.dumps(body).encode())


def _stream(head: dict[str, Any], reply: Reply) -> Iterator[bytes]:
    for delta, finish in (({"role": "assistant", "content": reply.text}, None), ({}, "stop")):
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        chunk = {**head, "object": "chat.completion.chunk", "choices": [choice]}
        yield f"data: {json.dumps(chunk)}\n\n".encode()
    yield b"data: [DONE]\n\n"
