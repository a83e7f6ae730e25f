import gc
import tracemalloc

import pytest

from tests.asking import CHAT, RESPONSES, mock_with, said, send, user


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
    mock, held = mock_with({"text": "Yes"}), []
    tracemalloc.start()
    for start in (100, 200):
        for number in range(start, start + 40):
            send(path, body(number), mock)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 100_000


def test_a_journal_keeps_the_latest_200_calls():
    mock = mock_with()
    for number in range(205):
        said(user(str(number)), mock=mock)
    assert [call.messages[0].text for call in mock.journal.calls] == list(map(str, range(5, 205)))
