import pytest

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
