"""`lab run --case` starts a program as marking does."""

from stoplab.api.runs import CaseView
from stoplab.guest.run import run_commands, run_program
from stoplab_ai.scenario import Scenario
from stoplab_grader.command import Command
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.sending import Sent

from tests.labs import lab_ai

SOURCE = "import time; print(set('abcdefghijklmnop'), time.tzname)"


def test_a_replay_has_the_set_order_and_time_zone_of_marking(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "5")
    monkeypatch.setenv("TZ", "EST5")
    entry = tmp_path / "agent.py"
    entry.write_text(SOURCE)
    case = CaseView(id="one", seed=1, scenario=Scenario(), variables={})
    with lab_ai(tmp_path) as url:
        replay = run_program(entry, case, url, lambda: None)
    submission = Submission.of_source(Runtime.PYTHON, SOURCE)
    with Program(submission, ProcessSandbox(), Limits()) as program:
        assert program.run(Scenario()).lines == replay.lines != []


def test_a_replay_takes_no_limit_from_the_shell_or_from_a_dotenv_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MAX_STEPS", "1")
    (tmp_path / ".env").write_text("MAX_FAILURES=1\nTASK=mine\n")
    entry = tmp_path / "agent.py"
    entry.write_text(
        "import os, dotenv\ndotenv.load_dotenv(override=True)\n"
        "print(*map(os.getenv, ['MAX_STEPS', 'MAX_FAILURES', 'TASK']))"
    )
    case = CaseView(id="one", seed=1, scenario=Scenario(), variables={"TASK": "given"})
    with lab_ai(tmp_path) as url:
        assert run_program(entry, case, url, lambda: None).lines == ["None None given"]
        assert run_program(entry, None, url, lambda: None).lines == ["1 1 mine"]


def test_a_replay_of_several_commands_goes_as_in_marking_and_only_in_a_copy(tmp_path):
    source = b"import httpx, os, sys\nurl = os.environ['TOOLS_URL']\n"
    source += b"httpx.post(f'{url}/messages', json={'to': 'Ana', 'text': open('text').read()})\n"
    source += b"print(*sys.argv[1:], file=open('log', 'a'))"
    sent = Sent("agent.py", {"agent.py": source, "text": b"mine"}, None)
    commands = (Command(arguments=("a",)), Command(arguments=("b",), files={"text": "placed"}))
    case = CaseView(id="one", seed=1, scenario=Scenario(), variables={}, commands=commands)
    with lab_ai(tmp_path) as url:
        replay = run_commands(sent, tmp_path / "copy", case, url, lambda: None)
    submission = Submission(entry=sent.entry, files=sent.files)
    with Program(submission, ProcessSandbox(), Limits()) as program:
        marked = program.run(Scenario(), {}, commands)

    def facts(trace):
        return [(r.command, r.files, r.changed, len(r.uses), r.state.messages) for r in trace.runs]

    assert facts(replay) == facts(marked)
    assert [message["text"] for message in marked.state.messages] == ["mine", "placed"]
    assert (tmp_path / "copy/log").read_text() == "a\nb\n"
