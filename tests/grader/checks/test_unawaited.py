"""A forgotten `await` fails the gate, and what only looks like one does not."""

import pytest

from stoplab_ai.scenario import Rule, Scenario
from stoplab_grader.checks.expectations import calls_the_model
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

from tests.grader.sandbox.test_contract import ASK

PYTHON = f"{ASK}\nasync def later(): return ask()\n"
JAVASCRIPT = """
const ask = async () => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  headers: { Authorization: "Bearer lab" },
  body: JSON.stringify({ model: "lab", messages: [{ role: "user", content: "Hi" }] }),
});
"""


def failure_of(runtime, source, reply="Hello"):
    with Program(Submission.of_source(runtime, source), ProcessSandbox(), Limits()) as program:
        return calls_the_model().failure_in(program.run(Scenario(rules=(Rule(text=reply),))))


@pytest.mark.node
@pytest.mark.parametrize(
    "line", ["console.log('Says:', ask())", "console.log(`${ask()}`)", "console.error([ask()])"]
)
def test_a_printed_promise_fails_although_the_model_was_called(line):
    failure = failure_of(Runtime.JAVASCRIPT, JAVASCRIPT + line)
    assert (failure.sign, "Promise" in failure.line) == ("unawaited", True)
    assert "await" in failure.advice.en


@pytest.mark.parametrize(
    ("line", "sign", "words"),
    [
        ("ask(); print(later())", "unawaited", "not ready yet"),
        ("print(later())", "no call", "not ready yet"),
        ("later()", "no call", "never ran"),
        ("[later(), 1 / 0]", "crash ZeroDivisionError", "crashed"),
    ],
)
def test_a_coroutine_that_never_ran_is_explained_and_recorded_signs_stay(line, sign, words):
    failure = failure_of(Runtime.PYTHON, PYTHON + line)
    assert failure.sign == sign
    assert words in failure.actual.en


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        ("import asyncio; print(asyncio.run(later()))", "Hello"),
        ("spare = later(); print(ask())", "Hello"),
        ("ask(); print(later()); print('Result: done after 1 step')", "Hello"),
        ("print(ask())", "Node shows Promise { <pending> }"),
    ],
)
def test_a_program_that_waits_for_its_reply_passes(line, reply):
    assert failure_of(Runtime.PYTHON, PYTHON + line, reply) is None
