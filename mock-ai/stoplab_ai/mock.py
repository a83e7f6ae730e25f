"""The mock, which answers requests as one scenario says and keeps their journal."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stoplab_ai.api import routing
from stoplab_ai.api.chat import ChatModelRequest
from stoplab_ai.api.fields import parse_json
from stoplab_ai.api.model_request import ModelRequest
from stoplab_ai.api.responses import ResponsesModelRequest
from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.exchange import ApiError, Request, Response
from stoplab_ai.journal import Call, Journal, Stored
from stoplab_ai.messages import _
from stoplab_ai.playback import NO_RULE, Playback
from stoplab_ai.scenario import Rule, Scenario
from stoplab_ai.text import Language
from stoplab_ai.tokens import MAX_CONTEXT, Usage, cut_short, tokens_in, tokens_of
from stoplab_ai.tools.toolbox import Toolbox, is_for_a_tool
from stoplab_ai.tools.use import ToolUse
from stoplab_ai.unscripted.model import reply_to
from stoplab_ai.upstream import Upstream
from stoplab_ai.words import language_of

_PROMPT_TEXT = re.compile(rb'"(?:content|input|text)":\s*"([^"]{1,400})')


class Mock:
    def __init__(
        self, scenario: Scenario, listener: Callable[[Call | ToolUse], None] | None = None
    ) -> None:
        """The `listener` gets every entry, including those that the journal later drops."""
        self.scenario, self._listener = scenario, listener
        self.journal, self.toolbox = Journal(), Toolbox(scenario.world)
        self.playback = Playback(scenario)

    def answer(self, request: Request, upstream: Upstream | None = None) -> Response:
        """Answer a request. If no rule fits it and there is an `upstream`, that model answers."""
        if not is_for_a_tool(request):
            return self._answer_as_model(request, upstream)
        response, use = self.toolbox.answer(request)
        self._record(use, len(request.body) + len(request.query) + len(str(use.answer)))
        return response

    def _record(self, entry: Call | ToolUse, size: int, stored: Stored | None = None) -> None:
        self.journal.add(entry, size, stored)
        if self._listener:
            self._listener(entry)

    def _answer_as_model(self, request: Request, upstream: Upstream | None) -> Response:
        arrived, conversation, rule = time.time(), Conversation(), NO_RULE

        def record(status: int, stored: Stored | None = None, **outcome: Any) -> None:
            messages, tools = conversation.messages, conversation.tools
            call = Call(at=arrived, status=status, messages=messages, tools=tools, **outcome)
            # A continued conversation is larger than the request that continued it.
            size = sum(m.length for m in (*messages, (call.reply or Reply()).message))
            self._record(call, max(size, len(request.body)), stored)

        def record_upstream(parts: list[Any]) -> None:
            reply, usage, stored = Reply(), Usage(), None
            with suppress(AttributeError, LookupError, TypeError):  # It may be cut or malformed.
                reply, usage, stored = parsed.parse_upstream(parts)
            record(200, stored, reply=reply, usage=usage)

        try:
            endpoint = routing.endpoint_of(request)
            if endpoint == routing.MODELS:
                return _models(request.path)
            data = parse_json(request.body)
            parsed: ModelRequest = (
                ChatModelRequest(data)
                if endpoint == routing.CHAT
                else ResponsesModelRequest(data, self.journal)
            )
            read = _tokens_within_limit(parsed.conversation, endpoint)
            conversation = parsed.conversation
            self.toolbox.count_model_call()
            rule, scripted = self.playback.answer(conversation)
            if rule.error:
                raise rule.error.as_api_error()
            if upstream and rule is NO_RULE and not scripted:
                return upstream.forward(endpoint, data, record_upstream)
            reply, usage = _as_sent(scripted or reply_to(conversation), rule, conversation, read)
            response, stored = parsed.write(reply, usage)
            record(200, stored, reply=reply, usage=usage, cut=rule.cut)
        except ApiError as error:
            record(error.status, error=error.text, param=error.param, code=error.code)
            response = error.response(_language_of(request.body))
        response = replace(response, delay=rule.delay) if rule.delay else response
        return response.first_half() if rule.cut else response


def _as_sent(
    reply: Reply, rule: Rule, conversation: Conversation, read: int
) -> tuple[Reply, Usage]:
    reply = cut_short(replace(reply, finish=rule.finish) if rule.finish else reply, conversation)
    if rule.tokens is None:
        return reply, Usage(read, tokens_of(reply))
    written = min(tokens_of(reply), rule.tokens)
    return reply, Usage(rule.tokens - written, written)


def _tokens_within_limit(conversation: Conversation, endpoint: str) -> int:
    if (count := tokens_in(conversation)) <= MAX_CONTEXT:
        return count
    text = _(
        "The conversation has {count} tokens, and the model reads at most {most}. Shorten it.",
        count=count,
        most=MAX_CONTEXT,
    )
    param = "messages" if endpoint == routing.CHAT else "input"
    raise ApiError(text, param=param, code="context_length_exceeded")


def _models(path: str) -> Response:
    """Answer `/v1/models`. The mock accepts any model name, but lists only one."""
    name = path.removeprefix(routing.MODELS).lstrip("/")
    model = {"id": name or "lab", "object": "model", "created": 0, "owned_by": "stoplab"}
    return Response.json(model if name else {"object": "list", "data": [model]})


def _language_of(body: bytes) -> Language:
    """Guess the prompt's language. A refused body may not be valid JSON, so it is not parsed."""
    prompt = b" ".join(_PROMPT_TEXT.findall(body[:20_000])[:2]).decode(errors="replace")
    return language_of(re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), prompt))
