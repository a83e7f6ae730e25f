"""No request makes the mock fail: it answers, or it refuses in OpenAI's format."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stoplab_ai.service import create_app

from tests.asking import (
    CHAT,
    RESPONSES,
    WEATHER,
    asks_for,
    chat_tool,
    client_for,
    flat_tool,
    function,
    result,
    user,
)

WORDS = """
    type role content text function name arguments id tool_call_id tool_calls call_id output user
    assistant tool message function_call function_call_output json_schema json_object schema format
    properties required items enum const default $ref # #/$defs/a $defs anyOf allOf prefixItems
    object array string integer number boolean null pattern minimum maximum exclusiveMinimum
    exclusiveMaximum multipleOf minItems minLength maxLength strict auto none allowed_tools custom
    item_reference custom_tool_call input namespace conversation background functions logprobs
    stream n stop metadata <text> <other> ( date sql query expression final_answer city a
"""
PHRASES = """
    weather|in|Lima|and|then|the capital of|,|.|'s|"|2|-3.5|1,000|1e999|²|٣|ß|İ|JSON|plan|price of
    |a@example.com|Observation:|Error:|{"city": 1}|[[]]|NaN|SELECT|+|(|\n|ñ|¿|{result}|{0}|two|add
"""
word = st.sampled_from(WORDS.split())
prose = st.lists(st.sampled_from(PHRASES.split("|")), max_size=12).map(" ".join)
number = st.sampled_from([0, 1, -1, 3, 0.5, 1e308, 1e-320, 10**30, -(10**400)])
anything = st.recursive(
    st.none() | st.booleans() | number | word | prose | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(word, inner, max_size=4),
    max_leaves=8,
)
schema = st.recursive(
    st.builds(
        lambda kind, rest: {**rest, "type": kind},
        st.sampled_from(["string", "integer", "number", "boolean"]),
        st.dictionaries(word, number | anything, max_size=3),
    ),
    lambda inner: (
        inner.map(lambda items: {"type": "array", "items": items})
        | st.dictionaries(word, inner, max_size=3).map(lambda p: function("", **p)["parameters"])
    ),
    max_leaves=4,
)

NAMED = {"name": "n", "schema": WEATHER["parameters"]}
SAMPLES = {
    CHAT: {
        "model": "lab",
        "messages": [
            user([{"type": "text", "text": "Weather in Lima"}]),
            asks_for("a"),
            result("a"),
        ],
        "tools": [chat_tool(WEATHER)],
        "tool_choice": chat_tool({"name": "get_weather"}),
        "response_format": {"type": "json_schema", "json_schema": NAMED},
        "stop": ["x"],
        "max_tokens": 9,
    },
    RESPONSES: {
        "model": "lab",
        "input": [
            user([{"type": "input_text", "text": "Weather in Lima"}]),
            {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "x"},
        ],
        "tools": [flat_tool(WEATHER)],
        "tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [flat_tool(WEATHER)]},
        "text": {"format": {"type": "json_schema", **NAMED}},
        "stream": True,
    },
    "/v1/conversations": {
        "items": [
            {"type": "additional_tools", "role": "developer", "tools": [flat_tool(WEATHER)]},
            user([{"type": "input_image", "image_url": "data:,"}]),
        ],
        "metadata": {"a": "a"},
    },
    "/v1/embeddings": {"model": "lab", "input": ["a", [1, 2]], "dimensions": 2, "user": "a"},
    "/scenarios": {"rules": [{"when": {"turn": 1}, "calls": [{"name": "f", "arguments": {}}]}]},
}
client = client_for(create_app())


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def is_answered(path, body):
    response = client.post(path, content=body)
    assert response.status_code < 500
    assert response.content
    if response.status_code >= 400:
        assert response.json()["error"].keys() == {"message", "type", "param", "code"}
    return response.status_code == 200


@pytest.mark.slow
@settings(max_examples=1500)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_a_request_that_is_changed_anywhere(path, data):
    body = json.loads(json.dumps(SAMPLES[path]))
    for _change in range(data.draw(st.integers(1, 2))):
        spots = list(places(body))
        holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        how = data.draw(st.sampled_from(["replace", "replace", "remove", "add"]))
        if how == "remove" and len(spots) > 9:
            del holder[key]
        else:
            key = data.draw(word) if how == "add" and isinstance(holder, dict) else key
            holder[key] = copy.deepcopy(data.draw(anything))
    is_answered(path, json.dumps(body))


@pytest.mark.slow
@settings(max_examples=600)
@given(prose, prose, st.dictionaries(word, schema, max_size=3), st.booleans())
def test_the_unscripted_model_with_any_schema_question_and_result(question, heard, fields, later):
    tool = function("add", "The weather in a capital", **fields)
    body = {
        "model": "lab",
        "messages": [user(question), *[asks_for("a"), result("a", heard)] * later],
        "tools": [chat_tool(tool), chat_tool(WEATHER)],
    }
    is_answered(CHAT, json.dumps(body | {"tool_choice": "required"}))
    named = {"name": "n", "schema": tool["parameters"]}
    wanted = {"response_format": {"type": "json_schema", "json_schema": named}}
    is_answered(CHAT, json.dumps(body | wanted))


@given(
    st.sampled_from(list(SAMPLES)),
    st.binary(min_size=1, max_size=30).filter(lambda b: b.strip() != b"{}"),
)
def test_any_bytes_are_refused(path, body):
    assert not is_answered(path, body)


def test_the_samples_themselves_are_accepted():
    assert all(is_answered(path, json.dumps(SAMPLES[path])) for path in SAMPLES if "v1" in path)
