"""The mock model: plays one scenario and keeps its journal."""

import json
from collections import deque

from stoplab_ai import chat, unscripted
from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.exchange import MAX_BODY_BYTES, ApiError, Request, Response
from stoplab_ai.journal import Call
from stoplab_ai.scenario import Scenario

JOURNAL_CALLS = 200
_MODEL = {"id": "lab", "object": "model", "created": 0, "owned_by": "stoplab"}


class Mock:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self.journal: deque[Call] = deque(maxlen=JOURNAL_CALLS)

    def answer(self, request: Request) -> Response:
        if (request.method, request.path) == ("GET", "/v1/models"):
            return Response(200, json.dumps({"object": "list", "data": [_MODEL]}).encode())
        conversation = Conversation("", ())
        try:
            conversation = _read(request)
            reply = self._reply(conversation)
        except ApiError as error:
            self.journal.append(
                Call(status=error.status, messages=conversation.messages, error=str(error))
            )
            return error.response()
        self.journal.append(Call(status=200, messages=conversation.messages, reply=reply))
        return chat.write(conversation, reply)

    def _reply(self, conversation: Conversation) -> Reply:
        rule = next((r for r in self._scenario.rules if r.when.holds(conversation)), None)
        if rule is None:
            return unscripted.reply_to(conversation)
        if rule.error:
            retry = rule.error.should_retry
            raise ApiError(
                "The model is not available.",
                status=rule.error.status,
                headers={} if retry is None else {"x-should-retry": json.dumps(retry)},
            )
        return Reply(rule.text)


def _read(request: Request) -> Conversation:
    if (request.method, request.path) != ("POST", "/v1/chat/completions"):
        raise ApiError(
            f"Nothing answers {request.method} {request.path}. Use POST /v1/chat/completions.",
            status=404,
        )
    if len(request.body) > MAX_BODY_BYTES:
        raise ApiError(f"The request is over {MAX_BODY_BYTES} bytes. Send less.", status=413)
    return chat.read(request.body)
