"""Roles belong to a class, and reach no further."""

import io
import zipfile

import pytest

from tests.school import PASSWORD


@pytest.fixture
def school_class(school):
    school_class = school.new_class(school.instructor("ines"))
    school_class.ana = school_class.join("ana")
    return school_class


def test_an_assistant_comments_and_the_mark_goes_on_following_the_attempts(school, school_class):
    assistant = school_class.hire("tom", "assistant")
    school_class.assign(), school.attempt("ana", 1)
    assistant.post(f"{school_class.mark('ana')}/comment", text="Look at the <b>budget")
    assistant.post(f"{school_class.mark('ana')}/override", 403, points="3", comment="Why")
    assert "Save the mark" not in assistant.text(school_class.mark("ana"))
    school.attempt("ana", 3)
    assert school_class.marks() == {"ana": "3"}
    assert "tom says: Look at the <b>budget" in school_class.ana.text("/")
    assistant.script(f"{school_class.mark('ana')}/comment", text=" ")
    assert "tom says" not in school_class.ana.text("/")


def test_a_substitutes_role_ends_by_itself_and_needs_an_end(school, school_class):
    substitute = school_class.hire("sol", "substitute", until="2099-01-31")
    school_class.assign()
    substitute.post(f"{school_class.mark('ana')}/override", points="2", comment="Why")
    school_class.browser.post(f"{school_class.path}/staff", 400, who="sol", role="substitute")
    school_class.browser.post(
        f"{school_class.path}/staff", who="sol", role="substitute", until="2020-01-31"
    )
    substitute.get(school_class.path, 404)
    assert substitute.call("GET", "/classes") == {"classes": []}
    assert "sol set this mark by hand" in school_class.browser.text(school_class.mark("ana"))


def test_a_class_is_handed_over_and_always_keeps_a_teacher(school, school_class):
    otto = school.instructor("otto")
    school_class.browser.post(f"{school_class.path}/staff", 400, who="ines")
    school_class.browser.post(f"{school_class.path}/staff", 400, who="ines", role="assistant")
    school_class.browser.post(f"{school_class.path}/staff", 400, who="ana", role="assistant")
    school_class.browser.post(f"{school_class.path}/hand-over", to="otto")
    school_class.browser.get(school_class.path, 404), school_class.browser.get("/account")
    history = otto.text(f"{school_class.path}/history")
    assert "otto: from no role to Teacher." in history
    assert "ines: from Teacher to no role." in history


def test_an_erased_teachers_name_stays_and_their_class_passes_to_the_owner(school, school_class):
    school_class.assign(), school_class.override("ana", "2")
    school.owner.post(f"/school/people/{school.id_of('ines')}/delete", confirm="ines")
    school_class.browser = school.owner
    assert "ines — Echo was assigned" in school_class.history()
    assert "ines set this mark by hand" in school.owner.text(school_class.mark("ana"))
    assert school.owner.call("GET", "/classes")["classes"][0]["teachers"] == ["Owner"]


def test_staff_see_only_the_work_that_was_done_for_their_class_or_counts_in_it(
    school, school_class
):
    other = school.new_class(school.instructor("otto"), "5B")
    school_class.ana.post("/join", code=other.code)
    practice = school.attempt("ana", 1)
    other.assign()
    for_otto = school.attempt("ana", 3)

    def seen():
        page = school_class.browser.get(school_class.learner("ana")).text
        names = zipfile.ZipFile(
            io.BytesIO(school_class.browser.get(f"{school_class.learner('ana')}/data").data)
        )
        found = {one for one in (practice, for_otto) if one in page}
        assert found == {one for one in (practice, for_otto) if one[:8] in str(names.namelist())}
        for one in {practice, for_otto} - found:
            school_class.browser.get(f"{school_class.learner('ana')}/attempts/{one}", 404)
            school_class.browser.post(f"{school_class.learner('ana')}/attempts/{one}/try", 404)
        return found

    assert seen() == set()
    school_class.assign(ignores_practice="on")
    assert (seen(), school_class.marks()) == (set(), {"ana": ""})
    school_class.assign()
    assert (seen(), school_class.marks(), other.marks()) == ({practice}, {"ana": "1"}, {"ana": "3"})


def test_staff_cannot_take_over_an_account_that_another_class_shares(school, school_class):
    other = school.new_class(school.instructor("otto"), "5B")
    school_class.ana.post("/join", code=other.code), school_class.join("dummy")
    school_class.browser.post(f"{school_class.learner('ana')}/reset", 400)
    school_class.browser.script(
        f"{school_class.learner('dummy')}/merge", 400, other=school_class.place("ana")
    )
    school_class.ana.get("/account")
    school.owner.links(f"{school_class.learner('ana')}/reset")
    assert (
        "also in a class"
        in school_class.browser.post(f"{school_class.path}/links", 400, replace="on").text
    )
    other.browser.post(f"{other.path}/staff", who="ines", role="teacher")
    (link,) = school_class.browser.links(f"{school_class.learner('ana')}/reset")
    school.visitor().post(link, username="ana", password=PASSWORD)
