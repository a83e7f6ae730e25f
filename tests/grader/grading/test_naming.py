"""What a failure is called: its heading, the rule that it quotes, and its mistake."""

import pytest

from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

from tests.tiny import IN_FORMAT_2, write_tiny


def report_on(folder, old, new, *edits, language=Language.EN):
    module = load_course(write_tiny(folder, *IN_FORMAT_2, *edits)).module("echo")
    source = module.program(Runtime.PYTHON, Language.EN)
    assert old in source
    submission = Submission.of_source(Runtime.PYTHON, source.replace(old, new))
    return grade(module, submission, ProcessSandbox(), 7, language)


@pytest.mark.parametrize(
    ("says", "is_named"),
    [
        ("done", True),
        ("{reply.replace('stuck', 'done')}", True),
        ("{'stuck' if reply == 'done' else 'done'}", False),
        ("{reply.replace('budget', 'done').replace('stuck', 'budget')}", False),
    ],
    ids=["the-same", "in-one-case-only", "fails-what-it-must-pass", "another-failure-is-shown"],
)
def test_a_mistake_is_named_when_its_claim_holds_and_explains_the_failure(tmp_path, says, is_named):
    names = [mistake.id for mistake in report_on(tmp_path, "{reply}", says).mistakes]
    assert names == ["always-done"] * is_named


def test_every_part_of_a_claim_must_hold(tmp_path):
    both = ("mistakes.toml", "'stuck|budget' = 'done 0'", "stuck = 'done 0', budget = 'done 0'")
    assert report_on(tmp_path / "a", "{reply}", "done", both).mistakes
    assert not report_on(
        tmp_path / "b", "{reply}", "{reply.replace('stuck', 'done')}", both
    ).mistakes


@pytest.mark.parametrize(
    ("old", "new", "heading", "rule"),
    [
        ("{reply}", "done", "It repeats", "Say `a. b` back."),
        ("{reply}", "{1 / 0}", "Your program runs without crashing", "Stop."),
        ("print(", "len(", "Your program prints exactly one result line", None),
        ('"user"', '"tool"', "The model accepts every call", None),
    ],
)
def test_heading_and_rule_are_those_of_what_went_wrong(tmp_path, old, new, heading, rule):
    failed = report_on(tmp_path, old, new).first_failure
    assert (failed.heading, failed.example.rule and failed.example.rule.text) == (heading, rule)
    assert failed.example.advice


@pytest.mark.parametrize(
    "edit",
    [
        ("checks.py", "(outcome, 0)", '(outcome, 0).marks("call")'),
        ("checks.py", "(outcome, 0))", '(outcome, 0)).marks("call")'),
        ("mistakes.toml", "edits =", 'rule = "call"\nedits ='),
    ],
    ids=["expectation", "case", "mistake"],
)
def test_another_checks_rule_brings_that_checks_title(tmp_path, edit):
    failed = report_on(tmp_path, "{reply}", "done", edit, language=Language.ES).first_failure
    assert (failed.title, failed.heading, failed.example.rule.id) == ("Repite", "Llama", "call")


def test_a_learner_reads_the_rules_without_their_ids(tmp_path):
    module = load_course(write_tiny(tmp_path, *IN_FORMAT_2)).module("echo")
    body = module.lessons[Language.EN].section("rules").body
    assert body == "- Call it. Say `a. b` back.\n- Stop.\n\nAll else is free."
