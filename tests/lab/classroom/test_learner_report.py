"""The report that a teacher prints for a learner's family."""

import re
from datetime import datetime

import pytest
from sqlalchemy import update

from stoplab.store.tables import Attempt

from tests.school import words_of


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.join("ana", name="Ana <b>Gil")
    for name in ("second", "third", "hidden"):
        school.edit(("module.toml", '"Echo"', f'"The {name}"'), name=name)
    return school_class


def report(school_class, query=""):
    page = school_class.browser.get(f"{school_class.learner('ana')}/report?names=1&{query}").text
    assert "<b>Gil" not in page
    return words_of(re.search("<article.*</article>", page, re.S)[0])


def test_it_explains_each_mark_and_the_totals(school, school_class):
    school_class.assign(due="2026-03-02", penalty="25", weight="2", period="Spring")
    school_class.browser.post(f"{school_class.mark('ana')}/extension", until="2026-03-04")
    school.attempt("ana", 2, at=datetime(2026, 3, 5, 10))
    school_class.browser.post(f"{school_class.mark('ana')}/comment", text="Nearly there")
    school_class.assign("second", due="2026-03-09", period="Spring")
    school_class.assign("third")
    school_class.override("ana", "3", "Explained it aloud")
    school_class.assign("hidden", opens="2099-01-01")
    said = report(school_class)
    for sentence in (
        "The task: Repeat the model.",
        "Steps that work: Ask (1 of 1) . Steps that do not fully work yet: Echo (1 of 2)",
        "was Mon 2 Mar 2026, 23:59, and the learner was given until Wed 4 Mar 2026, 23:59",
        "Days late: 1. Each costs 25% of the points, so it lost 25%. That leaves 1.5 of 3.",
        "Nearly there",
        "The second Not done: 0 of 3",
        "decided the mark, 3 of 3, for this reason: Explained it aloud",
        "0/3) ÷ 3 = 3.33",
        "3/3) ÷ 4 = 5.",
    ):
        assert sentence in said
    assert "hidden" not in said
    school.owner.post(f"{school_class.path}/settings", name="4B", zone="UTC", missing="exempt")
    assert "The second Not done: exempt" in report(school_class)


def test_our_error_is_not_called_missing_work(school, school_class):
    school_class.assign(due="2026-03-02")
    school.attempt("ana", None, at=datetime(2026, 3, 1))
    said = report(school_class)
    assert "Still being marked" in said
    assert "Not done" not in said


def test_it_is_in_the_learners_language_or_the_classs_unless_the_teacher_switches(
    school, school_class
):
    school_class.join("ben"), school_class.assign()
    assert "The task" in report(school_class, "lang=es")
    school.attempt("ana", 1)
    with school.database.begin() as session:
        session.execute(update(Attempt).values(language="es"))
    said = report(school_class, "lang=en")
    assert "Repite al modelo" in said
    assert "The " not in said
    assert "Repeat the model" in report(school_class, "in=en")
    everyone = school.owner.get(f"{school_class.path}/reports?names=1").text
    assert re.findall(r'<article [^>]* lang="(..)"', everyone) == ["es", "en"]
