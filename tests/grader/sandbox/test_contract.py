"""What every sandbox must do. Each test runs against both back ends."""

import textwrap
from dataclasses import replace

import pytest

from stoplab_ai.scenario import Rule, Scenario, When
from stoplab_grader.checks.endings import bad_ending
from stoplab_grader.command import Command
from stoplab_grader.crashes.diagnosis import diagnose, own_traceback
from stoplab_grader.limits import Limits
from stoplab_grader.sandbox.program import Program
from stoplab_grader.sandbox.runner.environment import INSTALL_VARIABLES
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending, Printed

ASK = """
import json, os, urllib.request
def ask(text="Hi"):
    body = json.dumps({"model": "lab", "messages": [{"role": "user", "content": text}]}).encode()
    headers = {"Authorization": "Bearer lab", "Content-Type": "application/json"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as response:
        return json.load(response)["choices"][0]["message"]["content"]
"""
ROOMY = Limits(seconds=60)


def says(text):
    return Scenario(rules=(Rule(text=text),))


def program(sandbox, source, limits=ROOMY, entry="agent.py", files=None):
    files = {entry: textwrap.dedent(source).encode(), "model.py": ASK.encode(), **(files or {})}
    return Program(Submission(entry=entry, files=files), sandbox, limits)


def run(sandbox, source, limits=ROOMY, **options):
    with program(sandbox, source, limits, **options) as started:
        return started.run(says("hello"))


def test_calls_and_output_are_traced_in_order(sandbox):
    trace = run(sandbox, "import model; print('¿antes?'); print(model.ask('why'))")
    before, call, after = trace.events
    assert before == Printed(stream="stdout", text="¿antes?\n")
    assert (call.messages[0].text, call.reply.text) == ("why", "hello")
    assert after == Printed(stream="stdout", text="hello\n")
    assert (trace.ending, trace.exit_code) == (Ending.EXITED, 0)


@pytest.mark.node
def test_javascript_reaches_the_model_with_fetch(sandbox):
    source = (
        "fetch(process.env.OPENAI_BASE_URL + '/models', {headers: {authorization: 'Bearer lab'}})"
    )
    assert run(sandbox, f"{source}.then(r => console.log(r.status))", entry="a.js").lines == ["200"]


def test_every_run_starts_from_the_files_as_they_were_sent(sandbox):
    source = """
        import os, pathlib, model
        left = pathlib.Path(os.environ["TMPDIR"], "left")
        print(model.ask(), open("data/note").read(), left.exists())
        open("data/note", "w").write("changed")
        left.touch()
        os.chmod("data", 0)
    """
    with program(sandbox, source, files={"data/note": b"sent"}) as started:
        assert started.run(says("one")).lines == ["one sent False"]
        assert started.run(says("two")).lines == ["two sent False"]


def test_a_program_gets_no_arguments_no_input_and_none_of_our_variables(sandbox, monkeypatch):
    monkeypatch.setenv("LAB_GRADER_TOKEN", "secret")
    source = "import os, sys; print(sys.argv[1:], repr(sys.stdin.read()), __name__, *os.environ)"
    words = run(sandbox, source).lines[0].split()
    assert words[:3] == ["[]", "''", "__main__"]
    assert set(words[3:]) - {"SSL_CERT_FILE", *INSTALL_VARIABLES} == {
        *("AI_URL", "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL", "TOOLS_URL"),
        *("HOME", "LANG", "PATH", "TMPDIR", "TZ"),
        *("PYTHONHASHSEED", "PYTHONUNBUFFERED", "PYTHONUTF8"),
    }


def test_the_promised_libraries_are_there(sandbox):
    assert run(sandbox, "import httpx, openai, pytest, requests; print('ok')").lines == ["ok"]


@pytest.mark.parametrize("entry", ["-c.py", "mi programa (1).py", "ñ.py", "planner"])
def test_a_main_file_may_have_any_name(sandbox, entry):
    assert run(sandbox, "print('ran')", entry=entry).lines == ["ran"]


def test_a_crash_keeps_only_the_learners_own_frames(sandbox):
    trace = run(sandbox, "import json\njson.loads('oops')")
    assert trace.crashed
    assert 'File "agent.py", line 2' in own_traceback(trace)
    assert "decoder.py" not in own_traceback(trace)


