"""What OpenAI refuses is refused with its `param` and `code`, and what it accepts is accepted."""

import json

import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsBase
from openai.types.responses.response_create_params import ResponseCreateParamsBase

from tests.asking import (
    CHAT,
    RESPONSES,
    WEATHER,
    asks_for,
    chat_tool,
    flat_tool,
    function,
    result,
    send,
    user,
)

U, TOOL = user(), chat_tool(WEATHER)
CLOSED = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
MISSING, TYPE, VALUE = "missing_required_parameter", "invalid_type", "invalid_value"
CALL = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "a", "output": "x"}
CLASH, PICTURE = "mutually_exclusive_parameters", "messages[0].content[0].image_url.url"


def picture(url):
    return {"type": "image_url", "image_url": {"url": url}}


def holding(inner):
    return CLOSED | {"properties": {"p": inner}, "required": ["p"]}


def refusal(path, body):
    response = send(path, body)
    error = json.loads(response.body)["error"]
    assert (response.status, error["type"]) == (400, "invalid_request_error")
    return error


# In `param`, {0} stands for the index of the first of these messages, {1} for the next, and so on.
HISTORIES = [
    ([U, result("a")], "messages.[{1}].role", None, "Add the model's message"),
    ([U, asks_for("a"), U], "messages.[{2}].role", None, "no answer: a."),
    ([U, asks_for("a")], "messages.[{1}].role", None, "no answer: a."),
    ([U, asks_for("a", "b"), result("b"), U], "messages.[{3}].role", None, "no answer: a."),
    ([U, asks_for("a"), asks_for("b"), result("b")], "messages.[{2}].role", None, "no answer"),
    ([U, asks_for("a"), result("b")], "messages.[{2}].tool_call_id", None, "its ids: a"),
    ([U, asks_for("a"), result("a"), result("a")], "messages.[{3}].tool_call_id", None, "twice"),
    ([U, asks_for("a"), result("a"), U, result("a")], "messages.[{4}].role", None, "must follow"),
    ([U, asks_for("a"), result(None)], "messages.[{2}].tool_call_id", None, "needs tool_call_id"),
    ([U, asks_for() | {"content": "x"}], "messages[{1}].tool_calls", "empty_array", "leave it out"),
    ([U, asks_for("a"), result("a", {"p": 9})], "messages[{2}].content", TYPE, "json.dumps"),
    ([U, asks_for("a"), result("a", 9)], "messages[{2}].content", TYPE, "a number"),
    ([U, asks_for("a"), result("a", None)], "messages.[{2}].content", None, "null"),
    (
        [U, asks_for("a"), result("a", [{"p": 9}])],
        "messages[{2}].content[0].type",
        MISSING,
        "dumps",
    ),
    ([U, asks_for("a"), result("a", [[9]])], "messages[{2}].content[0]", TYPE, "json.dumps"),
    ([user([{"type": "text"}])], "messages[{0}].content[0].text", MISSING, "Add it"),
    ([user([{"type": "text", "text": 9}])], "messages[{0}].content[0].text", TYPE, "a string"),
    (
        [U, asks_for("a"), result("a", [{"type": "text"}])],
        "messages[{2}].content[0].text",
        MISSING,
        "Add it",
    ),
    ([user([{"type": "row"}])], "messages[{0}].content[0].type", VALUE, "'text'"),
    (
        [U, asks_for("a", arguments={}), result("a")],
        "messages[{1}].tool_calls[0].function.arguments",
        TYPE,
        "as JSON text",
    ),
    ([U, asks_for(7), result("7")], "messages[{1}].tool_calls[0].id", TYPE, "a string"),
    ([{"role": "robot", "content": "x"}], "messages[{0}].role", VALUE, "'assistant'"),
    ([{"content": "x"}], "messages[{0}].role", MISSING, "Add it"),
    ([{"role": "assistant"}], "messages.[{0}].content", None, "even an empty one"),
    (["Hi"], "messages[{0}]", TYPE, "an object"),
]


@pytest.mark.parametrize("before", [[], [U, asks_for("z"), result("z")]], ids=["first", "later"])
@pytest.mark.parametrize(("messages", "param", "code", "advice"), HISTORIES)
def test_a_faulty_history_is_refused_wherever_the_fault_is(before, messages, param, code, advice):
    error = refusal(CHAT, {"messages": [*before, *messages]})
    assert (error["param"], error["code"]) == (param.format(*range(len(before), 9)), code)
    assert advice in error["message"]


LOOSE = [
    {"type": "object", "properties": {}},
    CLOSED | {"properties": {"p": {"type": "string"}}},
    holding({"type": "object", "properties": {}}),
    holding({"type": "array", "items": {"type": "object"}}),
    holding({"anyOf": [{"type": "null"}, {"type": "object"}]}),
    CLOSED | {"$defs": {"Inner": {"type": ["object", "null"]}}},
    holding({}),
    holding({"oneOf": [{"type": "string"}]}),
    holding({"$ref": "#/$defs/Gone"}),
]
BROKEN = [
    {"type": "string"},
    holding({"type": "str"}),
    holding({"type": "array"}),
    holding("string"),
    CLOSED | {"required": "p"},
]


