import gc
import tracemalloc

import pytest

from stoplab_ai import journal, mock_store
from stoplab_ai.exchange import ApiError
from stoplab_ai.scenario import Scenario

from tests.asking import (
    CHAT,
    RESPONSES,
    WEATHER,
    asks_for,
    chat_tool,
    playing,
    result,
    said,
    send,
    user,
)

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
    mock = playing({"when": when, "text": "Yes"}, {"text": "No"})
    replies = [
        said(*messages, mock=mock)["message"]["content"] for messages in (other, fitting) * 2
    ]
    assert replies == ["No", "Yes", "No", "Yes"]


def test_a_side_request_does_not_use_up_a_rule():
    mock = playing({"when": {"offers": "get_weather"}, "times": 1, "text": "Yes"}, {"text": "No"})
    requests = ({}, {"tools": [chat_tool(WEATHER)]}, {"tools": [chat_tool(WEATHER)]})
    assert [said(user(), mock=mock, **r)["message"]["content"] for r in requests] == [
        "No",
        "Yes",
        "No",
    ]


def test_a_faulty_call_is_repeated_for_ever_each_time_with_a_new_id():
    mock, history = playing({"calls": [{"name": "no_such_tool", "arguments": '{"a": '}]}), [user()]
    for _turn in range(20):
        message = said(*history, mock=mock)["message"]
        (call,) = message["tool_calls"]
        assert call["function"] == {"name": "no_such_tool", "arguments": '{"a": '}
        history += [message, result(call["id"])]
    assert len({message["tool_call_id"] for message in history[2::2]}) == 20


def test_a_text_can_quote_the_results():
    choice = said(*AFTER_A_TOOL, mock=playing({"text": "It says: {result}."}))
    assert choice["message"]["content"] == "It says: No such city."


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CHAT, lambda n: {"messages": [user(f"{n} " * 20_000)]}),
        (RESPONSES, lambda n: {"input": f"{n} " * 20_000}),
        (
            RESPONSES,
            lambda n: {
                "input": [
                    {"type": "function_call_output", "call_id": f"{n}" * 20_000, "output": ""}
                ]
            },
        ),
    ],
)
def test_memory_does_not_grow_with_the_calls(path, body):
    mock, held = playing({"text": "Yes"}), []
    tracemalloc.start()
    for start in (100, 200):
        for number in range(start, start + 40):
            send(path, body(number), mock)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 100_000


def test_a_journal_keeps_the_latest_calls():
    mock = playing()
    for number in range(journal.MAX_CALLS + 5):
        said(user(str(number)), mock=mock)
    assert [call.messages[0].text for call in mock.journal.calls][:2] == ["5", "6"]


def test_the_least_recently_used_scenario_is_dropped_but_never_one_from_a_file():
    scenarios = mock_store.MockStore({"file": Scenario()})
    used, idle = scenarios.add(Scenario()), scenarios.add(Scenario())
    for _count in range(mock_store.MAX_MOCKS - 1):
        scenarios.get(used)
        scenarios.add(Scenario())
    assert scenarios.get("file")
    assert scenarios.get(used)
    with pytest.raises(ApiError, match="was dropped"):
        scenarios.get(idle)