def test_an_exit_code_is_no_crash(sandbox):
    trace = run(sandbox, "raise SystemExit(2)")
    assert (trace.exit_code, trace.crashed) == (2, False)


@pytest.mark.parametrize(
    ("source", "limits", "ending", "words"),
    [
        ("while True: pass", Limits(seconds=1), Ending.TIME, "never stopped"),
        (
            "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(999)",
            Limits(seconds=1),
            Ending.TIME,
            "never stopped",
        ),
        (
            "import threading; threading.Thread(target=threading.Event().wait).start()",
            Limits(seconds=1),
            Ending.TIME,
            "never stopped",
        ),
        ("while True: print('x' * 99)", ROOMY, Ending.OUTPUT, "output was cut"),
        ("a = []\nwhile True: a.append(b'x' * 10**6)", ROOMY, Ending.MEMORY, "memory limit"),
        ("import model\nwhile True: model.ask()", ROOMY, Ending.CALLS, "50 calls"),
        (
            "import model\nwhile True: model.ask('x' * 900_000)",
            ROOMY,
            Ending.REQUESTS,
            "sending more than",
        ),
        (
            "import threading, time\nfor _ in range(200): "
            "threading.Thread(target=time.sleep, args=[99]).start()",
            ROOMY,
            Ending.PROCESSES,
            "processes and threads",
        ),
    ],
    ids=["spins", "sleeps", "lingers", "floods", "grows", "calls", "sends", "threads"],
)
def test_each_limit_ends_a_run_and_spares_the_next(sandbox, source, limits, ending, words):
    guarded = f"import model\nif model.ask() == 'misbehave': exec({source!r})\nprint('fine')"
    with program(sandbox, guarded, limits) as started:
        trace = started.run(says("misbehave"))
        assert trace.ending is ending
        assert words in bad_ending(trace).actual.en
        assert len(trace.printed("stdout")) <= limits.output_bytes
        assert started.run(says("behave")).lines == ["fine"]


def test_a_file_cannot_outgrow_the_disk_limit(sandbox):
    trace = run(sandbox, "open('big', 'wb').write(bytes(20 * 1024 * 1024))")
    assert "16 MiB of files" in diagnose(trace, "", {}).advice.en


def test_a_child_that_is_left_behind_is_ended_with_its_run(sandbox):
    source = """
        import os, subprocess, model
        if (pid := model.ask()) == "start":
            print(subprocess.Popen(["sleep", "999"], start_new_session=True).pid)
        else:
            print(os.path.exists(f"/proc/{pid}"))
    """
    with program(sandbox, source) as started:
        pid = started.run(says("start")).lines[0]
        assert started.run(says(pid)).lines == ["False"]


def test_a_program_that_ends_its_runner_fails_that_case_only(sandbox):
    source = """
        import os, model
        if model.ask() == "end it":
            os.kill(os.getppid(), 9)
        print("fine")
    """
    with program(sandbox, source) as started:
        assert started.run(says("end it")).ending is Ending.SANDBOX_LOST
        assert started.run(says("leave it")).lines == ["fine"]


def test_each_run_has_its_own_cases_variables(sandbox):
    with program(sandbox, "import os; print(os.environ.get('TASK'))") as started:
        given = [{"TASK": "a"}, {"TASK": "a"}, {"TASK": "b"}, {}]
        assert [started.run(Scenario(), one).lines[0] for one in given] == ["a", "a", "b", "None"]


@pytest.mark.docker
def test_many_files_cannot_outgrow_a_containers_disk(docker_sandbox):
    trace = run(docker_sandbox, "for n in range(99): open(str(n), 'wb', 0).write(bytes(10**6))")
    assert "16 MiB of files" in diagnose(trace, "", {}).advice.en


def test_bytes_that_are_not_text_do_not_hide_the_next_line(sandbox):
    source = r"import sys; sys.stdout.buffer.write(b'\xff\xfe\x00\n'); print('next')"
    assert run(sandbox, source).lines[-1] == "next"


