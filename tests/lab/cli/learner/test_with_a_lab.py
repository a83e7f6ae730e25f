"""A learner's commands, typed into a lab that runs without Docker."""

import json
import os
import re
import shlex
import subprocess
import tempfile

import pytest

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.goldens import assert_golden
from tests.labs import eventually, shell_without_docker

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("learner")]


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    shell = shell_without_docker(tmp_path_factory.mktemp("home"))
    assert "No Docker engine answers" in shell.lab("up").stderr
    assert "lab start plan-and-stop" in shell.lab("check", status=2).stderr
    yield shell
    assert "has stopped" in shell.lab("down").stdout


@pytest.fixture
def file(shell):
    """The Python starter, fresh."""
    path = shell.folder / "project/plan-and-stop/agent.py"
    for old in path.parent.glob("*"):
        old.unlink()
    shell.lab("start", "plan-and-stop")
    return path


def test_the_first_step_leads_to_the_second(shell, file, module):
    assert_golden("check-starter", shell.lab("check", status=1).stdout)
    assert "Step 1 of 7" in shell.lab("read").stdout
    file.write_text(shell.lab("solution", "--step", "1").stdout)
    assert shell.lab("run").stdout == 'The model says: ["bread", "milk", "kiwi"]\n'
    assert_golden("trace", shell.lab("trace").stdout)
    assert_golden("check-first-step", shell.lab("check", status=1).stdout)
    assert "Step 2 of 7" in shell.lab("read").stdout
    assert "Run the steps: hint 1 of" in shell.lab("hint").stdout


def test_a_step_that_breaks_is_pointed_out_and_a_fresh_starter_is_at_step_one(shell, file, module):
    right = module.program(Runtime.PYTHON, Language.EN, 3)
    file.write_text(right)
    shell.lab("check", status=1)
    file.write_text(right.replace("after {used}", "after {usde}"))
    assert "This used to work" in shell.lab("check", status=1).stdout
    assert "name 'usde' is not defined" in shell.lab("hint").stdout
    assert "Step 4 of 7" in shell.lab("read").stdout
    file.write_text(right.replace("Step {", "Stp {"))
    assert "Step 2 passed last time" in shell.lab("check", status=1).stdout
    shell.lab("reset")
    assert "Step 1 of 7" in shell.lab("read").stdout


def test_the_command_in_a_report_replays_that_very_case(shell, file, module):
    right = module.program(Runtime.PYTHON, Language.ES)
    file.write_text(right.replace("if cents is None else 0", "if cents is None else failures"))
    report = shell.lab("check", status=1, LAB_LANG="es").stdout
    assert "Cuentas todos los fallos" in report
    replay = shlex.split(re.search(r"lab (run .*)", report)[1])
    printed = re.findall(r"Has impreso +(.*)", report)
    assert printed
    assert shell.lab(*replay, status=1).stdout.splitlines()[: len(printed)] == printed
    file.write_text(right)
    assert re.search(r"✓ The case .*fail-ok-fail\)? passes", shell.lab(*replay).stdout)


def test_a_run_that_crashes_shows_the_learners_line_and_one_sentence(shell, file):
    file.write_text("import json, sys\nprint('so far', file=sys.stderr)\njson.loads('no')\n")
    assert_golden("run-crash", shell.lab("run", status=1).stderr)
    assert "agent.py, line 3: The text is not valid JSON" in shell.lab("trace").stdout
    replayed = shell.lab("run", "--case", "fail-ok-fail", status=1, LAB_LANG="es")
    assert (replayed.stdout + replayed.stderr).count("agent.py, línea 3: El texto no es") == 1


def test_the_trace_of_1464_calls_has_its_start_its_end_and_true_totals(shell):
    shell.lab("start", "agent-loop")
    file = shell.folder / "project/agent-loop/agent.py"
    file.write_text(f"""{file.read_text()}
spent = 0
for number in range(1, 1465):
    spent += ask([{{"role": "user", "content": f"Call {{number}}"}}])["usage"]["total_tokens"]
print(spent)
""")
    spent = int(shell.lab("run").stdout)
    trace = " ".join(shell.lab("trace").stdout.split())
    assert re.findall(r"Call (\d+)", trace) == list(map(str, [*range(1, 12), *range(1461, 1465)]))
    assert "Calls to the model in the whole run: 1464." in trace
    assert f"Budget used 1464 of 5 Cost of the run {spent} tokens" in trace


def test_the_trace_of_endless_printing_has_its_start_and_says_more_than(shell, file):
    file.write_text(
        "import os, signal, time\n"
        "for n in range(1, 40_000): print(f'Step {n}: no price')\n"
        "os.kill(os.getppid(), signal.SIGINT)\n"
        "time.sleep(60)\n"
    )
    shell.lab("run", status=130)
    assert_golden("trace-endless", shell.lab("trace").stdout)


def test_any_file_can_be_checked_and_a_worse_attempt_does_not_lower_the_mark(shell, file, module):
    other = shell.folder / "elsewhere" / "my plan.py"
    other.parent.mkdir()
    other.write_text(module.program(Runtime.PYTHON, Language.EN))
    assert json.loads(shell.lab("check", "plan-and-stop", other, "--json").stdout)["score"] == 20
    shell.lab("check", status=1)
    assert "Best mark: 20 of 20" in shell.lab("list").stdout


def test_watch_marks_again_on_each_save(shell, file):
    file.write_text("1 / 0")
    (other := file.with_name("tarea.py")).write_text("import openai\nprint(1)")
    with tempfile.NamedTemporaryFile("r") as log, open(log.name, "a") as output:
        watch = subprocess.Popen([shell.command, "watch"], env=shell.environment, stdout=output)
        try:
            eventually(lambda: log.seek(0) or "ZeroDivisionError" in log.read())
            # The second save falls in the same second as the first, however slow this test is.
            first, draft = file.stat(), file.parent.with_name("draft")
            draft.write_text("undefined_name")
            os.utime(draft, ns=(first.st_atime_ns, first.st_mtime_ns))
            draft.replace(file)
            eventually(lambda: log.seek(0) or "NameError" in log.read())
            assert watch.poll() is None
            assert log.seek(0) or "and not tarea.py" in log.read()
        finally:
            other.unlink()
            watch.terminate()
            watch.wait()


def test_a_command_works_in_a_shell_whose_folder_was_deleted(shell, file):
    script = 'cd "$1" && rm -r "$1" && "$2" start plan-and-stop && "$2" read'
    assert "Step 1 of 7" in shell.run("bash", "-c", script, "-", file.parent, shell.command).stdout


def test_in_the_labs_shell_a_program_also_runs_by_itself(shell, file, module):
    file.write_text(module.program(Runtime.PYTHON, Language.EN))
    ran = shell.lab("shell", typed="python plan-and-stop/agent.py", SHELL="sh")
    assert "Step 3: no price for kiwi" in ran.stdout


@pytest.mark.node
def test_a_learner_can_work_in_javascript_and_spanish(shell, file):
    file.unlink()
    shell.lab("start", "plan-and-stop", "--js", "--lang", "es")
    assert "Paso 1" in file.with_suffix(".js").read_text()
    assert "await ask(PROMPT)" in shell.lab("read", "1").stdout
    file.with_suffix(".js").write_text(shell.lab("solution", "--lang=es").stdout)
    assert shell.lab("run").stdout.endswith("Resultado: terminado tras 3 pasos\n")
