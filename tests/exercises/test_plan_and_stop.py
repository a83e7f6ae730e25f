"""Real programs, right and wrong, against the module's checks."""

import re
from pathlib import Path

import pytest

from stoplab_ai.text import Language
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission, read_submission
from stoplab_grader.verify.proof import Harness

from tests.tiny import with_checks

PROGRAMS = Path(__file__).parents[1] / "programs"


def solution(module, old="", new="", language=Language.EN):
    source = module.program(Runtime.PYTHON, language)
    assert not old or source.count(old) == 1
    return source.replace(old, new)


def graded(module, source, seed=3, language=Language.EN):
    content = source if isinstance(source, bytes) else source.encode()
    submission = Submission(entry="agent.py", files={"agent.py": content})
    return grade(module, submission, ProcessSandbox(), seed, language)


@pytest.mark.parametrize(
    ("case", "line"),
    [
        ("empty", "done after 0 steps"),
        ("ok-ok-fail", "done after 3 steps"),
        ("fail-ok-fail", "done after 3 steps"),
        ("fail-fail-ok", "stuck after 2 steps"),
        ("ok-fail-fail", "stuck after 3 steps"),
        ("ok-fail-fail-ok", "stuck after 3 steps"),
        ("ok-ok-fail-fail", "budget after 3 steps"),
        ("ok-ok-ok-ok", "budget after 3 steps"),
    ],
)
def test_the_plans_at_the_edges_expect_what_the_lesson_says(module, case, line):
    _check, last = module.cases_named(case, 1, Language.EN)[-1]
    assert f"Result: {line}" in last.expected.en


def test_every_pattern_of_up_to_four_steps_is_a_case(module):
    names = {case.id for check in module.checks for case in check.cases(1, Language.EN)}
    patterns = [name for name in names if re.fullmatch(r"(-?(ok|fail)){1,4}", name)]
    assert len(patterns) == 2 + 4 + 8 + 16


def test_no_step_leaves_room_for_doubt_under_any_seed(module):
    """No product hides inside another word, as pan does in empanada. A plural is no other word."""
    products = "pan|leche|naranja|bread|milk|orange"
    hidden = re.compile(rf"\w(?:{products})|(?:{products})(?!s\b)\w", re.I)
    cases = [c for n in range(20) for check in module.checks for c in check.cases(n, Language.EN)]
    replies = {rule.text for case in cases for rule in case.scenario.rules if rule.text}
    assert len(replies) > 100
    assert [reply for reply in replies if hidden.search(reply)] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "style", ["sdk", "asyncio", "several-files", pytest.param("es-module", marks=pytest.mark.node)]
)
def test_a_right_program_in_another_style_gets_full_marks(module, style):
    report = grade(module, read_submission(PROGRAMS / style), ProcessSandbox(), 5, Language.EN)
    assert (report.first_failure, report.score) == (None, 20)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_solution_saved_on_windows_is_read_rightly(module, encoding):
    source = solution(module, language=Language.ES).replace("\n", "\r\n")
    assert not source.isascii()
    assert graded(with_checks(module, "prices"), source.encode(encoding)).score == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"orange": 60', '"orange": 61'),
        ('"milk": 110, ', ""),
        ('FIXED_PLAN = ["bread", "milk"]', 'FIXED_PLAN = ["milk", "bread"]'),
        ("product in step.lower()", "step.lower() in product"),
        ("product in step.lower()", "step.lower().endswith(product)"),
        ("product in step.lower()", "product in step.lower().split()"),
        ("step.lower()", "step[:1].lower() + step[1:]"),
        ('reply.index("[")', 'reply.rindex("[")'),
        (" : end + 1]", " :]"),
        ("for step in plan:", "for step in reversed(plan):"),
        ("for step in plan:", "for step in dict.fromkeys(plan):"),
        ("costs {cents} cents", "costs {cents / 100:.2f}"),
        ("used == BUDGET", "used - failures == BUDGET"),
        ("            break", "            pass"),
        ("after {used} steps", "after {len(plan)} steps"),
    ],
)
def test_a_small_wrong_change_loses_marks(module, old, new):
    harness = Harness(module, ProcessSandbox(), 3)
    verdict = harness.first_failure({"agent.py": solution(module, old, new)}, module.steps)
    assert verdict.check is not module.checks[0]  # A change that does not compile proves nothing.


@pytest.mark.slow
def test_a_wrong_program_gets_the_same_mark_from_every_seed_and_language(module):
    source = solution(module, "for step in plan:", "for step in sorted(plan):")
    reports = [graded(module, source, 1), graded(module, source, 2, language=Language.ES)]
    first, second = ([check.score for check in report.checks] for report in reports)
    assert first == second
    assert 0 < sum(first) < 20


def test_a_preview_in_the_form_of_a_step_line_is_pointed_out(module):
    preview = "for n, s in enumerate(plan, 1): print(f'Step {n}: {s}')\n    used = 0"
    report = graded(with_checks(module, "step-lines"), solution(module, "used = 0", preview))
    assert "preview" in report.first_failure.example.advice


def test_steps_past_the_first_failing_one_earn_points_but_are_not_yet(module):
    report = graded(module, solution(module, "step.lower()", "step"))
    assert report.score == 18
    assert [step.status for step in report.steps] == ["passed", "failed", *["not-yet"] * 5]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("unruly", "words"),
    [
        ("while reply == '[]': pass", "never stopped"),
        ("while reply == '[]': print('again')", "output was cut"),
        ("while reply == '[]': plan += ['x' * 10**7 + str(len(plan))]", "memory limit"),
    ],
    ids=["hangs", "floods", "grows"],
)
def test_going_wild_on_an_empty_plan_costs_only_that_check(module, unruly, words):
    report = graded(module, solution(module, "used = 0", f"{unruly}\n    used = 0"))
    assert [check.id for check in report.checks if check.status != "passed"] == ["empty-plan"]
    assert words in report.first_failure.example.actual
