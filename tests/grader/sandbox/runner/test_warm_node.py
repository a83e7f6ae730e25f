"""JavaScript in a warm Node does what it does under plain `node`, run after run."""

import re

import pytest

from stoplab_ai.scenario import Error, Rule, Scenario
from stoplab_ai.text import Language
from stoplab_grader.crashes.diagnosis import diagnose
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending

from bench.javascript import behaviour, every_program
from tests.grader.crashes.test_javascript_errors import CRASHES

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
# Each of these runs twice. It first prints whatever it is about to change.
IN_ONE_PROCESS = [
    "console.log('ñ %d', 1, [1, {a: null}], new Map([[1, 2]]), post()); console.error('aside')",
    "console.log(body.choices instanceof Array, body.constructor === Object, process.env.TASK)",
    "fetch('http://127.0.0.1:1').catch((e) => console.log(e instanceof TypeError, e.message))",
    "try { require('fs').readFileSync('none') } catch (e) { console.log(e instanceof Error) }",
    "setTimeout(console.log, 20, 'late'); clearTimeout(setTimeout(console.log, 5, 'never'))",
    "post().then(async (r) => console.log(r.ok, r.status, r.body.locked, [...r.headers.keys()]))",
    "console.log(require.main === module, process.argv.length, typeof fs); new Promise(() => {})",
    "setInterval(console.log, 5, 'never'); try { process.exit() } finally { console.log('never') }",
    "(async () => { for (;;) try { await post(); process.exit(2) } catch {} })()",
    "post(); console.log('before'); setTimeout(console.log, 50, 'never'); null.crash",
    "process.on('exit', (code) => console.log('exit', code)); process.exitCode = 3",
    "process.on('exit', (code) => console.log('exit', code)); throw new RangeError('no')",
    "process.on('uncaughtException', (e) => console.log(e.message)); throw new Error('caught')",
    "process.on('unhandledRejection', (e) => console.log(e)); Promise.reject('caught')",
    "Promise.reject('stuck')",
    "process.on('SIGINT', () => {}); console.log(process.listenerCount('SIGINT'))",
    "console.log([].left, fetch.left, typeof left); Array.prototype.left = fetch.left = left = 1",
    "console.log(JSON.stringify(1), Date.now() > 0); JSON.stringify = Date.now = () => 0",
    "console.log(require('fs').left, Response.prototype.left);"
    "require('fs').left = Response.prototype.left = 1",
    "const { log } = console; console.log = (text) => log('>', text); console.log('a')",
    "const write = process.stdout.write.bind(process.stdout);"
    "process.stdout.write = (text) => write('>' + text); console.log('a')",
    "console.count(); console.group('in'); console.log('a')",
    "console.log(process.env.LEFT); process.env.LEFT ??= 3; console.log(typeof process.env.LEFT)",
    "const fs = require('fs'); console.log(fs.readdirSync('.')); fs.writeFileSync('left', '')",
    "console.log(process.cwd() === __dirname); process.chdir('/')",
    "console.log(++require('./counter.js').count)",
    "import('./counter.mjs').then((counter) => console.log(counter.next()))",
    "setTimeout(console.log, 30, 'never').unref(); AbortSignal.timeout(30).onabort = console.log",
    "setTimeout(() => console.log(performance.now() < 1e3 * (process.uptime() + 0.1)), 60)",
    "require('readline').createInterface(process.stdin).on('close', () => console.log('closed'))",
    "console.log(require('fs').readFileSync(0, 'utf8'), process.stdin.isTTY)",
    "require('http').get(process.env.TOOLS_URL + '/tickets', (r) => r.pipe(process.stdout))",
    "console.log(require('child_process').execSync('echo a').toString())",
    "new (require('worker_threads').Worker)('console.log(1)', {eval: true})",
    "process.once('beforeExit', () => setTimeout(console.log, 1, 'more'))",
]
IN_A_PROCESS_EACH = [
    "console.log(Object.isFrozen(Array.prototype)); Object.freeze(Array.prototype)",
    "require('child_process').spawn('sleep', ['999'], {detached: true, stdio: 'ignore'}).unref()",
    "new (require('worker_threads').Worker)('setInterval(() => {}, 9)', {eval: true}).unref()",
    "console.log(require('fs').openSync('agent.js') > 0)",
    "require('net').createServer().listen('socket', () => console.log('up')).unref()",
    "require('timers/promises').setTimeout(999_000).then(console.log); process.exit()",
    "process.on('beforeExit', () => console.log('empty'))",
    "console.log('last'); process.stdout.end()",
    "setTimeout(() => { throw 'a text' })",
]
BESIDE = {
    "counter.js": b"exports.count = 0",
    "counter.mjs": b"let count = 0; export const next = () => ++count",
}
OWN_PROCESS = "console.log(process.pid)"


