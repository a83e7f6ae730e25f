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
from stoplab_ai.api.model_request import ModelRequest, too_long
from stoplab_ai.api.responses import ResponsesModelRequest
from stoplab_ai.api.storage import Storage
from stoplab_ai.attachments import without_attachments
from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.exchange import MAX_UPLOAD_BYTES, ApiError, Request, Response
from stoplab_ai.journal import Call, Journal
from stoplab_ai.playback import NO_RULE, Playback
from stoplab_ai.scenario import Rule, Scenario
from stoplab_ai.text import Language
from stoplab_ai.tokens import (
    CHARACTERS_PER_TOKEN,
    MAX_CONTEXT,
    Usage,
    cut_short,
    tokens_in,
    tokens_of,
)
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
        self.playback, self._storage = Playback(scenario), Storage()

    def answer(self, request: Request, upstream: Upstream | None = None) -> Response:
        """Answer a request. If no rule fits it and there is an `upstream`, that model answers."""
        if not is_for_a_tool(request):
            return self._answer_as_model(request, upstream)
        response, use = self.toolbox.answer(request)
        self._record(use, len(request.body) + len(request.query) + len(str(use.answer)))
        return response

    def _record(self, entry: Call | ToolUse, size: int) -> None:
        self.journal.add(entry, size)
        if self._listener:
            self._listener(entry)

    def _answer_as_model(self, request: Request, upstream: Upstream | None) -> Response:
        arrived, conversation, rule, read = time.time(), Conversation(), NO_RULE, 0

        def record(status: int, **outcome: Any) -> None:
            messages, tools = conversation.messages, conversation.tools
            call = Call(at=arrived, status=status, messages=messages, tools=tools, **outcome)
            # A continued conversation is larger than the request that continued it.
            self._record(call, max(len(body), read * CHARACTERS_PER_TOKEN))

        def record_upstream(parts: list[Any]) -> None:
            reply, usage = Reply(), Usage()
            # The reply may be cut or malformed.
            with suppress(ApiError, AttributeError, LookupError, TypeError):
                reply, usage = parsed.parse_upstream(parts)
            record(200, reply=reply, usage=usage)

        body = without_attachments(request.body)
        try:
            handler, ids = routing.route(request)
            if handler:
                return handler(replace(request, body=body), self._storage, *ids)
            data, is_chat = parse_json(body), request.path == routing.CHAT
            parsed: ModelRequest = (
                ChatModelRequest(data) if is_chat else ResponsesModelRequest(data, self._storage)
            )
            if (count := tokens_in(parsed.conversation)) > MAX_CONTEXT:
                raise too_long(count, "messages" if is_chat else "input")
            if parsed.unsupported and not upstream:
                raise parsed.unsupported
            conversation, read = parsed.conversation, count
            self.toolbox.count_model_call()
            rule, scripted = self.playback.answer(conversation)
            if rule.error:
                raise rule.error.as_api_error()
            if upstream and rule is NO_RULE and not scripted:
                whole = data if body is request.body else parse_json(request.body, MAX_UPLOAD_BYTES)
                return upstream.forward(request, parsed.for_upstream(whole), record_upstream)
            if parsed.unsupported:
                raise parsed.unsupported
            reply = scripted or reply_to(conversation)
            reply = replace(reply, calls=reply.calls[:1]) if parsed.one_call else reply
            reply, usage = _as_sent(reply, rule, conversation, read)
            response = parsed.write(reply, usage, rule)
            record(200, reply=reply, usage=usage, cut=rule.cut)
        except ApiError as error:
            record(error.status, error=error.text, param=error.param, code=error.code)
            response = replace(error.response(_language_of(body)), delay=rule.delay)
        return response.first_half() if rule.cut else response


def _as_sent(
    reply: Reply, rule: Rule, conversation: Conversation, read: int
) -> tuple[Reply, Usage]:
    reply = cut_short(replace(reply, finish=rule.finish) if rule.finish else reply, conversation)
    if rule.tokens is None:
        return reply, Usage(read, tokens_of(reply))
    written = min(tokens_of(reply), rule.tokens)
    return reply, Usage(rule.tokens - written, written)


def _language_of(body: bytes) -> Language:
    """Guess the prompt's language. A refused body may not be valid JSON, so it is not parsed."""
    prompt = b" ".join(_PROMPT_TEXT.findall(body[:20_000])[:2]).decode(errors="replace")
    return language_of(re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), prompt))
