import gc
import tracemalloc

import pytest

from stoplab_ai.journal import Gap
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Rule, Scenario
from stoplab_ai.tokens import Usage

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


@pytest.mark.parametrize(
    ("padding", "kept"),
    [
        ("", [*range(40), *range(45, 205)]),
        (" " * 60_000, [0, 1, *range(199, 205)]),
        (" " * 600_000, [204]),
    ],
    ids=["short", "long", "huge"],
)
def test_a_full_journal_keeps_its_start_and_its_end_and_counts_the_rest(padding, kept):
    every = []
    mock = Mock(Scenario(rules=(Rule(text="Yes"),)), every.append)
    for number in range(205):
        said(user(f"{number}{padding}"), mock=mock)
    journal = mock.journal.contents()
    assert [int(call.messages[0].text) for call in journal.calls] == kept
    dropped = [call for number, call in enumerate(every) if number not in kept]
    assert journal.gap == Gap(
        after=every.index(dropped[0]),
        calls=len(dropped),
        usage=sum((call.usage for call in dropped), Usage()),
    )
