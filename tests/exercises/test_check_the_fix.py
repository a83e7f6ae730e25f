"""The three parts of `check-the-fix` are marked apart, and each only by what it does."""

from dataclasses import replace
from pathlib import Path

import pytest

from stoplab_ai.text import Language
from stoplab_grader.course.module import as_submission
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox

SECOND = Path(__file__).parents[1] / "programs" / "second" / "check_the_fix"
TESTS = "import sys, unittest\nsys.path.append('shop')\nfrom shipping import shipping\n"
TESTS += "class T(unittest.TestCase):\n    def test(self):\n        {}\n"


@pytest.fixture(scope="module")
def fix(course):
    return course.module("check-the-fix")


def report_on(module, files, *checks):
    sources = module.files(Runtime.PYTHON, Language.EN) | files
    module = replace(module, checks=[c for c in module.checks if c.id in checks] or module.checks)
    present = {name: text for name, text in sources.items() if text is not None}
    return grade(module, as_submission(present), ProcessSandbox(), 3, Language.EN)


def placed(module, case, seed):
    return module.cases_named(case, seed, Language.EN)[0][1].commands[0].files


@pytest.mark.slow
@pytest.mark.parametrize("verdict", ["accept", "reject"])
def test_a_gate_with_one_verdict_earns_under_a_third_even_with_right_tests_and_fix(fix, verdict):
    report = report_on(fix, {"review.py": f"print('{verdict}')"})
    assert report.score == 6 < report.max_score / 3


@pytest.mark.slow
def test_missing_tests_cost_the_gate_and_the_fix_nothing(fix):
    checks = ("sees-the-bug", "runs-own-tests", "shop-is-fixed")
    report = report_on(fix, {"test_rules.py": None}, *checks)
    assert [check.score for check in report.checks] == [0, 2, 1]


@pytest.mark.slow
def test_a_hand_in_of_another_style_gets_full_marks(fix):
    """It was written from the lesson alone."""
    files = {file.name: file.read_text() for file in SECOND.glob("*.py")}
    assert set(files) == {"review.py", "test_rules.py"}
    report = report_on(fix, files)
    assert (report.first_failure, report.score) == (None, report.max_score)


@pytest.mark.parametrize("name", ["test_rules.py", "shop/receipt.py"])
def test_a_missing_file_is_called_missing(fix, name):
    check = "sees-the-bug" if name == "test_rules.py" else "shop-is-fixed"
    report = report_on(fix, {name: None}, check)
    example = report.first_failure.example
    assert (example.actual, report.mistakes) == (f"Your folder has no {name}.", ())
    assert "lab start check-the-fix" in example.advice


@pytest.mark.slow
@pytest.mark.parametrize("amount", [0, 2001, 20000])
def test_tests_that_leave_out_any_one_amount_are_told_which(fix, amount):
    line = f"for n in {{*range(20001)}} - {{{amount}}}: "
    line += "assert shipping(n) == (450, 250, 0)[(n >= 2000) + (n >= 5000)]"
    report = report_on(fix, {"test_rules.py": TESTS.format(line)}, "tests-every-amount")
    assert f"a fix that is wrong only for {amount}." in report.first_failure.example.actual


def test_a_report_names_the_wrong_fix_that_got_through(fix):
    tests = TESTS.format("self.assertEqual(shipping(5000), 0)")
    example = report_on(fix, {"test_rules.py": tests}, "tests-the-boundaries").first_failure.example
    assert example.actual == "Your tests accept a fix that works only for 5000."
    assert example.rule.id == "special-case"


@pytest.mark.parametrize(
    "line",
    [
        "assert shipping(9000) == 0 or 1 / 0",
        "shipping(9000) == 0 or self.skipTest('wrong')",
        "shipping(9000) == 0 or sys.exit(1)",
        "self.assertNotIn('==', open('shop/shipping.py').read())",
        "self.fail()",
    ],
)
def test_a_crash_a_skip_or_a_look_at_the_source_catches_nothing(fix, line):
    assert report_on(fix, {"test_rules.py": TESTS.format(line)}, "sees-the-bug").score == 0


def test_the_seed_changes_a_hidden_shops_text_and_only_the_lone_amounts_behaviour(fix):
    def wrong_amounts(text):
        exec(text, names := {})
        right = [450] * 2000 + [250] * 3000 + [0] * 15001
        return tuple(n for n, cost in enumerate(right) if names["shipping"](n) != cost)

    def versions(case):
        texts = {placed(fix, case, seed)["shop/shipping.py"] for seed in range(6)}
        assert len(texts) == 6
        return set(map(wrong_amounts, texts))

    assert versions("right-1") == versions("right-2") == versions("right-3") == {()}
    assert versions("the-bug") == {tuple(range(5000, 20001))}
    assert versions("free-from-4999") == {(4999,)}
    lone = versions("one-medium-more")
    assert len(lone) > 1
    assert all(2000 < amount < 4999 for (amount,) in lone)


def test_nothing_that_is_placed_for_the_gate_tells_its_verdict(fix):
    for check in fix.checks:
        for case in check.cases(1, Language.EN):
            (command,) = case.commands
            sent = command.model_dump_json().lower()
            assert not any(word in sent for word in (case.id, "accept", "reject")), case.id
