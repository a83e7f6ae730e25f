"""A conversation and a reply, in one form for both endpoints."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from stoplab_ai.text import Language
from stoplab_ai.words import language_of, words

Role = Literal["system", "user", "assistant", "tool"]
Finish = Literal["stop", "tool_calls", "length", "content_filter"]
CUT_OFF: tuple[Finish, ...] = ("length", "content_filter")
Choice = Literal["auto", "none", "required"]
Schema = dict[str, Any]
Arguments = dict[str, Any] | str


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """The arguments are JSON text, which a model may get wrong."""


def _length(text: str, calls: Sequence[ToolCall]) -> int:
    return len(text) + (sum(len(call.name) + len(call.arguments) for call in calls) if calls else 0)


@dataclass(frozen=True)
class Message:
    role: Role
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """In a tool's message, this is the id of the call that it answers, if it answers one."""

    @property
    def length(self) -> int:
        return _length(self.text, self.calls)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Schema = field(default_factory=dict)

    @property
    def length(self) -> int:
        return len(self.name) + len(self.description) + len(json.dumps(self.parameters))


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    finish: Finish = "stop"
    null_content: bool = False
    """With no text, the content is null even though there are no calls."""

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, self.calls)

    @property
    def length(self) -> int:
        return _length(self.text, self.calls)


@dataclass(frozen=True)
class Conversation:
    model: str = ""
    messages: tuple[Message, ...] = ()
    tools: tuple[Tool, ...] = ()
    tool_choice: Choice = "auto"
    allowed: tuple[str, ...] | None = None
    """If `tool_choice` names tools, only these may be called."""
    parallel: bool = True
    output: Schema | None = None
    """The reply's text must follow this schema. In JSON mode the schema is empty."""
    stop: tuple[str, ...] = ()
    max_tokens: int | None = None
    custom_tools: tuple[Tool, ...] = ()
    """These take free text, which a call holds as its arguments."""
    attachments: int = 0
    """The messages came with this many pictures, sounds and files."""

    @cached_property
    def prompt(self) -> str:
        """Return all that the program itself wrote: its instructions and its questions."""
        return "\n".join(m.text for m in self.messages if m.role in ("system", "user"))

    @cached_property
    def prompt_words(self) -> list[str]:
        return words(self.prompt)

    @cached_property
    def language(self) -> Language:
        return language_of(self.prompt)

    @cached_property
    def turn(self) -> int:
        """Return the number of the reply that is being asked for. The first is 1."""
        return 1 + sum(message.role == "assistant" for message in self.messages)

    @cached_property
    def news(self) -> tuple[Message, ...]:
        """Return the messages that were added since the model last spoke."""
        spoke = (n for n, message in enumerate(self.messages, 1) if message.role == "assistant")
        return self.messages[max(spoke, default=0) :]

    def reply_with(self, calls: Sequence[tuple[str, Arguments]], text: str = "") -> Reply:
        """Make a reply from each call's name and arguments. The same request gets the same ids."""
        made = []
        for index, (name, arguments) in enumerate(calls):
            if not isinstance(arguments, str):
                arguments = json.dumps(arguments, ensure_ascii=False)
            digest = hashlib.sha256(f"{len(self.messages)} {index} {name} {arguments}".encode())
            made.append(ToolCall(f"call_{digest.hexdigest()[:24]}", name, arguments))
        return Reply(text, tuple(made), "tool_calls" if made else "stop")
