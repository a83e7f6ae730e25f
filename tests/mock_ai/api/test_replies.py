"""Replies as the openai SDK reads them, with its strict validation on."""

import json

import pydantic
import pytest

from tests.asking import WEATHER, chat_tool, flat_tool, function, result, said, user

QUESTION = "What is the weather in Lima and Quito?"
SPEECH = {
    "text": "One two three. END four five six seven eight nine ten, and so on for a while yet."
}
CALLS = {"calls": [{"name": "get_weather", "arguments": {"city": "Lima " * 20}}]}


def chat(client, *, stream, **fields):
    """Return the text, the calls' arguments, the finish reason and the usage."""
    fields = {"model": "lab", "messages": [user(QUESTION)], **fields}
    if not stream:
        whole = client.chat.completions.create(**fields)
        message = whole.choices[0].message
        calls = [call.function.arguments for call in message.tool_calls or ()]
        return message.content or "", calls, whole.choices[0].finish_reason, whole.usage
    options = {"stream": True, "stream_options": {"include_usage": True}}
    *chunks, last = client.chat.completions.create(**fields, **options)
    deltas, calls = [chunk.choices[0].delta for chunk in chunks], {}
    for call in (call for delta in deltas for call in delta.tool_calls or ()):
        assert bool(call.id and call.type) == (call.index not in calls)
        calls[call.index] = calls.get(call.index, "") + call.function.arguments
    text = "".join(delta.content or "" for delta in deltas)
    return text, list(calls.values()), chunks[-1].choices[0].finish_reason, last.usage


def respond(client, *, stream, **fields):
    fields = {"model": "lab", "input": QUESTION, **fields}
    if not stream:
        return client.responses.create(**fields)
    events = list(client.responses.create(**fields, stream=True))
    whole = events[-1].response
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert events[-1].type == f"response.{whole.status}"
    assert [e.item for e in events if e.type == "response.output_item.done"] == whole.output
    calls = (getattr(item, "arguments", getattr(item, "input", "")) for item in whole.output)
    spelt = whole.output_text + "".join(calls)
    assert "".join(event.delta for event in events if event.type.endswith(".delta")) == spelt
    return whole


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def stream(request):
    return request.param


def test_both_endpoints_make_the_same_parallel_calls(sdk, stream):
    wanted = ['{"city": "Lima"}', '{"city": "Quito"}']
    _text, calls, finish, usage = chat(sdk, stream=stream, tools=[chat_tool(WEATHER)])
    response = respond(sdk, stream=stream, tools=[flat_tool(WEATHER)])
    assert (calls, finish) == (wanted, "tool_calls")
    assert [item.arguments for item in response.output] == wanted
    assert response.usage.total_tokens == usage.prompt_tokens + usage.completion_tokens > 0


def test_a_stop_sequence_ends_the_text(scripted, stream):
    assert chat(scripted(SPEECH), stream=stream, stop=["five", " END"])[:3] == (
        "One two three.",
        [],
        "stop",
    )


@pytest.mark.parametrize("limit", ["max_tokens", "max_completion_tokens"])
def test_a_token_limit_cuts_the_text(scripted, stream, limit):
    text, _calls, finish, usage = chat(scripted(SPEECH), stream=stream, **{limit: 2})
    assert (text, finish, usage.completion_tokens) == ("One two ", "length", 2)
    assert chat(scripted({"text": "One two "}), stream=stream, **{limit: 2})[2] == "stop"


def test_a_token_limit_cuts_a_call_in_its_arguments(scripted, stream):
    _text, calls, finish, _usage = chat(scripted(CALLS), stream=stream, max_tokens=5)
    assert (calls, finish) == (['{"city": '], "length")


@pytest.mark.parametrize("rule", [SPEECH, CALLS])
def test_a_cut_response_is_incomplete(scripted, stream, rule):
    response = respond(scripted(rule), stream=stream, max_output_tokens=16)
    assert response.incomplete_details.reason == "max_output_tokens"
    assert (response.status, response.usage.output_tokens) == ("incomplete", 16)


def test_the_journal_is_the_same_for_every_endpoint(scripted, http):
    client = scripted()
    brief = {"role": "system", "content": "Be brief."}
    tools, history = [chat_tool(WEATHER)], [brief, user(QUESTION)]
    message = (
        client.chat.completions.create(model="lab", messages=history, tools=tools)
        .choices[0]
        .message
    )
    results = [{"role": "tool", "tool_call_id": c.id, "content": "Sun"} for c in message.tool_calls]
    chat(client, stream=True, messages=[*history, message.model_dump(), *results], tools=tools)
    fields = {"instructions": "Be brief.", "tools": [flat_tool(WEATHER)]}
    first = respond(client, stream=True, **fields)
    outputs = [
        {"type": "function_call_output", "call_id": call.call_id, "output": "Sun"}
        for call in first.output
    ]
    respond(client, stream=False, input=[user(QUESTION), *first.output, *outputs], **fields)
    respond(client, stream=False, input=outputs, previous_response_id=first.id, **fields)
    calls = http.get(str(client.base_url.join("../journal"))).json()["calls"]
    asked, answered, *others = [call | {"at": None} for call in calls]
    assert others == [asked, answered, answered]
    assert answered["reply"]["text"] == "Here is what I found: Sun; Sun"


class Trip(pydantic.BaseModel):
    city: str
    nights: int
    note: str | None


