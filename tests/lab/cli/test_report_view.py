"""How a report and a run read in a terminal."""

import pytest
from rich.console import Console

from stoplab.api.report_text import news_of
from stoplab.api.runs import RunView
from stoplab.cli.learner.run import show_verdict
from stoplab.cli.report_view import show_report, show_run
from stoplab.cli.terminal import Terminal
from stoplab_ai.text import Language
from stoplab_grader.report import Event, Scales, Totals

from tests.school import report_of

RED = ("\x1b[31m", "\x1b[1;31m")


def in_colour(report, passed_before, *, everything=False):
    out, news = Terminal(Language.EN), news_of(report, passed_before)
    out.console = Console(force_terminal=True, color_system="standard", no_color=False, width=100)
    with out.console.capture() as shown:
        show_report(out, report, "a.py", "--case {}".format, everything=everything, news=news)
    return shown.get()


@pytest.mark.parametrize("everything", [False, True])
def test_passing_a_step_comes_first_and_nothing_after_it_reads_as_a_failure(everything):
    shown = in_colour(report_of(1), 0, everything=everything)
    assert "✓ You have passed step 1: ask" in shown.splitlines()[0]
    assert ("Step 2 of 2: echo" in shown, "Still to do: echo" in shown) == (True, True)
    assert [sign for sign in (*RED, "✗", "Not passed", "fails") if sign in shown] == []


def test_a_failure_is_headed_by_its_steps_number_and_title():
    lines = in_colour(report_of(1), 1).splitlines()
    heading = next(n for n, line in enumerate(lines) if "Step 2 of 2: echo" in line)
    assert lines[heading + 1].startswith(f"{RED[1]}Not passed: echo")


def test_a_case_is_named_by_its_title_and_replayed_by_its_id(capsys):
    report = report_of(1)
    check = report.checks[1]
    example = check.example.model_copy(update={"title": "A silent model"})
    checks = (report.checks[0], check.model_copy(update={"example": example}))
    shown = in_colour(report.model_copy(update={"checks": checks}), 1)
    assert ("fails is “A silent model”" in shown, "--case a" in shown) == (True, True)
    view = RunView(trace=(), case="silent", title="El modelo calla", check="Repite")
    show_verdict(Terminal(Language.ES), view, with_crash=False)
    assert "«El modelo calla» (silent)" in capsys.readouterr().out


@pytest.mark.parametrize(("language", "notes"), [(Language.EN, 1), (Language.ES, 0)])
def test_one_line_says_that_a_run_was_made_in_another_language(capsys, language, notes):
    events = [Event(kind="stdout", text="Hola", language=Language.ES)] * 2
    show_run(Terminal(language), events, Scales(), Totals())
    assert len(capsys.readouterr().out.splitlines()) == 3 + notes
