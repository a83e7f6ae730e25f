"""A scenario: data that says how the mock model behaves during one run."""

from typing import Literal

from pydantic import Field

from stoplab_ai.conversation import Conversation
from stoplab_ai.frozen import Frozen
from stoplab_ai.words import language_of, words


class When(Frozen):
    """What a conversation must be like for a rule to apply. Every given part must hold."""

    mentions: tuple[str, ...] = ()
    """The prompt has at least one of these words."""
    lacks: tuple[str, ...] = ()
    """The prompt has none of these words."""
    language: Literal["en", "es"] | None = None

    def holds(self, conversation: Conversation) -> bool:
        prompt = f" {' '.join(words(conversation.prompt))} "

        def has_any(phrases: tuple[str, ...]) -> bool:
            return any(f" {' '.join(words(phrase))} " in prompt for phrase in phrases)

        return (
            (not self.mentions or has_any(self.mentions))
            and not has_any(self.lacks)
            and (self.language is None or self.language == language_of(conversation.prompt))
        )


class Error(Frozen):
    """An HTTP error in place of a reply."""

    status: int = Field(ge=400, le=599)
    should_retry: bool | None = None


class Rule(Frozen):
    when: When = When()
    text: str = ""
    error: Error | None = None


class Scenario(Frozen):
    """The first rule that fits a request answers it. Where none fits, the unscripted model does.

    Rules look at the conversation and form no queue, because clients retry and send side requests.
    """

    rules: tuple[Rule, ...] = ()
