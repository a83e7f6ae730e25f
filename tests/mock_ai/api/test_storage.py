"""Stored responses and conversations, as the openai SDK reads them with strict validation on."""

import json

import openai
import pytest

from tests.asking import RESPONSES, WEATHER, flat_tool, mock_with, send, user

ASK = {"model": "lab", "input": "Weather in Lima?", "tools": [flat_tool(WEATHER)]}


def output_for(response):
    return {"type": "function_call_output", "call_id": response.output[0].call_id, "output": "Fog"}


def texts(items):
    return [item.content[0].text for item in items]


def test_a_response_is_kept_until_it_is_deleted(sdk):
    made = sdk.responses.create(**ASK, metadata={"a": "b"}, reasoning={"effort": "low"})
    assert (made.metadata, made.reasoning.effort) == ({"a": "b"}, "low")
    assert sdk.responses.retrieve(made.id) == made
    sdk.responses.delete(made.id)
    for name in (made.id, sdk.responses.create(**ASK, store=False).id):
        with pytest.raises(openai.NotFoundError, match="No stored response"):
            sdk.responses.retrieve(name)


def test_the_input_is_listed_in_pages(sdk):
    name = sdk.responses.create(model="lab", input=[user(str(n)) for n in range(5)]).id
    first = sdk.responses.input_items.list(name, limit=2)
    assert (texts(first.data), first.has_more, texts(first)) == (["4", "3"], True, list("43210"))
    assert texts(sdk.responses.input_items.list(name, limit=2, order="asc")) == list("01234")
    for wrong in ({"limit": 101}, {"order": "up"}, {"include": ["all"]}):
        with pytest.raises(openai.BadRequestError, match=next(iter(wrong))):
            sdk.responses.input_items.list(name, **wrong)


def test_a_reference_stands_for_a_stored_item(sdk):
    first = sdk.responses.create(**ASK)
    (question,) = sdk.responses.input_items.list(first.id)
    references = [{"id": question.id}, {"type": "item_reference", "id": first.output[0].id}]
    second = sdk.responses.create(**ASK | {"input": [*references, output_for(first)]})
    assert second.output_text == "Here is what I found: Fog"
    kinds = [item.type for item in sdk.responses.input_items.list(second.id, order="asc")]
    assert kinds == ["message", "function_call", "function_call_output"]
    with pytest.raises(openai.BadRequestError, match="twice"):
        sdk.responses.create(model="lab", input=references[:1] * 2)
    with pytest.raises(openai.NotFoundError, match="No stored item has the id gone"):
        sdk.responses.create(model="lab", input=[{"id": "gone"}])


def test_a_conversation_carries_the_history(sdk):
    talk = sdk.conversations.create(items=[{"role": "developer", "content": "Be brief."}])
    first = sdk.responses.create(**ASK, conversation=talk.id)
    second = sdk.responses.create(
        **ASK | {"input": [output_for(first)]}, conversation={"id": talk.id}
    )
    assert (second.output_text, second.conversation.id) == ("Here is what I found: Fog", talk.id)
    kinds = [item.type for item in sdk.conversations.items.list(talk.id, order="asc")]
    assert kinds == ["message", "message", "function_call", "function_call_output", "message"]


def test_a_conversation_and_its_items_can_be_changed_and_deleted(sdk):
    name, items = sdk.conversations.create().id, sdk.conversations.items
    assert list(items.list(name)) == []
    assert sdk.conversations.update(name, metadata={"a": "b"}) == sdk.conversations.retrieve(name)
    one, two = items.create(name, items=[user("One"), {"role": "assistant", "content": "Two"}]).data
    assert items.retrieve(two.id, conversation_id=name) == two
    assert items.delete(one.id, conversation_id=name).metadata == {"a": "b"}
    assert texts(items.list(name)) == ["Two"]
    assert sdk.conversations.delete(name).deleted
    with pytest.raises(openai.NotFoundError, match="No conversation"):
        sdk.responses.create(**ASK, conversation=name)


def test_a_cut_reply_leaves_the_conversation_ready_for_a_retry(scripted):
    client = scripted({"cut": True, "times": 1})
    name = client.conversations.create().id
    with pytest.raises(openai.APIConnectionError):
        client.responses.create(**ASK, conversation=name)
    assert list(client.conversations.items.list(name)) == []


def test_a_background_response_is_queued_and_then_fetched(scripted):
    responses = scripted({"text": "Done"}).responses
    queued = responses.create(**ASK, background=True)
    assert (queued.status, queued.output) == ("queued", [])
    assert responses.retrieve(queued.id).output_text == "Done"
    for name in (queued.id, responses.create(**ASK).id):
        with pytest.raises(openai.BadRequestError, match="has finished"):
            responses.cancel(name)


def test_a_slow_background_response_can_be_cancelled(scripted):
    client = scripted({"text": "Late", "delay": 60}, timeout=30)
    talk, responses = client.conversations.create().id, client.responses
    name = responses.create(**ASK, background=True, conversation=talk).id
    steps = (responses.retrieve, responses.cancel, responses.cancel, responses.retrieve)
    assert [step(name).status for step in steps] == ["in_progress", *["cancelled"] * 3]
    assert texts(client.conversations.items.list(talk)) == [ASK["input"]]


def test_a_background_stream_can_be_resumed(sdk):
    events = list(sdk.responses.create(**ASK, background=True, stream=True))
    again = sdk.responses.retrieve(events[0].response.id, stream=True, starting_after=2)
    assert list(again) == events[3:]
    with pytest.raises(openai.BadRequestError, match="streamed again"):
        sdk.responses.retrieve(sdk.responses.create(**ASK).id, stream=True)


def test_tokens_are_counted_as_a_response_would_count_them(sdk):
    first = sdk.responses.create(**ASK)
    for fields in (
        ASK,
        {"model": "m", "previous_response_id": first.id, "input": [output_for(first)]},
    ):
        counted = sdk.responses.input_tokens.count(**fields).input_tokens
        assert counted == sdk.responses.create(**fields).usage.input_tokens


def test_a_history_that_outgrows_the_context_is_refused_or_truncated():
    mock, long = mock_with({"text": "Yes"}), [user(letter * 200_000) for letter in "abc"]
    first = json.loads(send(RESPONSES, {"input": long}, mock).body)["id"]
    more = {"previous_response_id": first, "input": [*long, user("Last")]}
    assert b"context_length_exceeded" in send(RESPONSES, more, mock).body
    assert send(RESPONSES, more | {"truncation": "auto"}, mock).status == 200
    assert [message.text[0] for message in mock.journal.calls[-1].messages] == list("abcL")


def test_items_that_count_as_no_tokens_cannot_grow_without_end():
    mock, thought = mock_with(), {"type": "compaction", "encrypted_content": "x" * 900_000}
    name = json.loads(send("/v1/conversations", {}, mock).body)["id"]
    for path, body in [
        (f"/v1/conversations/{name}/items", {"items": [thought]}),
        (RESPONSES, {"conversation": name, "input": [thought]}),
    ]:
        assert [send(path, body, mock).status for _try in range(3)][-1] == 400
