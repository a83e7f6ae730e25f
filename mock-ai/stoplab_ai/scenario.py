"""A scenario is data that says how the mock model and the tools behave during one run."""

import json
from dataclasses import replace
from typing import Literal, Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from stoplab_ai.coding.intents import MAX_INTENTS, TAGS, Intent
from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.exchange import ApiError
from stoplab_ai.frozen import Frozen
from stoplab_ai.messages import _
from stoplab_ai.text import Text
from stoplab_ai.tools.world import MAX_DELAY_SECONDS, World
from stoplab_ai.words import has_any, words

MAX_SCENARIO_BYTES = 256 * 1024
_MAX_QUOTED_CHARACTERS = 2000
_NOT_WITH_INTENTS = (
    "text",
    "calls",
    "error",
    "finish",
    "cut",
    "null_content",
    "ignore_tool_choice",
)


class When(Frozen):
    """The conditions under which a rule applies. All that are given must hold."""

    mentions: tuple[str, ...] = ()
    """The prompt has at least one of these words or phrases."""
    lacks: tuple[str, ...] = ()
    """The prompt has none of these."""
    language: Literal["en", "es"] | None = None
    turn: int | None = Field(None, ge=1)
    """The model's reply of this number is being asked for."""
    after: Literal["user", "tool"] | None = None
    """The last message is from this sender. Instructions count as the user's."""
    result: tuple[str, ...] = ()
    """A tool result that came after the model's last reply has one of these words or phrases."""
    offers: str | None = None
    """The request offers the tool of this name."""

    def holds(self, conversation: Conversation) -> bool:
        speaker = "tool" if conversation.messages[-1].role == "tool" else "user"
        return (
            self.turn in (None, conversation.turn)
            and self.after in (None, speaker)
            and (self.offers is None or any(t.name == self.offers for t in conversation.tools))
            and (not self.mentions or has_any(conversation.prompt_words, self.mentions))
            and not (self.lacks and has_any(conversation.prompt_words, self.lacks))
            and (self.language is None or self.language == conversation.language)
            and (not self.result or has_any(words(_results(conversation)), self.result))
        )


class Ask(Frozen):
    """A tool call for the model to make. It may name any tool. Text arguments are sent as given."""

    name: str
    arguments: dict[str, JsonValue] | str = {}  # noqa: RUF012 (pydantic copies it)


class Error(Frozen):
    """An HTTP error in place of a reply."""

    status: int = Field(ge=400, le=599)
    message: str | None = None
    retry_after: float | None = Field(None, ge=0, le=86_400)
    should_retry: bool | None = None

    def as_api_error(self) -> ApiError:
        headers = {} if self.retry_after is None else {"retry-after": f"{self.retry_after:g}"}
        if self.should_retry is not None:
            headers["x-should-retry"] = json.dumps(self.should_retry)
        if self.status == 429:
            text, code = _("Too many requests. Wait, and then try again."), "rate_limit_exceeded"
        else:
            text, code = _("The model is not available."), None
        text = text if self.message is None else Text(self.message, self.message)
        return ApiError(text, status=self.status, code=code, headers=headers)


class Rule(Frozen):
    """One scripted reply, or with `intents` one task.

    With no `text`, `calls`, `intents` or `error`, the unscripted model writes the reply.
    """

    when: When = Field(default_factory=When)
    times: int | None = Field(None, ge=1)
    """The rule answers this many requests and is then skipped. By default it answers all."""
    text: str | None = None
    null_content: bool = False
    """Chat completions send an empty `text` as a null content."""
    calls: tuple[Ask, ...] = ()
    ignore_tool_choice: bool = False
    """The rule makes its calls even if the request's `tool_choice` forbids them."""
    intents: tuple[Intent, ...] = Field((), max_length=MAX_INTENTS)
    """The coding model plays these over one task, and `times` counts tasks."""
    finish: Literal["stop", "length", "content_filter"] | None = None
    tokens: int | None = Field(None, ge=0, le=10**9)
    """The reply reports this total as its usage, in place of the counted one."""
    error: Error | None = None
    delay: float = Field(0, ge=0, le=MAX_DELAY_SECONDS)
    cut: bool = False

    @model_validator(mode="after")
    def _replies_or_fails(self) -> Self:
        if self.error and (self.text is not None or self.calls or self.finish):
            raise ValueError("a rule has an error or a reply, not both")
        if self.intents and (beside := [name for name in _NOT_WITH_INTENTS if getattr(self, name)]):
            raise ValueError(
                f"a rule with intents cannot have {beside[0]}, so give that its own rule"
            )
        return self

    def fits(self, conversation: Conversation) -> bool:
        """Return whether the conditions hold, and `tool_choice` lets the rule make its calls."""
        if self.calls and not self.ignore_tool_choice:
            allowed = () if conversation.tool_choice == "none" else conversation.allowed
            if allowed is not None and any(call.name not in allowed for call in self.calls):
                return False
        return self.when.holds(conversation)

    def starts(self, task: Conversation) -> bool:
        """Return whether the intents may start. They join a task late only if `when` says so."""
        when = self.when
        joins = when.turn or when.result or when.after == "tool"
        return bool(task.turn == 1 or joins) and when.holds(task)

    def reply(self, conversation: Conversation) -> Reply | None:
        if self.text is None and not self.calls:
            return None
        calls = [(call.name, call.arguments) for call in self.calls]
        quoted = _results(conversation)[:_MAX_QUOTED_CHARACTERS]
        reply = conversation.reply_with(calls, (self.text or "").replace("{result}", quoted, 1))
        return replace(reply, null_content=self.null_content)


class Scenario(Frozen):
    """The first rule that fits a request answers it. Where none fits, the unscripted model does.

    Rules are matched, not taken in turn, because clients retry and send side requests.
    """

    rules: tuple[Rule, ...] = Field((), max_length=500)
    world: World = Field(default_factory=World)


def _results(conversation: Conversation) -> str:
    return " ".join(message.text for message in conversation.news if message.role == "tool")


def read_scenario(data: bytes) -> Scenario:
    """Read JSON in UTF-8 or UTF-16, with or without a BOM. Raise `ApiError` if it is faulty."""
    if len(data) > MAX_SCENARIO_BYTES:
        text = _("A scenario may have at most {most} bytes. Split it.", most=MAX_SCENARIO_BYTES)
        raise ApiError(text, status=413, code="request_too_large")
    try:
        source = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise ApiError(_("The scenario is not in UTF-8. Save it as UTF-8.")) from error
    try:
        return Scenario.model_validate_json(source, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        path = [part for part in first["loc"] if part not in TAGS]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in path)[1:]
        if first["type"] == "json_invalid":
            text = _("The scenario is not valid JSON: {reason}.", reason=first["ctx"]["error"])
        elif first["type"] == "extra_forbidden":
            text = _("A scenario has no field {place}. Check its spelling.", place=place)
        elif place:
            reason = first["msg"].removeprefix("Value error, ")
            text = _("In the scenario, {place} is wrong: {reason}.", place=place, reason=reason)
        else:
            text = _('A scenario is an object such as {"rules": [{"text": "Hello"}]}.')
        raise ApiError(text, param=place or None, code="invalid_scenario") from error
