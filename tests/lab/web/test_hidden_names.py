"""A teacher can project any page of a class: names and private words wait to be asked for."""

import re
from collections import defaultdict

import pytest

from stoplab_grader.submission.model import Submission

from tests.school import fields_of, report_of, words_of

NAMES = ("Secreta", "secreta@", "anita", "Olvidada", "Marchada")
PRIVATE = (*NAMES, "Unusual", "Remarkable", "Doubtful", "Because")
FOLDED = re.compile(r"(<details(?![^>]* open).*?</summary>).*?</details>", re.DOTALL)
"""To open one of these, such as the list of learners, is to ask for what it holds."""


def report_that_quotes(text):
    passed, failed = (report := report_of(1)).checks
    example = failed.example.model_copy(update={"actual": text})
    return report.model_copy(
        update={"checks": (passed, failed.model_copy(update={"example": example}))}
    )


def pages_of(school, group, query="", **values):
    """Open every page of a class, and return the HTML of each by its path."""
    values = defaultdict(lambda: "none", class_id=group.id, module="echo", **values)
    pages = {}
    for rule in school.app.url_map.iter_rules():
        if "class_id" in rule.arguments and "GET" in rule.methods:
            path = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: values[name[1]], rule.rule)
            response = group.browser.get(path + query, None)
            assert response.status_code < 500, path
            if response.mimetype == "text/html":  # A download is not projected.
                pages[path] = response.text
    assert len(pages) > 15
    return pages


def test_no_page_of_a_class_shows_a_name_or_a_comment_until_names_are_shown(school, monkeypatch):
    signed = Submission(entry="a.py", files={"a.py": b"# By Ana Secreta"})
    monkeypatch.setattr("tests.school.PROGRAM", signed)
    group = school.new_class()
    group.add("Name,Email\nAna Secreta,secreta@example.org\nEva Marchada,")
    ana, assignment = group.admit("Ana Secreta", "anita"), group.assign(due="2020-01-01")
    group.join("twin", name="Ana Olvidada"), group.join("lookalike", name="Secreta Ana")
    learner, mark, attempt = group.learner("anita"), group.mark("anita"), school.attempt("anita")
    school.mark(attempt, report_that_quotes("I am Secreta"))
    group.browser.script(f"{learner}/merge", other=group.place("twin"))
    group.browser.post(f"{group.learner('Eva Marchada')}/leave")
    group.override("anita", "2", "Unusual")
    group.browser.post(f"{mark}/comment", text="Remarkable")
    group.browser.post(f"{learner}/attempts/{attempt}/comment", line="1", text="Doubtful")
    for action in re.findall(r'action="(/account/comments/\w+)', ana.get("/account/comments").text):
        ana.post(action, text="Because")
    ids = {"member_id": learner[-32:], "assignment_id": assignment, "attempt_id": attempt}

    def shown(query):
        pages = pages_of(school, group, query, **ids).items()
        found = {path: {w for w in PRIVATE if w in FOLDED.sub(r"\1", html)} for path, html in pages}
        return {path: words for path, words in found.items() if words}

    assert shown("") == {}
    assert set().union(*shown("?names=1").values()) == set(PRIVATE)


@pytest.mark.parametrize("is_marked", [True, False])
def test_a_file_that_is_named_after_its_learner_does_not_give_them_away(
    school, monkeypatch, is_marked
):
    files = {"ana_secreta.py": b"import os", "notes/AnaSecreta2.txt": b"Some notes"}
    monkeypatch.setattr("tests.school.PROGRAM", Submission(entry="ana_secreta.py", files=files))
    group = school.new_class()
    ana, assignment = group.join("ana", name="Ana Secreta"), group.assign()
    report, words = report_of(1 if is_marked else None), "ana_secreta.py is not UTF-8."
    quoting = {"notes": (words,)} if is_marked else {"error": words}
    learner, attempt = (
        group.learner("ana"),
        school.attempt("ana", report.model_copy(update=quoting)),
    )
    group.browser.post(f"{learner}/attempts/{attempt}/comment", line="1", text="Why?")
    (action,) = re.findall(r'action="(/account/comments/\w+)', ana.get("/account/comments").text)
    ana.post(action, text="Because")
    ids = {"member_id": learner[-32:], "assignment_id": assignment, "attempt_id": attempt}

    def shown(query):
        seen = {
            path: " ".join([words_of(html), *re.findall(r' title="(.*?)"', html)])
            for path, html in pages_of(school, group, query, **ids).items()
        }
        return [path for path, words in seen.items() if re.search(r"_secreta|Secreta2", words)]

    assert shown("") == []
    assert {learner, f"{learner}/attempts/{attempt}"} <= set(shown("?names=1"))


def test_a_hidden_reason_is_kept_when_only_the_mark_is_changed(school):
    group = school.new_class()
    ana, _assignment = group.join("ana"), group.assign()
    group.override("ana", "2", "Unusual")
    form = fields_of(group.browser.get(mark := group.mark("ana")).text, "/override")
    group.browser.post(f"{mark}/override", **form, points="1", comment="")
    assert re.search("1 of 3.*by hand: Unusual", ana.text("/account/marks"))


def test_the_history_does_not_give_numbers_away_by_the_order_of_the_list(school):
    group = school.new_class()
    group.add("\n".join(f"Pupil {letter}" for letter in "ABCDEFGHIJKL"))
    numbers = re.findall(r"Learner (\d+)", group.browser.text(f"{group.path}/history"))
    assert list(map(int, numbers)) == list(range(1, 13))