@pytest.mark.parametrize(
    ("schema", "strict"), [*((s, True) for s in LOOSE), *((s, None) for s in BROKEN)]
)
def test_an_unsound_schema_is_refused_in_all_four_places(schema, strict):
    tool = {"name": "f", "parameters": schema, "strict": strict}
    named = {"name": "f", "schema": schema, "strict": strict}
    in_chat, in_responses = {"messages": [U]}, {"input": "Hi"}
    errors = [
        refusal(CHAT, in_chat | {"tools": [TOOL, chat_tool(tool)]}),
        refusal(RESPONSES, in_responses | {"tools": [flat_tool(tool)]}),
        refusal(CHAT, in_chat | {"response_format": {"type": "json_schema", "json_schema": named}}),
        refusal(RESPONSES, in_responses | {"text": {"format": {"type": "json_schema", **named}}}),
    ]
    assert [(error["param"], error["code"]) for error in errors] == [
        ("tools[1].function.parameters", "invalid_function_parameters"),
        ("tools[0].parameters", "invalid_function_parameters"),
        ("response_format", None),
        ("text.format.schema", "invalid_json_schema"),
    ]


@pytest.mark.parametrize(
    ("fields", "param", "code"),
    [
        ({"messages": []}, "messages", "empty_array"),
        ({"messages": "Hi"}, "messages", TYPE),
        ({"model": None}, "model", TYPE),
        ({"tools": [TOOL, WEATHER]}, "tools[1].type", MISSING),
        ({"tools": [flat_tool(WEATHER)]}, "tools[0].function", MISSING),
        ({"tools": [chat_tool(function("a b"))]}, "tools[0].function.name", VALUE),
        ({"tools": [TOOL, chat_tool(function("a/b"))]}, "tools[1].function.name", VALUE),
        ({"tools": [chat_tool(function("año"))]}, "tools[0].function.name", VALUE),
        ({"tools": [chat_tool(function("f\n"))]}, "tools[0].function.name", VALUE),
        (
            {"tools": [chat_tool(function("f" * 65))]},
            "tools[0].function.name",
            "string_above_max_length",
        ),
        ({"tools": [chat_tool({})]}, "tools[0].function.name", MISSING),
        ({"tools": TOOL}, "tools", TYPE),
        ({"stream_options": {}}, "stream_options", None),
        ({"top_logprobs": 2}, "top_logprobs", None),
        ({"stream": "true"}, "stream", TYPE),
        ({"response_format": {"type": "json_object"}}, "messages", None),
        ({"response_format": {"type": "json"}}, "response_format.type", VALUE),
        ({"response_format": {"type": "json_schema"}}, "response_format.json_schema", MISSING),
        ({"tool_choice": "auto"}, "tool_choice", None),
        ({"tool_choice": "any", "tools": [TOOL]}, "tool_choice", VALUE),
        ({"tool_choice": chat_tool({"name": "g"}), "tools": [TOOL]}, "tool_choice", VALUE),
        ({"tool_choice": chat_tool({}), "tools": [TOOL]}, "tool_choice.function.name", MISSING),
        ({"temperature": 2.5}, "temperature", "decimal_above_max_value"),
        ({"max_tokens": 0}, "max_tokens", "integer_below_min_value"),
        ({"max_tokens": "9"}, "max_tokens", TYPE),
        ({"stop": list("abcde")}, "stop", "array_above_max_length"),
        ({"max_token": 9}, "max_token", "unknown_parameter"),
        ({"input": "Hi"}, "input", "unknown_parameter"),
        ({"conversation": "c"}, "conversation", "unknown_parameter"),
        ({"function_call": "auto"}, "function_call", None),
        ({"functions": [WEATHER], "function_call": {"name": "g"}}, "function_call", VALUE),
        ({"functions": [WEATHER], "tools": [TOOL]}, "functions", CLASH),
        ({"metadata": {"k" * 65: ""}}, f"metadata.{'k' * 65}", "string_above_max_length"),
        ({"messages": [user([picture("cat.png")])]}, PICTURE, VALUE),
        (
            {"messages": [user([picture(f"data:image/png;base64,{b'QUFB' * 500_000}")])]},
            PICTURE,
            VALUE,
        ),
        (
            {"messages": [user([{"type": "file", "file": {}}])]},
            "messages[0].content[0].file",
            MISSING,
        ),
        ({"logprobs": True, "n": 9}, "n", "unsupported_by_mock"),
        ({"messages": [user("x" * 1_030_000)]}, "messages", "context_length_exceeded"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_chat_field_is_named(fields, param, code):
    error = refusal(CHAT, {"messages": [U]} | fields)
    assert (error["param"], error["code"]) == (param, code)


@pytest.mark.parametrize(
    ("fields", "param", "code"),
    [
        ({"input": None}, "input", MISSING),
        ({"input": []}, "input", "empty_array"),
        ({"input": [U, OUTPUT]}, "input", None),
        ({"input": [U, CALL, U]}, "input", None),
        ({"input": [U, CALL, OUTPUT | {"call_id": "b"}]}, "input", None),
        ({"input": [U, CALL, {"type": OUTPUT["type"], "output": ""}]}, "input[2].call_id", MISSING),
        ({"input": [U, CALL, OUTPUT | {"output": {}}]}, "input[2].output", TYPE),
        ({"input": [U, CALL, OUTPUT | {"output": [{}]}]}, "input[2].output[0].type", MISSING),
        ({"input": [U, CALL | {"arguments": {}}, OUTPUT]}, "input[1].arguments", TYPE),
        ({"input": [U, CALL, result("a")]}, "input[2].role", VALUE),
        ({"input": [U, asks_for("a")]}, "input[1].tool_calls", "unknown_parameter"),
        ({"input": [{"type": "note"}]}, "input[0].type", VALUE),
        ({"input": [user([{"type": "text", "text": ""}])]}, "input[0].content[0].type", VALUE),
        ({"input": [user([{"type": "output_text", "text": ""}])]}, "input[0].content[0]", VALUE),
        ({"tools": [TOOL]}, "tools[0].name", MISSING),
        ({"tools": [WEATHER]}, "tools[0].type", MISSING),
        ({"tools": [flat_tool(function("a b"))]}, "tools[0].name", VALUE),
        ({"tool_choice": "required"}, "tool_choice", None),
        ({"stream_options": {}}, "stream_options", None),
        ({"text": {"format": {"type": "json_object"}}}, "input", None),
        ({"max_output_tokens": 15}, "max_output_tokens", "integer_below_min_value"),
        ({"messages": [U]}, "messages", "unknown_parameter"),
        ({"n": 2}, "n", "unknown_parameter"),
        ({"input": [{"type": 7}]}, "input[0].type", TYPE),
        ({"input": [{"type": "made_up_call"}]}, "input[0].type", VALUE),
        ({"input": [user([{"type": "input_image"}])]}, "input[0].content[0]", MISSING),
        ({"input": [user([{"type": "refusal", "refusal": ""}])]}, "input[0].content[0]", VALUE),
        ({"input": [U, CALL, OUTPUT | {"type": "custom_tool_call_output"}]}, "input", None),
        ({"input": [U, CALL | {"type": "custom_tool_call", "input": ""}]}, "input", None),
        ({"conversation": "c", "previous_response_id": "r"}, "previous_response_id", CLASH),
        ({"previous_response_id": "x"}, "previous_response_id", "previous_response_not_found"),
    ],
)
def test_a_faulty_responses_field_is_named(fields, param, code):
    error = refusal(RESPONSES, {"input": "Hi"} | fields)
    assert (error["param"], error["code"]) == (param, code)


ECHO = dict.fromkeys(("refusal", "annotations", "audio", "function_call", "parsed"))


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": [U, asks_for("a", "b") | ECHO, result("b"), result("a", "")]},
        {"messages": [U, asks_for("a") | {"content": ""}, result("a"), asks_for("a"), result("a")]},
        {"messages": [U, asks_for("a", arguments="{broken"), result("a")]},
        {"messages": [U, {"role": "assistant", "content": "", "tool_calls": None}, U]},
        {"messages": [{"role": "developer", "content": [{"type": "text", "text": "Be brief"}]}]},
        {"messages": [user([{"type": "image_url", "image_url": {"url": "data:,"}}])]},
        {"messages": [user("As jSoN")], "response_format": {"type": "json_object"}},
        {"tools": [chat_tool({"name": "f" * 64, "description": None, "parameters": None})]},
        {"tools": [chat_tool({"name": "f", "parameters": holding(CLOSED), "strict": True})]},
        *({"tools": [chat_tool({"name": "f", "parameters": schema})]} for schema in LOOSE),
        {"tools": [], "temperature": 1, "stop": "x", "a_field_of_next_year": 1},
    ],
)
def test_what_openai_accepts_is_accepted(fields):
    assert send(CHAT, {"messages": [U]} | fields).status == 200


@pytest.mark.parametrize(
    ("path", "known", "body"),
    [
        (CHAT, CompletionCreateParamsBase, {"messages": [U]}),
        (RESPONSES, ResponseCreateParamsBase, {"input": "Hi"}),
    ],
)
def test_every_field_that_the_sdk_knows_may_be_null(path, known, body):
    response = send(path, dict.fromkeys(known.__annotations__) | {"model": "lab"} | body)
    assert response.status == 200, response.body


def test_a_refusal_is_in_the_language_of_the_prompt():
    error = refusal(CHAT, {"messages": [user("¿Qué tiempo hace?"), result("a")]})
    assert "Añade primero al historial" in error["message"]
