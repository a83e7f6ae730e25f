"""Counts the mock's tokens, which have four characters each, and cuts a reply at its limits."""

from dataclasses import dataclass, replace
from math import ceil

from stoplab_ai.conversation import Conversation, Reply

CHARACTERS_PER_TOKEN = 4
MAX_CONTEXT = 256_000
_MESSAGE_TOKENS = 3
_ATTACHMENT_TOKENS = 800
_MAX_PIECES = 200


@dataclass(frozen=True)
class Usage:
    read: int = 0
    written: int = 0

    @property
    def total(self) -> int:
        return self.read + self.written

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.read + other.read, self.written + other.written)


def tokens_in(conversation: Conversation) -> int:
    messages = sum(_MESSAGE_TOKENS + tokens_for(m.length) for m in conversation.messages)
    offered = conversation.tools + conversation.custom_tools
    tools = sum(tokens_for(tool.length) for tool in offered)
    return messages + tools + conversation.attachments * _ATTACHMENT_TOKENS


def tokens_of(reply: Reply) -> int:
    return tokens_for(reply.length)


def cut_short(reply: Reply, conversation: Conversation) -> Reply:
    """Cut the reply at its first stop sequence and at the token limit."""
    if stops := [at for stop in conversation.stop if stop and (at := reply.text.find(stop)) >= 0]:
        reply = Reply(reply.text[: min(stops)])
    if conversation.max_tokens is None or tokens_of(reply) <= conversation.max_tokens:
        return reply
    room = conversation.max_tokens * CHARACTERS_PER_TOKEN
    text, calls = reply.text[:room], []
    room -= len(text)
    for call in reply.calls:
        if room >= len(call.name):
            calls.append(replace(call, arguments=call.arguments[: room - len(call.name)]))
        room -= len(call.name) + len(call.arguments)
    return Reply(text, tuple(calls), "length")


def pieces(text: str) -> list[str]:
    """Split a text for streaming: into tokens, or into larger pieces if it is very long."""
    size = max(CHARACTERS_PER_TOKEN, ceil(len(text) / _MAX_PIECES))
    return [text[start : start + size] for start in range(0, len(text), size)]


def tokens_for(characters: int) -> int:
    return ceil(characters / CHARACTERS_PER_TOKEN)
