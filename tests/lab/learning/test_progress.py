import pytest

from stoplab_grader.report import Example

from tests.school import report_of


def start(school, runtime="python"):
    school.owner.post("/modules/echo/start", runtime=runtime)


def steps_passed(school):
    return school.owner.call("GET", "/modules/echo/progress")["steps_passed"]


def test_hints_open_one_at_a_time_and_stop_at_the_last(school):
    client = school.workspace("owner")
    opened = [client.post("/api/modules/echo/hints?lang=es").json["opened"] for _ in range(3)]
    assert opened == [["Uno."], ["Uno.", "Dos."], ["Uno.", "Dos."]]


def test_a_program_that_does_not_start_takes_nobody_back_but_a_fresh_starter_does(school):
    start(school), school.attempt("owner", 1), school.attempt("owner", 0)
    assert steps_passed(school) == 1
    (school.settings.project / "echo/agent.py").unlink()
    start(school)
    assert steps_passed(school) == 0


def test_each_programming_language_keeps_its_own_place(school):
    (school.folder / "echo/solution/agent.js").write_text("// Nothing yet.")
    start(school), school.attempt("owner", 1)
    for runtime, passed in (("javascript", 0), ("python", 1)):
        start(school, runtime)
        assert steps_passed(school) == passed


def crashed(report):
    """The same report, with a crash as its first failure."""
    example = Example(case="one", expected="", actual="", traceback="NameError", trace=())
    checks = tuple(
        check.model_copy(update={"example": example}) if check is report.first_failure else check
        for check in report.checks
    )
    return report.model_copy(update={"checks": checks})


@pytest.mark.parametrize(
    ("scores", "passed"),
    [((3, -1), 2), ((3, -1, -1, 0), 2), ((3, 1), 1), ((3, 1, -1), 1), ((3, -1, 1), 1), ((-1,), 1)],
)
def test_a_crash_takes_nobody_back_but_a_step_that_fails_does(school, scores, passed):
    """A negative score is one with a crash."""
    start(school)
    for score in scores:
        report = report_of(abs(score), module=school.course().module("echo"))
        school.attempt("owner", crashed(report) if score < 0 else report)
    assert steps_passed(school) == passed
