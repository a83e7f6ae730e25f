"""Reads a request to `/v1/responses`, and refuses what OpenAI would refuse."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from stoplab_ai.api import fields, items, model_request, schemas
from stoplab_ai.api.fields import Fields
from stoplab_ai.api.item_shapes import ITEM
from stoplab_ai.api.model_request import unsupported
from stoplab_ai.api.offered_tools import OfferedTools
from stoplab_ai.api.option_shapes import FORMATS, INCLUDE, RESPONSES_OPTIONS, VERBOSITY
from stoplab_ai.api.shapes import Object, Shape, Typed, names_in
from stoplab_ai.api.storage import MAX_HISTORY_BYTES, NO_RESPONSE, Storage, size_of
from stoplab_ai.api.tool_shapes import TOOL, TOOL_CHOICE
from stoplab_ai.conversation import Choice, Conversation, Message, Schema
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.tokens import MAX_CONTEXT, tokens_for, tokens_in

NO_COMPACTION = _(
    'The mock cannot compact a history. Shorten it yourself, or send "truncation": "auto".'
)
_TEXT: Object = {"format?": Typed(FORMATS), "verbosity?": VERBOSITY}


class _Settings(Fields):
    model: str = Field(min_length=1)
    input: Annotated[str | list[Object], Shape((str, [ITEM]))] | None = None
    instructions: str | None = None
    previous_response_id: str | None = None
    conversation: Annotated[str | Object, Shape((str, {"id": str}))] | None = None
    tools: Annotated[list[Object], Shape([TOOL])] | None = None
    tool_choice: Annotated[Choice | Object, Shape(TOOL_CHOICE)] | None = None
    parallel_tool_calls: bool | None = None
    text: Annotated[Object, Shape(_TEXT)] | None = None
    max_output_tokens: int | None = Field(None, ge=16)
    truncation: Literal["auto", "disabled"] | None = None
    stream: bool | None = None
    background: bool | None = None
    store: bool | None = None
    include: Annotated[list[str], Shape([INCLUDE])] | None = None
    top_logprobs: int | None = Field(None, ge=0, le=20)


_OPTIONS = Shape(RESPONSES_OPTIONS)
_KNOWN = names_in(RESPONSES_OPTIONS).union(_Settings.model_fields)
_CHAT_ONLY = "audio logit_bias modalities n prediction seed stop"
_FOREIGN = {
    "function_call": "tool_choice",
    "functions": "tools",
    "logprobs": '"include": ["message.output_text.logprobs"]',
    "max_completion_tokens": "max_output_tokens",
    "max_tokens": "max_output_tokens",
    "messages": "input",
    "reasoning_effort": "reasoning.effort",
    "response_format": "text.format",
    "verbosity": "text.verbosity",
    "web_search_options": "tools",
    **dict.fromkeys(_CHAT_ONLY.split(), "/v1/chat/completions"),
}
_FLAT = _(
    'Here a tool is flat: {"type": "function", "name": ..., "description": ..., "parameters": ...}.'
)
_ADVICE = items.ADVICE | {"tools.type": _FLAT, "tools.name": _FLAT}


class ResponsesRequest:
    """A valid request, joined to the stored items that it continues from or refers to."""

    def __init__(self, data: Object, storage: Storage) -> None:
        self.data = data
        self.settings = settings = _settings(data)
        named = settings.conversation
        self.conversation_id: str | None = named["id"] if isinstance(named, dict) else named
        self.input = items.read(items.as_list(settings.input), "input", storage)
        self.earlier = self._earlier_items(storage)
        self.history = items.joined(self.earlier, self.input)
        self.new_items = self.history[len(self.earlier) :]
        if not self.history and not data.get("prompt"):
            code = "empty_array" if settings.input == [] else "missing_required_parameter"
            text = _("There is no input. Give a string, or a list with at least one message.")
            raise ApiError(text, param="input", code=code)
        items.require_calls_answered(self.history, len(self.input))
        self.tools = OfferedTools(settings.tools or (), self.history, len(self.input))
        self.conversation = self._conversation()
        if settings.truncation == "auto":
            self._truncate()
        if (size := size_of(self.history)) > MAX_HISTORY_BYTES:
            raise model_request.too_long(tokens_for(size), "input")

    def _earlier_items(self, storage: Storage) -> list[Object]:
        previous = self.settings.previous_response_id
        if self.conversation_id is not None:
            if previous is not None:
                raise model_request.clash("previous_response_id", "conversation")
            return list(storage.conversations.get(self.conversation_id, "conversation")["items"])
        if previous is None:
            return []
        try:
            record = storage.responses.get(previous)
        except ApiError as error:
            code = "previous_response_not_found"
            raise ApiError(NO_RESPONSE, param="previous_response_id", code=code) from error
        return [*record["items"], *record["object"]["output"]]

    def _conversation(self) -> Conversation:
        settings, messages = self.settings, self._messages()
        tools, custom_tools = self.tools.of_type("function"), self.tools.of_type("custom")
        choice, allowed = self.tools.choice(settings.tool_choice or "auto")
        if (choice == "required" or allowed) and not (settings.tools or tools or custom_tools):
            raise model_request.needs("tool_choice", "tools")
        model_request.require_offered(allowed or (), tools + custom_tools, "tool_choice")
        return Conversation(
            model=settings.model,
            messages=messages,
            tools=tools,
            tool_choice=choice,
            allowed=allowed,
            parallel=settings.parallel_tool_calls is not False,
            output=_output_schema(self._format(), messages),
            max_tokens=settings.max_output_tokens,
            custom_tools=custom_tools,
            attachments=items.attachments_in(self.history),
        )

    def _messages(self) -> tuple[Message, ...]:
        # A history may have only items that the mock does not read.
        messages = items.messages_of(self.history) or [Message("user", "")]
        instructions = self.settings.instructions
        return (Message("system", instructions), *messages) if instructions else tuple(messages)

    def _format(self) -> Object | None:
        updates = [item for item in self.history if item["type"] == "configuration_update"]
        texts = [self.settings.text, *(update.get("text") for update in updates)]
        return next((text.get("format") for text in reversed(texts) if text), None)

    def _truncate(self) -> None:
        while (
            tokens_in(self.conversation) > MAX_CONTEXT or size_of(self.history) > MAX_HISTORY_BYTES
        ) and (rest := items.later_half(self.history)) is not self.history:
            self.history, attachments = rest, items.attachments_in(rest)
            self.conversation = replace(
                self.conversation, messages=self._messages(), attachments=attachments
            )

    def find_unsupported(self) -> ApiError | None:
        data, conversation = self.data, self.conversation
        cache = data.get("prompt_cache_options") or {}
        thresholds = [
            rule.get("compact_threshold") for rule in data.get("context_management") or ()
        ]
        callable_tools = conversation.tools + conversation.custom_tools
        if data.get("prompt"):
            text = _("The mock has no saved prompts. Send the text in instructions or input.")
            return unsupported("prompt", text)
        if data.get("moderation"):
            return unsupported("moderation", model_request.NO_MODERATION)
        if cache.get("prewarm") or cache.get("comparison_response_id"):
            text = _("The mock has no cache. Leave out prewarm and comparison_response_id.")
            return unsupported("prompt_cache_options", text)
        if any(item["type"] == "compaction_trigger" for item in self.input):
            return unsupported("input", NO_COMPACTION)
        if any(thresholds) and tokens_in(conversation) > min(filter(None, thresholds)):
            return unsupported("context_management", NO_COMPACTION)
        if conversation.tool_choice == "required" and (
            conversation.allowed == () or not callable_tools
        ):
            text = _(
                "The mock cannot call OpenAI's built-in tools. Let tool_choice allow a function or "
                'a custom tool, or set it to "auto".'
            )
            return unsupported("tool_choice", text)
        return None


def _settings(data: Object) -> _Settings:
    fields.refuse_misnamed(_KNOWN, data, _FOREIGN)
    items.refuse_chat_calls(data.get("input"), "input")
    fields.validated(_OPTIONS.validate, data, {})
    named = {"model": "lab"} | data if data.get("prompt") else data  # A saved prompt has a model.
    settings = fields.validated(_Settings.model_validate, named, _ADVICE)
    if data.get("stream_options") is not None and not settings.stream:
        raise model_request.needs("stream_options", '"stream": true')
    window = (data.get("background_options") or {}).get("completion_window")
    if window not in (None, "soonest") and not settings.background:
        raise model_request.needs("background_options", '"background": true')
    return settings


def _output_schema(wanted: Object | None, messages: Sequence[Message]) -> Schema | None:
    if wanted is None or wanted["type"] == "text":
        return None
    if wanted["type"] == "json_object":
        model_request.require_the_word_json(messages, "input")
        return {}
    schema: Schema = wanted["schema"]
    schemas.require_valid(schema, wanted.get("strict"), "text.format.schema", "invalid_json_schema")
    return schema
