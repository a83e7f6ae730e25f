"""A conversation and a reply, free of any endpoint's spelling."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Message:
    role: str
    text: str


@dataclass(frozen=True)
class Conversation:
    model: str
    messages: tuple[Message, ...]
    stream: bool = False

    @property
    def prompt(self) -> str:
        """All that the program itself wrote: its instructions and its questions."""
        return "\n".join(m.text for m in self.messages if m.role in ("system", "user"))

    @property
    def question(self) -> str:
        """The latest thing that the user said."""
        return next((m.text for m in reversed(self.messages) if m.role == "user"), self.prompt)


@dataclass(frozen=True)
class Reply:
    text: str
