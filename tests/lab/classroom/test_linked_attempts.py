"""The gradebook reads an assignment's attempts again only when they have changed."""

from stoplab.classroom import linked_attempts
from stoplab.classroom.gradebook import read_ahead


def test_a_gradebook_reads_only_the_attempts_that_have_changed(school, monkeypatch):
    school.edit(name="other")
    group = school.new_class()
    group.assign("other"), group.join("ana"), group.join("ben")
    echo = group.assign()
    school.attempt("ana", 1), school.attempt("ana", 3, module="other")
    read_ahead(school.database)
    real, read = linked_attempts._read, []
    monkeypatch.setattr(
        linked_attempts, "_read", lambda *given: read.append(given[1:]) or real(*given)
    )
    assert (group.marks()["ana"], read) == ("3,1", [])
    attempt = school.attempt("ana")
    read.clear()
    assert "being marked" in group.browser.text(group.path)
    school.mark(attempt, 3)
    assert (group.marks()["ana"], read) == ("3,3", [([echo], {school.id_of("ana")})] * 2)
