"""`lab run --case` starts a program as marking does."""

from stoplab.api.runs import CaseView
from stoplab.guest.run import run_program
from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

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
