import json

import pytest

from stoplab_ai.mock import Mock
from stoplab_grader.authoring import (
    Ask,
    Scenario,
    Trace,
    holds,
    is_error,
    model_calls,
    script,
    sends_back,
    sends_back_error,
)

from tests.asking import result, said, user


@pytest.mark.parametrize(
    ("text", "value", "found"),
    [
        (json.dumps({"city": "Bogotá"}), "bogotá", True),
        (json.dumps(json.dumps(["Bogotá\nLima"])), "Bogotá", True),
        (json.dumps("one\nLima"), "Lima", True),
        (repr('"O\'Neill"'), "O'Neill", True),
        ("[[19]]", 19, True),
        ("[[190]]", 19, False),
        ("Limassol", "Lima", False),
    ],
)
def test_a_value_is_found_whole_however_it_was_escaped(text, value, found):
    assert holds(text, value) is found


@pytest.mark.parametrize(
    ("text", "failed"),
    [
        ('{"error": "no"}', True),
        ("ValueError: no", True),
        ('{"error": null}', False),
        ("19", False),
    ],
)
def test_an_error_is_told_by_its_word(text, failed):
    assert is_error(text) is failed


def test_results_are_matched_to_their_calls_in_any_order():
    mock = Mock(Scenario(rules=script([Ask(name="a"), Ask(name="b")], Ask(name="c"))))
    asks = said(user(), mock=mock)["message"]
    first, second = (call["id"] for call in asks["tool_calls"])
    said(user(), asks, result(second, "Error: no"), result(first, "19"), mock=mock)
    trace = Trace(events=tuple(mock.journal.calls))
    expectations = [
        *(sends_back(1, 19), sends_back(1, 20), sends_back_error(1), sends_back(2)),
        *(sends_back_error(2, "no"), sends_back(3), sends_back(4), model_calls(2), model_calls(1)),
    ]
    assert [(failure := e.judge(trace)) and failure.sign for e in expectations] == [
        *(None, "call 1 got other values", "call 1 got no error", "call 2 got an error"),
        *(None, "call 3 unanswered", "call 4 not reached", None, "2 model calls"),
    ]