def obeying(code):
    return Scenario(rules=(Rule(text=code, times=1), Rule(error=Error(status=503))))


OBEDIENT = Submission(entry="agent.js", files={"agent.js": OBEYS.encode(), **BESIDE})


def program(sandbox, submission=OBEDIENT, *, warm=True, seconds=60):
    return Program(submission, sandbox, Limits(seconds=seconds), warm=warm)


def obeyed(started, code):
    return behaviour(OBEDIENT, started.run(obeying(code), {"TASK": "shop"}))


def process_of(started):
    return started.run(obeying(OWN_PROCESS)).lines[0]


def test_one_process_does_what_plain_node_does_and_keeps_nothing_for_the_next_run(sandbox):
    with program(sandbox) as warm, program(sandbox, warm=False) as plain:
        for code in IN_ONE_PROCESS:
            expected = obeyed(plain, code)
            assert [obeyed(warm, code), obeyed(warm, code)] == [expected] * 2, code
            # A busy machine may lose a process now and then, but not every time.
            pairs = ((process_of(warm), obeyed(warm, code), process_of(warm)) for _try in range(5))
            assert any(before == after for before, _run, after in pairs), code


@pytest.mark.parametrize("code", IN_A_PROCESS_EACH)
def test_a_run_that_cannot_be_cleaned_up_after_takes_its_process_with_it(code):
    with program(ProcessSandbox()) as warm, program(ProcessSandbox(), warm=False) as plain:
        before, expected = process_of(warm), obeyed(plain, code)
        assert [obeyed(warm, code), obeyed(warm, code)] == [expected] * 2
        assert process_of(warm) != before


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("for (;;) console.log('x'.repeat(999))", Ending.OUTPUT),
        ("(async () => { for (;;) await post() })()", Ending.CALLS),
        ("for (const kept = [];;) kept.push(Buffer.alloc(1e7, 1))", Ending.MEMORY),
        ("for (;;);", Ending.TIME),
        ("setInterval(() => {}, 9)", Ending.TIME),
    ],
)
def test_a_limit_holds_in_a_warm_node_and_spares_the_next_run(sandbox, code, ending):
    with program(sandbox, seconds=1 if ending is Ending.TIME else 60) as warm:
        warm.run(obeying("0"))
        assert warm.run(obeying(code)).ending is ending
        assert warm.run(obeying("console.log('fine')")).lines == ["fine"]


@pytest.mark.slow
@pytest.mark.parametrize("source", [pytest.param(c[1], id=c[0]) for c in CRASHES[::3]])
def test_a_crash_is_explained_as_under_plain_node(source):
    submission, explained = Submission.of_source(Runtime.JAVASCRIPT, source), []
    variables = {"URL": "http://127.0.0.1:1", "CLOSED": "http://127.0.0.1:2"}
    for warm in (True, False):
        with program(ProcessSandbox(), submission, warm=warm) as started:
            trace = started.run(Scenario(), variables)
        diagnosis = diagnose(trace, submission.entry, submission.files)
        explained.append(re.sub(r"/tmp/\S+/project", "", repr(diagnosis)))
    assert explained[0] == explained[1] != "None"


@pytest.mark.slow
@pytest.mark.parametrize("name", list(every_program())[::2])
def test_our_programs_do_what_they_do_under_plain_node(course, name):
    """This tries two cases of every other one. `python -m bench.javascript` tries them all."""
    module, submission = every_program()[name]
    cases = [c for check in course.module(module).checks for c in check.cases(1, Language.EN)]
    cases, found = [cases[index] for index in (len(cases) // 2, -1)], []
    for warm in (True, False):
        with program(ProcessSandbox(), submission, warm=warm) as started:
            found.append(
                [behaviour(submission, started.run(c.scenario, c.variables)) for c in cases]
            )
    assert found[0] == found[1]
