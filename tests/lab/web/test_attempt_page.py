"""One attempt as staff see it: its neighbours, its report, and their own runs of it."""

import json
import re
from html import unescape
from types import SimpleNamespace

import pytest

from stoplab.queue.jobs import Job, mark_once
from stoplab_grader.report import Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.service import create_app
from stoplab_grader.submission.model import Submission


@pytest.fixture
def group(school):
    group = school.new_class()
    group.assignment = group.assign()
    return group


def keys_on(browser, path):
    links = re.findall(r'href="([^"]*)" aria-keyshortcuts="(\w+)"', browser.get(path).text)
    return {key: unescape(address) for address, key in links}


def mark_with_a_grader(school):
    client = create_app(school.course, ProcessSandbox()).test_client()

    def grade(request, _tell):
        with client.post("/grade", data=request.model_dump_json()) as answer:
            return Report.model_validate(json.loads(answer.text.splitlines()[-1])["report"])

    graders = SimpleNamespace(are_confined=True, grade=grade)
    for one in school.waiting():
        mark_once(school.database, graders, Job(one, 0), school.course().module("echo").version, 3)


@pytest.fixture
def sent(school, group, monkeypatch):
    """The page of an attempt, made in English, that always says `done`."""
    source = school.course().module("echo").program(Runtime.PYTHON, "en").replace("{reply}", "done")
    monkeypatch.setattr("tests.school.PROGRAM", Submission.of_source(Runtime.PYTHON, source))
    group.join("ana", name="Ana Gil")
    return f"{group.learner('ana')}/attempts/{school.attempt('ana')}"


@pytest.mark.parametrize("names", ["", "&names=1"])
def test_keys_lead_to_other_attempts_and_to_each_learners_best_in_the_gradebooks_order(
    school, group, names
):
    best, query = {}, f"?assignment={group.assignment}{names}"
    for name in ("ana", "ben", "eva", "ian"):
        group.join(name)
        if name != "ben":
            tried = [f"{group.learner(name)}/attempts/{school.attempt(name, n)}" for n in (1, 3, 0)]
            best[group.place(name)] = tried[1] + query
    listed = re.findall(r"/learners/(\w{32})", group.browser.get(f"{group.path}?{names}").text)
    first, second, last = (best[one] for one in dict.fromkeys(listed) if one in best)
    keys = [keys_on(group.browser, page) for page in (first, second, last)]
    assert [(one.get("K"), one.get("J")) for one in keys] == [
        (None, second),
        (first, last),
        (second, None),
    ]
    keys = [keys_on(group.browser, page + query) for page in tried]
    assert [(one.get("ArrowLeft"), one.get("ArrowRight")) for one in keys] == [
        (None, tried[1] + query),
        (tried[0] + query, tried[2] + query),
        (tried[1] + query, None),
    ]


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (b"", 1),
        (b"\n\na\n\n\n", 5),
        (b"\xef\xbb\xbfa\rb\x0cc\r\n'''d\n", 3),
        ("a\nñ".encode("utf-16"), 2),
        (b"a\n" * 3005, 3000),
    ],
    ids=["empty", "blank-lines", "odd-breaks", "utf-16", "long"],
)
def test_any_file_is_shown_by_its_lines(school, group, monkeypatch, content, lines):
    files = {"a.py": b"a", "b.py": content}
    monkeypatch.setattr("tests.school.PROGRAM", Submission(entry="a.py", files=files))
    group.join("ana")
    page = group.browser.get(f"{group.learner('ana')}/attempts/{school.attempt('ana', 1)}").text
    assert page.count('class="line-number"') == 1 + lines


def test_a_report_made_in_english_is_read_in_spanish(school, group, sent):
    mark_with_a_grader(school)
    english, spanish = (group.browser.text(f"{sent}?lang={one}") for one in ("en", "es"))
    for ours, nuestro in (
        ("It repeats", "Repite"),
        ("You always say done.", "Siempre dices terminado."),
        ("Ask (", "Pide ("),
        ("This ran without Docker", "sin Docker"),
    ):
        assert (ours in english, ours in spanish, nuestro in spanish) == (True, False, True)


@pytest.mark.parametrize(
    ("case", "verdict"),
    [
        ("repeats/done", "done ✓ Passed: It repeats"),
        ("repeats/stuck", "stuck ✗ Not passed: It repeats"),
    ],
)
def test_a_run_of_any_case_is_projected_with_no_name_and_changes_no_mark(
    school, group, sent, case, verdict
):
    school.mark(sent[-32:], 1)
    assert f'<option value="{case}"' in group.browser.get(sent).text
    run = group.browser.post(f"{sent}/try?names=1", case=case).location
    assert 'id="trial" data-live' in group.browser.get(run).text
    mark_with_a_grader(school)
    page = group.browser.text(run)
    assert re.search(f"{verdict}.* Expected .* Got .* Result: done after 0 steps", page)
    assert "Ana" not in page
    assert group.marks() == {"Ana Gil": "1"}
    assert 'id="trial"' not in group.browser.get(sent).text


def test_a_case_that_the_module_lacks_is_refused_before_anything_is_stored(school, group, sent):
    assert "no such case" in group.browser.post(f"{sent}/try", 400, case="repeats/none").text
    assert len(school.waiting()) == 1
