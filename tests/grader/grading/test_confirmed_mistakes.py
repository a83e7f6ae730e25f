"""A slip with a loop is named in any module, and only when its repair mends the failure."""

import pytest

from stoplab_ai.text import Language
from stoplab_grader.errors import LabError
from stoplab_grader.grading.confirmed_mistakes import MAX_REPAIRS
from stoplab_grader.grading.grade import grade
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

EARLY_RETURN = """def outcome(reply):
    for word in ("done", "stuck", "budget"):
        if word == reply:
            return word
        return "done"
"""
FOR_IN = """\
const body = JSON.stringify({ model: "lab", messages: [{ role: "user", content: "Hi" }] });
const headers = { Authorization: "Bearer lab", "Content-Type": "application/json" };
fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body })
  .then((response) => response.json())
  .then(({ choices }) => {
    for (const choice in choices) console.log(`Result: ${choice.message?.content} after 0 steps`);
  });
"""


class CountingSandbox(ProcessSandbox):
    def __init__(self, most=100):
        self.opened, self.most = 0, most

    def open(self, runtime, limits):
        self.opened += 1
        if self.opened > self.most:
            raise LabError(_("The sandbox did not start. Run `lab doctor`."))
        return super().open(runtime, limits)


def graded(tiny, rules, sandbox=None, language=Language.EN):
    """Grade a program that takes its outcome from a second file."""
    main = tiny.program(Runtime.PYTHON, Language.EN).replace("{reply}", "{rules.outcome(reply)}")
    files = {"agent.py": f"import rules\n{main}".encode(), "rules.py": rules.encode()}
    submission = Submission(entry="agent.py", files=files)
    return grade(tiny, submission, sandbox or ProcessSandbox(), 7, language)


@pytest.mark.parametrize(
    ("language", "place"),
    [(Language.EN, "line 5 of rules.py"), (Language.ES, "línea 5 de rules.py")],
)
def test_an_early_return_is_named_before_a_catalogued_mistake_that_looks_alike(
    tiny, language, place
):
    (mistake,) = graded(tiny, EARLY_RETURN, language=language).mistakes
    assert mistake.id == "return-inside-the-loop"
    assert place in mistake.message
    assert tiny.message_of(mistake.id).say(language) in mistake.message


@pytest.mark.node
def test_for_in_over_a_list_is_named_with_its_line(tiny):
    submission = Submission.of_source(Runtime.JAVASCRIPT, FOR_IN)
    (mistake,) = grade(tiny, submission, ProcessSandbox(), 7, Language.EN).mistakes
    assert mistake.id == "for-in-over-a-list"
    assert "line 6 of agent.js" in mistake.message


def test_a_return_whose_repair_mends_nothing_is_not_blamed(tiny):
    report = graded(tiny, EARLY_RETURN.replace('"stuck", ', ""))
    assert [mistake.id for mistake in report.mistakes] == ["always-done"]


def test_a_return_whose_repair_breaks_an_earlier_case_is_not_blamed(tiny):
    rules = 'def outcome(reply):\n    for word in ("done", "stuck"):\n        return word\n'
    assert [mistake.id for mistake in graded(tiny, rules).mistakes] == ["always-done"]


@pytest.mark.parametrize(
    ("rules", "extra"),
    [
        ("def outcome(reply): return 'done'", 0),
        (EARLY_RETURN + "def outcome(reply): return reply", 0),
        (EARLY_RETURN * 9 + "def outcome(reply): return 'done'", MAX_REPAIRS),
    ],
)
def test_repairs_are_tried_only_after_a_failure_and_only_a_few(tiny, rules, extra):
    sandbox = CountingSandbox()
    graded(tiny, rules, sandbox)
    assert sandbox.opened == 1 + extra


def test_a_sandbox_that_fails_during_a_repair_costs_only_the_name(tiny):
    report = graded(tiny, EARLY_RETURN, CountingSandbox(most=1))
    assert (report.status, report.score) == ("graded", 1)
    assert [mistake.id for mistake in report.mistakes] == ["always-done"]
