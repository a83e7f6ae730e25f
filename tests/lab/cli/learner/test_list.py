"""What `lab list` says of a learner's assignments."""

import pytest

from stoplab.accounts.tokens import workspace_token

from tests.school import SECRET


@pytest.fixture
def school_class(school, in_workspace, monkeypatch):
    school_class = school.new_class()
    school_class.join("ana")
    monkeypatch.setenv("LAB_TOKEN", workspace_token(SECRET, school.id_of("ana")))
    return school_class


def test_someone_who_learns_alone_reads_nothing_of_assignments(in_workspace):
    assert "ssign" not in in_workspace("list").stdout


def test_the_most_pressing_assignment_comes_first_and_is_the_one_to_begin(
    in_workspace, school, school_class
):
    school.edit(name="second")
    school_class.assign(due="2099-03-10"), school.attempt("ana", 1)
    school_class.assign("second", to_step="1", due="2026-03-10")
    assert in_workspace("list").stdout.partition("Your assignments\n")[2].splitlines() == [
        "  second: Overdue. Assigned in 4B, to step 1.",
        "    Due Tue 10 Mar 2026, 23:59 (UTC).",
        "  echo: To do. Assigned in 4B.",
        "    Due Tue 10 Mar 2099, 23:59 (UTC).",
        "    Your mark: 1 of 3.",
        "",
        "Begin in Python:  lab start second",
    ]


def test_it_says_why_there_is_nothing_to_begin(in_workspace, school_class):
    school_class.assign(opens="2099-01-05")
    listed = in_workspace("list").stdout
    assert ("echo: Echo (closed)" in listed, listed.count("5 Jan 2099")) == (True, 1)
    assert listed.endswith("No module is open to you now.\n")


def test_the_best_attempt_is_called_the_mark_only_if_it_is(in_workspace, school, school_class):
    school.attempt("ana", 3), school_class.assign()
    assert "Best mark: 3 of 3" in in_workspace("list").stdout
    school_class.assign(ignores_practice="on")
    listed = in_workspace("list").stdout
    assert "Best attempt: 3 of 3" in listed
    assert listed.endswith("lab check echo\n")
    school.attempt("ana", 3), school_class.override("ana", "2")
    assert "Best attempt: 3 of 3" in in_workspace("list").stdout