def test_the_sdks_helpers_parse_and_stream_a_schema(sdk):
    text, trip = "I will stay 3 nights in Lima.", Trip(city="Lima", nights=3, note=None)
    with sdk.chat.completions.stream(model="m", messages=[user(text)], response_format=Trip) as s:
        assert s.get_final_completion().choices[0].message.parsed == trip
    with sdk.responses.stream(model="m", input=text, text_format=Trip) as s:
        assert s.get_final_response().output_parsed == trip


def test_json_mode_gives_an_object():
    choice = said(user("Plan in JSON to buy tea and jam"), response_format={"type": "json_object"})
    assert json.loads(choice["message"]["content"]) == {"plan": ["tea", "jam"]}


@pytest.mark.parametrize(
    ("text", "fields", "names"),
    [
        (QUESTION, {"tool_choice": "none"}, []),
        ("Hello", {"tool_choice": "auto"}, []),
        ("Hello", {"tool_choice": "required"}, ["get_weather"]),
        (QUESTION, {"tool_choice": chat_tool({"name": "ring"})}, ["ring"]),
        (QUESTION, {"parallel_tool_calls": False}, ["get_weather"]),
    ],
)
def test_the_choice_of_tools_is_obeyed(text, fields, names):
    choice = said(user(text), tools=[chat_tool(WEATHER), chat_tool(function("ring"))], **fields)
    assert [call["function"]["name"] for call in choice["message"].get("tool_calls", [])] == names


def test_several_choices_and_the_models(sdk):
    assert len(sdk.chat.completions.create(model="m", messages=[user()], n=3).choices) == 3
    assert [model.id for model in sdk.models.list()] == ["lab"]
    assert sdk.models.retrieve("any-name").id == "any-name"


def test_the_old_functions_get_one_call_at_a_time(scripted, stream):
    client, fields = scripted({"times": 1, "calls": CALLS["calls"] * 2}), {"functions": [WEATHER]}
    made = client.chat.completions.create(model="m", messages=[user()], stream=stream, **fields)
    choices = [chunk.choices[0] for chunk in made] if stream else made.choices
    parts = [choice.delta if stream else choice.message for choice in choices]
    arguments = "".join(part.function_call.arguments for part in parts if part.function_call)
    assert json.loads(arguments) == CALLS["calls"][0]["arguments"]
    assert choices[-1].finish_reason == "function_call"
    assert not any(part.tool_calls for part in parts)


def test_a_loop_with_the_old_functions_ends():
    history = [user(QUESTION)]
    for weather in ("Fog", "Rain"):
        history.append(said(*history, functions=[WEATHER])["message"])
        history.append({"role": "function", "name": "get_weather", "content": weather})
    assert said(*history, functions=[WEATHER])["message"]["content"].endswith("Fog; Rain")


def test_a_custom_tool_is_called_with_free_text(sdk, stream):
    tools = [{"type": "custom", "name": "recite"}]
    first = respond(sdk, stream=stream, tools=tools)
    (call,) = first.output
    assert (call.type, call.name, call.input) == ("custom_tool_call", "recite", QUESTION)
    output = {"type": "custom_tool_call_output", "call_id": call.call_id, "output": "Fog"}
    answer = respond(sdk, stream=stream, tools=tools, input=[user(), call, output])
    assert answer.output_text.endswith("Fog")


def test_a_custom_tool_is_called_in_chat_too(sdk):
    custom = {"type": "custom", "custom": {"name": "recite"}}
    fields = {"model": "m", "tools": [chat_tool(WEATHER), custom]}
    made = sdk.chat.completions.create(messages=[user()], tool_choice=custom, **fields)
    (call,) = made.choices[0].message.tool_calls
    assert (call.custom.name, call.custom.input) == ("recite", "Hi")
    history = [user(), made.choices[0].message, result(call.id, "Fog")]
    assert chat(sdk, stream=False, messages=history, **fields)[0].endswith("Fog")


FLAT = flat_tool(WEATHER)
GROUP = {"type": "namespace", "name": "sky", "description": "", "tools": [FLAT]}


def update(**tools):
    return {"type": "configuration_update", "tools": tools}


@pytest.mark.parametrize(
    ("tools", "before", "called"),
    [
        ([GROUP], [], {"sky"}),
        ([], [{"type": "additional_tools", "role": "developer", "tools": [FLAT]}], {None}),
        ([], [update(add=[{"definition": FLAT}])], {None}),
        ([GROUP], [update(remove=[{"type": "namespace", "name": "sky"}])], set()),
        (
            [GROUP, FLAT],
            [update(replace=[{"reference": {"type": "namespace", "name": "sky"}}])],
            {"sky"},
        ),
    ],
)
def test_tools_may_come_in_a_namespace_or_in_the_input(sdk, tools, before, called):
    output = respond(sdk, stream=False, tools=tools, input=[*before, user(QUESTION)]).output
    assert {item.namespace for item in output if item.type == "function_call"} == called


def test_logprobs_spell_the_text(scripted, stream):
    client, fields = scripted({"text": "Añil y más"}), {"top_logprobs": 3, "stream": stream}
    made = client.chat.completions.create(model="m", messages=[user()], logprobs=True, **fields)
    choices = [chunk.choices[0] for chunk in made] if stream else made.choices
    in_chat = [one for choice in choices if choice.logprobs for one in choice.logprobs.content]
    response = respond(client, include=["message.output_text.logprobs"], **fields)
    for tokens in (in_chat, response.output[0].content[0].logprobs):
        assert b"".join(bytes(one.bytes) for one in tokens).decode() == "Añil y más"
        assert {len(one.top_logprobs) for one in tokens} == {3}
