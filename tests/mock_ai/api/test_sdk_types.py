"""Walks the openai SDK's request types, which are generated from OpenAI's specification.

Each value that they allow is served, or declined as something that a mock cannot do. Each unknown
word, value of a wrong type and missing field is refused, with the `param` that points at it.
"""

import json
import re
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Literal, NamedTuple, Required, Union, get_args, get_origin

import pytest
from openai.types import EmbeddingCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.conversations import Conversation, ConversationCreateParams, ConversationItemList
from openai.types.responses import InputTokenCountParams, Response, ResponseItemList
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from typing_extensions import get_type_hints, is_typeddict

from stoplab_ai.exchange import Request

from tests.asking import CHAT, RESPONSES, asks_for, chat_tool, mock_with, result, send, user

# The types require these. Real clients leave them out, or the mock has a default.
MAY_BE_MISSING = {
    "ResponseOutputMessageParam": "id status type",
    "ResponseOutputTextParam": "annotations",
    "ResponseInputImageParam": "detail",
    "ResponseReasoningItemParam": "id",
    "ResponseFunctionWebSearchParam": "id",
    "LocalShellCall": "id",
    "ReplaceToolUpdateParam": "replace",
    "LocalShellCallAction": "env",
}
# The mock declines some values of these.
CANNOT = {
    CHAT: "audio modalities moderation web_search_options",
    RESPONSES: "context_management input moderation prompt prompt_cache_options tool_choice",
}
# The mock does not look inside these.
UNREAD = ("variables", "filters.filters", "filters.value", "attributes")
# What a type cannot say: the values that make sense, and the optional fields that are needed.
CLOSED = {"type": "object", "additionalProperties": False}
VALUES = {"url": "https://example.com/a", "image_url": "https://example.com/a", "input": "JSON"}
VALUES |= {"type": "compaction", "max_output_tokens": 16, "schema": CLOSED, "parameters": CLOSED}
MISSING, DECLINED = "missing_required_parameter", "unsupported_by_mock"
SOURCES = ("file_id", "video_id", "audio_url")


class Case(NamedTuple):
    value: object
    path: tuple[str, ...] = ()
    fault: str | None = None


def fields_of(kind):
    """Yield the name, the type and whether it is required, for each field of an object."""
    for name, hint in get_type_hints(kind, include_extras=True).items():
        required = get_origin(hint) is Required
        yield name, get_args(hint)[0] if required else hint, required


def branches(kind):
    is_a_union = get_origin(kind) in (Union, UnionType)
    return get_args(kind) if is_a_union else (kind,)


def sample(kind, name):
    kind = branches(kind)[0]
    if get_origin(kind) is Literal:
        return get_args(kind)[0]
    if is_typeddict(kind):
        fields = fields_of(kind)
        return {n: sample(k, n) for n, k, required in fields if required or n in SOURCES}
    if get_origin(kind) not in (None, dict):
        return [sample(get_args(kind)[0], name)]
    usual = {str: "a", int: 1, float: 1.0, bool: True}.get(kind, {})
    return VALUES[name] if type(VALUES.get(name)) is type(usual) else usual


def cases(kind, name, seen) -> Iterator[Case]:
    """Yield values that differ from a sample in one place. Each class is walked once a field."""
    options = branches(kind)
    if object not in options:
        yield Case(0.5 if bool in options or name == "stream" else True, fault="a wrong type")
    for option in options:
        if option is NoneType:
            yield from [] if name in SOURCES else [Case(None)]
        elif get_origin(option) is Literal:
            yield from map(Case, get_args(option)[:20])
            if str not in options and isinstance(get_args(option)[0], str):
                yield Case("unheard_of", fault="an unknown word")
        elif is_typeddict(option):
            yield Case(sample(option, name))
            if (option, name) not in seen:
                seen.add((option, name))
                yield from object_cases(option, seen)
        elif get_origin(option) not in (None, dict) and get_origin(get_args(option)[0]) is not dict:
            yield from (c._replace(value=[c.value]) for c in cases(get_args(option)[0], name, seen))
        else:
            yield Case(sample(option, name))


def object_cases(kind, seen) -> Iterator[Case]:
    base = sample(kind, "")
    for name, inner, required in fields_of(kind):
        for case in cases(inner, name, seen):
            yield Case({**base, name: case.value}, (name, *case.path), case.fault)
        spared = MAY_BE_MISSING.get(kind.__name__, "").split()
        if required and NoneType not in branches(inner) and name not in spared:
            yield Case({n: v for n, v in base.items() if n != name}, (name,), "a missing field")


