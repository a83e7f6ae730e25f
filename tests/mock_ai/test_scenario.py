import json

import pytest

from stoplab_ai.exchange import ApiError
from stoplab_ai.scenario import read_scenario

from tests.asking import WEATHER, asks_for, chat_tool, mock_with, result, said, user

AFTER_A_TOOL = [user(), asks_for("a"), result("a", "No such city")]


@pytest.mark.parametrize(
    ("when", "fitting", "other"),
    [
        ({"mentions": ["café con leche"]}, [user("Un CAFE con leche")], [user("Un café")]),
        ({"lacks": ["tea"]}, [user("steam")], [user("Tea?")]),
        ({"language": "es"}, [user("¿Qué hora es?")], [user("What time is it?")]),
        ({"turn": 2}, AFTER_A_TOOL, [user(), user()]),
        ({"after": "tool"}, AFTER_A_TOOL, [*AFTER_A_TOOL, user()]),
        ({"result": ["no such"]}, AFTER_A_TOOL, [*AFTER_A_TOOL, asks_for("b"), result("b")]),
    ],
)
def test_a_rule_answers_only_what_it_fits(when, fitting, other):
    mock = mock_with({"when": when, "text": "Yes"}, {"text": "No"})
    replies = [
        said(*messages, mock=mock)["message"]["content"] for messages in (other, fitting) * 2
    ]
    assert replies == ["No", "Yes", "No", "Yes"]


def test_a_side_request_does_not_use_up_a_rule():
    mock = mock_with({"when": {"offers": "get_weather"}, "times": 1, "text": "Yes"}, {"text": "No"})
    requests = ({}, {"tools": [chat_tool(WEATHER)]}, {"tools": [chat_tool(WEATHER)]})
    assert [said(user(), mock=mock, **r)["message"]["content"] for r in requests] == [
        "No",
        "Yes",
        "No",
    ]


def test_a_faulty_call_is_repeated_for_ever_each_time_with_a_new_id():
    mock, history = (
        mock_with({"calls": [{"name": "no_such_tool", "arguments": '{"a": '}]}),
        [user()],
    )
    for _turn in range(20):
        message = said(*history, mock=mock)["message"]
        (call,) = message["tool_calls"]
        assert call["function"] == {"name": "no_such_tool", "arguments": '{"a": '}
        history += [message, result(call["id"])]
    assert len({message["tool_call_id"] for message in history[2::2]}) == 20


def test_a_reply_with_calls_can_have_the_finish_reason_of_an_answer():
    choice = said(user(), mock=mock_with({"calls": [{"name": "get_weather"}], "finish": "stop"}))
    assert (choice["finish_reason"], len(choice["message"]["tool_calls"])) == ("stop", 1)


def test_a_text_can_quote_the_results():
    choice = said(*AFTER_A_TOOL, mock=mock_with({"text": "It says: {result}."}))
    assert choice["message"]["content"] == "It says: No such city."


@pytest.mark.parametrize(
    ("text", "null_content", "content"), [("", False, ""), ("", True, None), ("Hi", True, "Hi")]
)
def test_an_empty_text_can_be_sent_as_null(text, null_content, content):
    mock = mock_with({"text": text, "null_content": null_content})
    assert said(user(), mock=mock)["message"]["content"] == content


def only(*names):
    tools = [chat_tool({"name": name}) for name in names]
    return {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": tools}}


@pytest.mark.parametrize(
    ("choice", "obedient"),
    [
        ("none", "No calls"),
        (chat_tool({"name": "a"}), "No calls"),
        (only("a"), "No calls"),
        (only("a", "b"), "Calling"),
        ("required", "Calling"),
    ],
)
@pytest.mark.parametrize("ignores", [False, True])
def test_a_rule_obeys_tool_choice_unless_it_asks_not_to(choice, obedient, ignores):
    rule = {"text": "Calling", "calls": [{"name": "a"}, {"name": "b"}], "times": 1}
    mock = mock_with(rule | {"ignore_tool_choice": ignores}, {"text": "No calls"})
    tools = [chat_tool({"name": name}) for name in "ab"]
    message = said(user(), mock=mock, tools=tools, tool_choice=choice)["message"]
    assert message["content"] == ("Calling" if ignores else obedient)
    assert mock.playback.uses[0] == bool(message.get("tool_calls"))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"intents": [{"write": "a"}]}, "intents[0] is wrong: give it exactly one of the fields"),
        ({"intents": [{"read": "a", "say": "b"}]}, "exactly one of the fields read, replace, run"),
        ({"intents": ["read"]}, "exactly one of the fields"),
        ({"intents": [{"run": "a", "trys": 2}]}, "no field rules[0].intents[0].trys. Check"),
        ({"intents": [{"replace": "a", "old": "b"}]}, "intents[0].new is wrong: Field required"),
        ({"intents": [{"replace": "a", "old": "b", "new": "b"}]}, "take that text out of old"),
        ({"intents": [{"replace": "a", "old": "", "new": "b"}]}, "at least 1 character"),
        ({"intents": [{"read": "a\nb"}]}, "intents[0].read is wrong: a path is one line"),
        ({"intents": [{"say": "a"}], "cut": True}, "cannot have cut, so give that its own rule"),
    ],
)
def test_faulty_intents_are_refused_with_the_cause(rule, words):
    with pytest.raises(ApiError) as refusal:
        read_scenario(json.dumps({"rules": [rule]}).encode())
    assert words in refusal.value.text.en
