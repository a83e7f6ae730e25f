"""A run's events and totals, above all for a run that is too long to show or to record."""

import re

import pytest

from stoplab_ai.conversation import Message, Reply
from stoplab_ai.journal import Call, Gap
from stoplab_ai.text import Language
from stoplab_ai.tokens import Usage
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.checks.gauges import Gauges
from stoplab_grader.grading.timeline import timeline_of
from stoplab_grader.report import Count, Totals
from stoplab_grader.trace import Ending, Printed, Trace

BY_CALLS = Gauges(budget=5)
BY_LINES = Gauges(budget=3, step_line=re.compile(r"Step \d+:"), works=re.compile("ok"))


def call(question="Hi"):
    messages = (Message("user", question),)
    return Call(status=200, messages=messages, reply=Reply("Yes"), usage=Usage(7, 2))


def uses(*statuses):
    return [
        ToolUse(method="GET", path="/weather", query={"city": str(n)}, status=status)
        for n, status in enumerate(statuses)
    ]


def steps(count):
    return Printed(stream="stdout", text="".join(f"Step {n + 1}: no\n" for n in range(count)))


def read(*events, gauges=BY_CALLS, **more):
    timeline = timeline_of(Trace(events=events, **more), gauges, Language.EN)
    return timeline.events(Language.EN), timeline.totals


def notes(events):
    return [event.text for event in events if event.kind == "cut"]


def test_each_call_has_its_tokens_and_the_total_includes_the_calls_that_are_left_out():
    events, totals = read(*[call()] * 40)
    assert [event.tokens for event in events[:4]] == [None, Usage(7, 2)] * 2
    assert notes(events) == ["48 lines are left out here, because the run is long."]
    assert totals == Totals(steps=Count(number=40), calls=40, tokens=Usage(280, 80))


def test_the_most_failures_in_a_row_are_true_when_they_fall_in_the_part_that_is_left_out():
    events, totals = read(*uses(*[200] * 15, 500, 500, 500, *[200] * 15))
    assert {event.failures for event in events} == {None, 0}
    assert totals.failures == Count(number=3)


@pytest.mark.parametrize("after", [0, 2, 40])
def test_calls_that_the_journal_dropped_are_counted_and_named(after):
    gap = Gap(after=after, calls=1264, usage=Usage(1264 * 7, 1264 * 2))
    events, totals = read(*[call()] * 200, gap=gap)
    assert totals == Totals(steps=Count(number=1464), calls=1464, tokens=Usage(10248, 2928))
    used = [event.used for event in events if event.kind == "reply"]
    assert used == [*range(1, min(after, 11) + 1), *range(1460, 1465)]
    (note,) = notes(events)
    assert "too long to keep. Calls to the model in the whole run: 1464." in note


def test_failures_in_a_row_across_a_gap_are_only_known_to_be_more():
    events, totals = read(*uses(*[500] * 200), gap=Gap(after=40, uses=300))
    assert totals.failures == Count(number=159, is_more=True)
    assert [event.failures for event in events if event.failures] == list(range(1, 12))


def test_failures_in_a_row_are_known_again_once_something_has_worked():
    events, _totals = read(*uses(500, 500, 200, 500), gap=Gap(after=1, uses=300))
    assert [event.failures for event in events if event.kind == "answer"] == [1, None, 0, 1]


@pytest.mark.parametrize("ending", [Ending.OUTPUT, Ending.INTERRUPTED])
def test_endless_printing_shows_its_start_and_gauges_that_say_more_than(ending):
    events, totals = read(call(), steps(20_000), gauges=BY_LINES, ending=ending, is_output_cut=True)
    assert totals.steps == totals.failures == Count(number=998, is_more=True)
    assert [event.used for event in events] == [None, None, *range(1, 21), None]
    assert events[-1].text == (
        "The rest of the run is left out, because your program printed more than 256 KiB."
    )


def test_long_output_that_was_all_kept_is_counted_exactly():
    events, totals = read(steps(5000), gauges=BY_LINES)
    assert (totals.steps, events[-1].text) == (Count(number=5000), "Step 5000: no")


def test_calls_are_still_counted_after_the_output_was_cut():
    events, totals = read(steps(2000), *[call()] * 30, is_output_cut=True)
    assert (totals.steps, totals.tokens) == (Count(number=30), Usage(210, 60))
    assert len(notes(events)) == 1


@pytest.mark.parametrize(
    ("question", "asked_in", "made_in"),
    [
        ("Lima", Language.ES, Language.ES),
        ("Lima", Language.EN, Language.EN),
        ("¿Qué tiempo hace en Lima?", Language.EN, Language.ES),
        ("What is the weather in Lima?", Language.ES, Language.EN),
    ],
)
def test_what_the_run_said_keeps_its_language_and_our_sentences_take_the_readers(
    question, asked_in, made_in
):
    lost = call(question).model_copy(update={"cut": True})
    timeline = timeline_of(Trace(events=(lost,)), BY_CALLS, asked_in)
    request, error = timeline.events(Language.ES)
    assert (request.text, request.language) == (question, made_in)
    assert ("conexión" in error.text, error.language) == (True, None)