def listed(value):
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def in_chat(body, mock):
    """Add what a value needs around it, such as the call that a result answers."""
    for message in listed(body.get("messages")):
        if message.get("role") == "tool":
            body["messages"] = [asks_for("a"), message]
        elif message.get("role") == "assistant":
            answers = [result("a")] if message.get("tool_calls") else []
            body["messages"] = [{**message, "content": message.get("content") or ""}, *answers]
    match body.get("tool_choice"):
        case {"allowed_tools": {"tools": [{}]} as allowed} as choice:
            named = allowed | {"tools": [chat_tool({"name": "a"})]}
            body["tool_choice"] = choice | {"allowed_tools": named}
    needs = {
        "tool_choice": {"tools": [chat_tool({"name": "a"})]},
        "parallel_tool_calls": {"tools": [chat_tool({"name": "a"})]},
        "function_call": {"functions": [{"name": "a"}]},
        "stream_options": {"stream": True},
        "top_logprobs": {"logprobs": True},
        "response_format": {"messages": [user("JSON")]},
    }
    for name in needs.keys() & body.keys():
        body |= needs[name]
    return body


def in_responses(body, mock):
    field = "items" if "items" in body else "input"
    for item in listed(body.get(field)):
        kind = str(item.get("type"))
        call = {"call_id": "a", "name": "a", "arguments": "{}", "input": "a", "output": "a"}
        if kind in ("function_call", "custom_tool_call"):
            body[field] = [item, call | {"type": f"{kind}_output"}]
        elif kind == "custom_tool_call_output" or (
            kind == "function_call_output" and item.get("call_id")
        ):
            body[field] = [call | {"type": kind.removesuffix("_output")}, item]
        elif item.get("id") == "a" and item.keys() <= {"id", "type"} and "compaction" not in kind:
            send(RESPONSES, {"input": [user() | {"id": "a"}]}, mock)
    if body.get("previous_response_id") == "a":
        body["previous_response_id"] = json.loads(send(RESPONSES, {"input": "a"}, mock).body)["id"]
    if body.get("conversation") in ("a", {"id": "a"}):
        name = json.loads(send("/v1/conversations", {}, mock).body)["id"]
        body["conversation"] = name if body["conversation"] == "a" else {"id": name}
    if isinstance(choice := body.get("tool_choice"), dict) and choice.get("tools") == [{}]:
        body["tool_choice"] = choice | {"tools": [{"type": "function", "name": "a"}]}
    needs = {
        "tool_choice": {"tools": [{"type": "function", "name": "a"}]},
        "stream_options": {"stream": True},
        "background_options": {"background": True},
    }
    for name in needs.keys() & body.keys():
        body |= needs[name]
    return {"model": "lab", "input": "JSON"} | body if field == "input" else body


ENDPOINTS = {
    CHAT: (CompletionCreateParamsNonStreaming, in_chat),
    RESPONSES: (ResponseCreateParamsNonStreaming, in_responses),
    f"{RESPONSES}/input_tokens": (InputTokenCountParams, in_responses),
    "/v1/conversations": (
        ConversationCreateParams,
        lambda b, m: in_responses({"items": None} | b, m),
    ),
    "/v1/embeddings": (EmbeddingCreateParams, lambda body, mock: body),
}


def outcomes(path):
    """Yield each case with the error that it gets, or with None if it is served."""
    kind, complete = ENDPOINTS[path]
    for case in object_cases(kind, set()):
        if case.fault and any(unread in ".".join(case.path) for unread in UNREAD):
            continue
        mock = mock_with({"text": "Hi"})
        response = send(path, json.dumps(complete(dict(case.value), mock)).encode(), mock)
        yield case, None if response.status == 200 else json.loads(response.body)["error"]


def is_right(case, error):
    if case.fault and error:
        named = re.findall(r"[a-z_]+", error["param"] or "")[-1] == case.path[-1]
        # Where another field could take the place of a missing one, the message names both.
        return named or (case.fault == "a missing field" and error["code"] == MISSING)
    if case.fault:
        return False
    return not error or error["code"] == DECLINED


@pytest.mark.parametrize("path", ENDPOINTS)
def test_the_mock_agrees_with_the_types(path):
    every = list(outcomes(path))
    assert [(case, error) for case, error in every if not is_right(case, error)] == []
    declined = {error["param"] for _case, error in every if error and error["code"] == DECLINED}
    assert declined == set(CANNOT.get(path, "").split())


@pytest.mark.parametrize("path", [RESPONSES, "/v1/conversations"])
def test_every_kind_of_item_and_tool_comes_back_in_a_form_that_the_sdk_reads(path):
    kind, complete = ENDPOINTS[path]
    for case in object_cases(kind, set()):
        if case.fault or case.path not in [
            ("input",),
            ("items",),
            ("tools",),
            ("input", "content"),
        ]:
            continue
        mock = mock_with()
        made = json.loads(send(path, complete(dict(case.value), mock), mock).body)
        if "compaction_trigger" in str(case.value):
            continue
        shown, lists, end = (
            (Response, ResponseItemList, "input_items")
            if path == RESPONSES
            else (Conversation, ConversationItemList, "items")
        )
        shown.model_validate(made)
        page = mock.answer(Request("GET", f"{path}/{made['id']}/{end}", "Bearer lab"))
        lists.model_validate_json(page.body)