@pytest.mark.slow
def test_a_slow_start_up_is_not_held_against_the_program(sandbox):
    """No machine loads the SDK within this limit, so the known-good job must widen it."""
    limits = replace(ROOMY, seconds=0.1)
    submission = Submission(entry="a.py", files={"a.py": b"import openai; print('loaded')"})
    with Program(submission, sandbox, limits, warm=False) as started:
        assert started.run(Scenario()).lines == ["loaded"]


def test_a_delayed_reply_holds_up_no_other_and_a_cut_one_breaks_off(sandbox):
    source = """
        import http.client, socket, time, model
        socket.setdefaulttimeout(0.2)
        try:
            model.ask("slow")
        except OSError:
            print("timed out")
        socket.setdefaulttimeout(None)
        started = time.monotonic()
        print(model.ask("late"), time.monotonic() - started >= 0.3)
        try:
            model.ask("cut")
        except http.client.IncompleteRead as error:
            print("cut after", error.partial[:6].decode())
    """
    rules = (
        Rule(when=When(mentions=("slow",)), delay=60),
        Rule(when=When(mentions=("late",)), delay=0.3, text="late"),
        Rule(cut=True),
    )
    with program(sandbox, source) as started:
        assert started.run(Scenario(rules=rules)).lines == [
            "timed out",
            "late True",
            'cut after {"id":',
        ]


def python(code, **options):
    return Command(program="python", arguments=("-c", code), **options)


def test_a_command_finds_its_placed_files_and_the_trace_has_those_that_it_leaves(sandbox):
    code = """if True:
        import os
        print(open('data/año.txt').read(), sorted(os.listdir('data')))
        open('out.bin', 'wb').write(bytes(range(256)) * 300)
        os.remove('model.py')
        os.symlink('/etc/passwd', 'link')
        os.mkfifo('pipe')
    """
    command = python(code, files={"data": None, "data/año.txt": "ñ", "empty": ""})
    with program(sandbox, "print('main')", files={"data/mine.txt": b"1"}) as started:
        trace = started.run(Scenario(), {}, [command])
        assert started.run(Scenario()).lines == ["main"]
    assert trace.lines == ["ñ ['año.txt']"]
    assert set(trace.files) == {"agent.py", "data/año.txt", "empty", "out.bin"}
    assert trace.files["out.bin"] == bytes(range(256)) * 300
    assert trace.changed == ("model.py", "out.bin")


def test_several_runs_share_one_folder_and_one_mock(sandbox):
    source = """
        import model, os, sys
        with open("log.txt", "a") as log:
            print(model.ask(), os.environ["DAY"], *sys.argv[1:], file=log)
    """
    scenario = Scenario(rules=(Rule(text="first", times=1), Rule(text="later")))
    commands = [Command(), Command(arguments=("--resume",), variables={"DAY": "2"})]
    with program(sandbox, source) as started:
        trace = started.run(scenario, {"DAY": "1"}, commands)
        again = started.run(scenario, {"DAY": "1"}, commands[:1])
    assert trace.files["log.txt"] == b"first 1\nlater 2 --resume\n"
    assert [(run.command, len(run.calls)) for run in trace.runs] == [
        ("python agent.py", 1),
        ("python agent.py --resume", 1),
    ]
    assert again.files["log.txt"] == trace.runs[0].files["log.txt"] == b"first 1\n"


def test_a_crash_ends_a_cases_commands_unless_that_one_may_fail(sandbox):
    with program(sandbox, "print('second')") as started:
        crashed, went_on = (
            started.run(Scenario(), {}, [python("1/0", may_fail=may_fail), Command()])
            for may_fail in (False, True)
        )
    assert (len(crashed.runs), bad_ending(crashed).sign) == (1, "crash ZeroDivisionError")
    assert (went_on.runs[0].exit_code, went_on.lines, bad_ending(went_on)) == (1, ["second"], None)


@pytest.mark.parametrize(
    "code", ["[open(str(n), 'w') for n in range(900)]", "open('big', 'w').write('x' * 5_000_000)"]
)
def test_a_command_that_leaves_too_much_is_told_so_and_spoils_no_later_case(sandbox, code):
    with program(sandbox, "print('main')") as started:
        assert bad_ending(started.run(Scenario(), {}, [python(code)])).sign == "files"
        assert started.run(Scenario(), {}, [Command()]).lines == ["main"]
