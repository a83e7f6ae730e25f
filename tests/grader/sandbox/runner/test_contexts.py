"""JavaScript in a context of a warm Node is marked as under plain `node`."""

import pytest

from stoplab_ai.scenario import Error, Rule, Scenario
from stoplab_ai.text import Language
from stoplab_grader.grading.grade import grade
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program, StartMode
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending

pytestmark = pytest.mark.node

# The model's reply is the code to run, so one program and one warm Node serve many examples.
OBEYS = """
const post = () => fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
  method: "POST",
  headers: {"Authorization": "Bearer lab", "Content-Type": "application/json"},
  body: JSON.stringify({model: "lab", messages: [{role: "user", content: "¿Qué?"}]}),
  signal: AbortSignal.timeout(60000),
});
post().then((response) => response.json()).then((body) => eval(body.choices[0].message.content));
"""
IN_A_CONTEXT = [
    "console.log('ñ %d', 1, [1, {a: null}], new Map([[1, 2]])); console.error('aside')",
    "console.log(body.choices instanceof Array, process.env.TASK, process.env.NONE)",
    "setTimeout(console.log, 20, 'late'); clearTimeout(setTimeout(console.log, 5, 'never'))",
    "post().then(async (r) => console.log(r.ok, r.status, r.headers.get('Content-Type')))",
    "console.log('?' + new URLSearchParams({a: 'ñ &', b: 1})); new Promise(() => {})",
    "setTimeout(console.log, 5, 'never'); try { process.exit() } finally { console.log('never') }",
    "console.log('before'); null.crash",
    "process.exit(3)",
    "console.log([].left, fetch.left, globalThis.left);"
    "Array.prototype.left = fetch.left = globalThis.left = 1",
]
BEYOND_A_CONTEXT = [
    "process.env.BUDGET ??= 3; console.log(typeof process.env.BUDGET)",
    "console.log(require('fs').readdirSync('.'), typeof Buffer)",
    "try { process.stdout.write('out') } catch {}",
    "post().then((response) => console.log(response.body.locked))",
    "fetch('http://127.0.0.1:1').catch((error) => console.log(error.message))",
]


def obeying(code):
    return Scenario(rules=(Rule(text=code, times=1), Rule(error=Error(status=503))))


def program(sandbox, source=OBEYS, *, warm=True, seconds=60):
    submission = Submission.of_source(Runtime.JAVASCRIPT, source)
    return Program(submission, sandbox, Limits(seconds=seconds), warm=warm)


def behaviour(started, code):
    trace = started.run(obeying(code), {"TASK": "shop"})
    return trace.lines, [call.messages for call in trace.calls], trace.exit_code, trace.crashed


def test_a_context_does_what_plain_node_does_and_keeps_nothing_for_the_next():
    with program(ProcessSandbox()) as warm, program(ProcessSandbox(), warm=False) as plain:
        warm.run(obeying("0"))
        for code in IN_A_CONTEXT:
            expected = behaviour(plain, code)
            assert behaviour(warm, code) == expected, code
        assert behaviour(warm, code) == expected
        assert warm.mode is StartMode.CONTEXT


@pytest.mark.parametrize("code", BEYOND_A_CONTEXT)
def test_plain_node_takes_over_from_a_program_that_needs_more(code):
    with program(ProcessSandbox()) as warm, program(ProcessSandbox(), warm=False) as plain:
        warm.run(obeying("0"))
        assert behaviour(warm, code) == behaviour(plain, code)
        assert warm.mode is StartMode.PLAIN


@pytest.mark.docker
@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("for (;;) console.log('x'.repeat(999))", Ending.OUTPUT),
        ("for (;;);", Ending.TIME),
    ],
)
def test_a_limit_holds_in_a_context_and_spares_the_next_run(docker_sandbox, code, ending):
    with program(docker_sandbox, seconds=2 if ending is Ending.TIME else 60) as warm:
        warm.run(obeying("0"))
        assert warm.run(obeying(code)).ending is ending
        assert warm.run(obeying("console.log('fine')")).lines == ["fine"]


def test_a_failure_that_plain_node_does_not_share_costs_nothing(tiny):
    """Only under plain `node` does a function know its caller's file."""
    source = OBEYS.replace("eval(body.choices[0].message.content)", "say(body)") + (
        "const isPlain = new Error().stack.includes('loader');"
        "function say({choices: [{message: {content}}]}) {"
        "  console.log(`Result: ${isPlain ? content : 'done'} after 0 steps`) }"
    )
    submission, failed = Submission.of_source(Runtime.JAVASCRIPT, source), []
    report = grade(tiny, submission, ProcessSandbox(), 1, Language.EN, failed=failed.append)
    assert (report.score, failed) == (3, [])


def test_a_program_that_differs_in_its_first_case_is_left_to_plain_node():
    with program(ProcessSandbox(), "console.log(new Error().stack.includes('loader'))") as warm:
        assert [warm.run(Scenario()).lines for _run in range(2)] == [["true"], ["true"]]


def test_the_solution_never_needs_more_than_a_context(module):
    with program(ProcessSandbox(), module.program(Runtime.JAVASCRIPT, Language.EN)) as warm:
        for name in ("ok-ok-fail", "no-model", "not-json"):
            warm.run(module.cases_named(name, 1, Language.EN)[0][1].scenario)
        assert warm.mode is StartMode.CONTEXT
