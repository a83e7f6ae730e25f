"""A stored report and a stored run read in the language of whoever opens them."""

import json
import sqlite3
from contextlib import closing
from uuid import UUID

import pytest

from stoplab.queue.graders import error_for
from stoplab.store.tables import Attempt
from stoplab_ai.text import Language, Text
from stoplab_grader.grading.grade import grade
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.service import GradeRequest
from stoplab_grader.submission.model import Submission

from tests.releases import database_of_release
from tests.school import PROGRAM, words_of
from tests.tiny import IN_FORMAT_2

TITLES = """'stuck' = { en = "The model is stuck", es = "El modelo se atasca" }"""
NOTE = "Esta ejecución se hizo en otro idioma"


@pytest.fixture
def echo(school):
    school.edit(*IN_FORMAT_2)
    (school.folder / "echo/titles.toml").write_text(TITLES)
    return school.course().module("echo")


def marked(echo, language, outcome="done", **options):
    source = echo.program(Runtime.PYTHON, Language.EN).replace("{reply}", outcome)
    submission = Submission.of_source(Runtime.PYTHON, source.replace("Hi", "What"))
    return grade(echo, submission, ProcessSandbox(), 1, language, **options)


def from_api(school, path, language):
    return school.workspace("owner").get(f"/api/{path}?lang={language}").json


def part(school, name, language):
    return school.owner.get(f"/modules/echo/progress?lang={language}").json["parts"][name]


@pytest.mark.parametrize("outcome", ["done", "{misspelt}"])
def test_a_stored_report_reads_as_if_it_had_been_made_for_its_reader(school, echo, outcome):
    attempt = school.attempt("owner", marked(echo, Language.EN, outcome, translated=True))
    for language in Language:
        report = from_api(school, f"attempts/{UUID(attempt)}", language)["report"]
        assert report == marked(echo, language, outcome).model_dump(mode="json")
        assert "translations" not in json.dumps(report)


def test_the_page_translates_our_sentences_and_marks_what_the_run_said(school, echo):
    school.attempt("owner", marked(echo, Language.EN, translated=True))
    spanish, english = part(school, "report", "es"), part(school, "report", "en")
    assert "Siempre dices terminado." in spanish
    assert "You always say done." not in spanish
    assert '<code lang="en">Result: done after 0 steps</code>' in spanish
    assert (spanish.count(NOTE), "another language" in english) == (1, False)
    assert words_of(english).count("6 tokens: 4 in, 2 out") == 2
    run = from_api(school, "modules/echo/run", "es")
    assert (run["case"], run["title"], run["check"]) == ("stuck", "El modelo se atasca", "Repite")


def test_a_teacher_reads_a_learners_attempt_in_their_own_language(school, echo):
    school.owner.post("/modules/echo/publish")
    school_class = school.new_class()
    school_class.add("Ana")
    school_class.assign()
    attempt = school.attempt("Ana", marked(echo, Language.ES, translated=True))
    page = school.owner.text(f"{school_class.learner('Ana')}/attempts/{attempt}?lang=en")
    assert ("You always say done." in page, "Repite" in page) == (True, False)


def test_the_first_failure_is_translated_before_the_report_has_come(school, echo):
    early, attempt = [], school.attempt("owner")
    marked(echo, Language.EN, failed=early.append, translated=True)
    with school.database.begin() as session:
        session.get(Attempt, attempt).first_failure = early[0].model_dump_json()
    failure = from_api(school, f"attempts/{UUID(attempt)}", "es")["first_failure"]
    assert (failure["title"], failure["example"]["title"]) == ("Repite", "El modelo se atasca")
    assert "translations" not in failure


def test_the_reason_why_an_attempt_was_not_marked_is_translated(school, echo):
    request = GradeRequest(module="echo", version="", submission=PROGRAM, seed=1, language="en")
    school.attempt("owner", error_for(request, Text("No engine.", "No hay motor.")))
    assert "No hay motor." in part(school, "report", "es")
    damaged = Submission(entry="a.ipynb", files={"a.ipynb": b"{"})
    report = grade(echo, damaged, ProcessSandbox(), 1, Language.EN, translated=True)
    assert report.in_language(Language.ES) == grade(echo, damaged, ProcessSandbox(), 1, Language.ES)


@pytest.mark.usefixtures("echo")
def test_the_last_run_is_translated(school):
    diagnosis = {"advice": {"en": "Mend it.", "es": "Arréglalo."}}
    trace = {"events": [{"stream": "stdout", "text": "Hello"}]}
    sent = {"trace": trace, "case": "stuck", "diagnosis": diagnosis}
    answer = school.workspace("owner").put("/api/modules/echo/run?lang=en", json=sent).json
    assert (answer["title"], "translations" in answer) == ("The model is stuck", False)
    run = from_api(school, "modules/echo/run", "es")
    assert (run["title"], run["advice"]) == ("El modelo se atasca", "Arréglalo.")
    page = part(school, "run", "es")
    assert (NOTE in page, "Arréglalo." in page, "Mend it." in page) == (True, True, False)


def test_reports_of_release_0_1_open_in_the_one_language_that_they_have(school, tmp_path):
    with closing(sqlite3.connect(database_of_release(tmp_path / "old.sqlite"))) as old:
        stored = old.execute("SELECT report FROM attempts WHERE report IS NOT NULL").fetchall()
    reports = [Report.model_validate_json(text) for (text,) in stored]
    assert all(r.in_language(language) == r for r in reports for language in Language)
    examples = [report.first_failure.example for report in reports if report.first_failure]
    assert any(example.totals.steps for example in examples)
    failed = next(report for report in reports if report.first_failure)
    school.attempt("owner", failed)
    assert failed.first_failure.heading in words_of(part(school, "report", "es"))
