import gc
import tracemalloc

import pytest

from stoplab_ai.journal import MAX_WRITTEN_BYTES, Gap
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Rule, Scenario
from stoplab_ai.tokens import Usage

from tests.asking import (
    CHAT,
    RESPONSES,
    asks_for,
    chat_tool,
    function,
    mock_with,
    result,
    said,
    send,
    user,
)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CHAT, lambda n: {"messages": [user(f"{n} " * 20_000)]}),
        (RESPONSES, lambda n: {"input": f"{n} " * 20_000}),
        ("/v1/conversations", lambda n: {"items": [user(f"{n} " * 20_000)]}),
        (
            CHAT,
            lambda n: {"messages": [user()], "tools": [chat_tool(function("f", f"{n} " * 20_000))]},
        ),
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
        (" " * 60_000, [*range(4), *range(192, 205)]),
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


def test_a_coding_agents_run_is_kept_whole_although_each_call_repeats_the_last():
    mock, history = mock_with({"text": "Yes"}), [user("Rules. " * 4000)]
    tools = [chat_tool(function(f"tool_{n}", "It does a lot. " * 100)) for n in range(8)]
    for number in range(60):
        history += [asks_for(f"c{number}"), result(f"c{number}", f"line {number}\n" * 300)]
        said(*history, tools=tools, mock=mock)
        said(user(f"A title for {number}"), mock=mock)
    journal = mock.journal.contents()
    assert journal.gap is None
    assert [len(call.messages) for call in journal.calls[::2]] == list(range(3, 123, 2))
    assert journal.calls[-2].messages[-1].text == history[-1]["content"]


def test_what_calls_share_still_counts_towards_the_size_of_the_written_journal():
    mock = mock_with({"text": "Yes"})
    for _number in range(50):
        said(user("x" * 500_000), mock=mock)
    journal = mock.journal.contents()
    assert MAX_WRITTEN_BYTES / 2 < len(journal.model_dump_json()) < MAX_WRITTEN_BYTES
