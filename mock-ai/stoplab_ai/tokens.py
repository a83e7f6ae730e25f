"""The mock's tokens, of four characters each: counting them, and cutting a reply short."""

import json
from dataclasses import dataclass, replace
from math import ceil

from stoplab_ai.conversation import Conversation, Reply

CHARACTERS = 4
MAX_CONTEXT = 256_000
_PER_MESSAGE = 3
_MAX_PIECES = 200


@dataclass(frozen=True)
class Usage:
    read: int = 0
    written: int = 0


def tokens_in(conversation: Conversation) -> int:
    messages = sum(_PER_MESSAGE + _count(message.length) for message in conversation.messages)
    tools = (t.name + t.description + json.dumps(t.parameters) for t in conversation.tools)
    return messages + sum(_count(len(tool)) for tool in tools)


def tokens_of(reply: Reply) -> int:
    return _count(reply.message.length)


def cut_short(reply: Reply, conversation: Conversation) -> Reply:
    """The reply as far as its first stop sequence, and as far as the token limit."""
    if stops := [at for stop in conversation.stop if stop and (at := reply.text.find(stop)) >= 0]:
        reply = Reply(reply.text[: min(stops)])
    if conversation.max_tokens is None or tokens_of(reply) <= conversation.max_tokens:
        return reply
    room = conversation.max_tokens * CHARACTERS
    text, calls = reply.text[:room], []
    room -= len(text)
    for call in reply.calls:
        if room >= len(call.name):
            calls.append(replace(call, arguments=call.arguments[: room - len(call.name)]))
        room -= len(call.name) + len(call.arguments)
    return Reply(text, tuple(calls), "length")


def pieces(text: str) -> list[str]:
    """A text as it is streamed: token by token, unless it is very long."""
    size = max(CHARACTERS, ceil(len(text) / _MAX_PIECES))
    return [text[start : start + size] for start in range(0, len(text), size)]


def _count(characters: int) -> int:
    return ceil(characters / CHARACTERS)
