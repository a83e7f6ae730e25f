"""Roles belong to a class, and reach no further."""

import io
import zipfile

import pytest

from tests.school import PASSWORD


@pytest.fixture
def group(school):
    group = school.group(school.instructor("ines"))
    group.ana = group.join("ana")
    return group


def test_an_assistant_comments_and_the_mark_goes_on_following_the_attempts(school, group):
    assistant = group.hire("tom", "assistant")
    group.assign(), school.attempt("ana", 1)
    assistant.post(f"{group.mark('ana')}/comment", text="Look at the <b>budget")
    assistant.post(f"{group.mark('ana')}/override", 403, points="3", comment="Why")
    assert "Save the mark" not in assistant.text(group.mark("ana"))
    school.attempt("ana", 3)
    assert group.marks() == {"ana": "3"}
    assert "tom says: Look at the <b>budget" in group.ana.text("/")
    assistant.post(f"{group.mark('ana')}/comment", text=" ")
    assert "tom says" not in group.ana.text("/")


def test_a_substitutes_role_ends_by_itself_and_needs_an_end(school, group):
    substitute = group.hire("sol", "substitute", until="2099-01-31")
    group.assign()
    substitute.post(f"{group.mark('ana')}/override", points="2", comment="Why")
    group.browser.post(f"{group.path}/staff", 400, who="sol", role="substitute")
    group.browser.post(f"{group.path}/staff", who="sol", role="substitute", until="2020-01-31")
    substitute.get(group.path, 404)
    assert substitute.call("GET", "/classes") == {"classes": []}
    assert "sol set this mark by hand" in group.browser.text(group.mark("ana"))


def test_a_class_is_handed_over_and_always_keeps_a_teacher(school, group):
    otto = school.instructor("otto")
    group.browser.post(f"{group.path}/staff", 400, who="ines")
    group.browser.post(f"{group.path}/staff", 400, who="ines", role="assistant")
    group.browser.post(f"{group.path}/staff", 400, who="ana", role="assistant")
    group.browser.post(f"{group.path}/hand-over", to="otto")
    group.browser.get(group.path, 404), group.browser.get("/account")
    history = otto.text(f"{group.path}/history")
    assert "otto: from no role to Teacher." in history
    assert "ines: from Teacher to no role." in history


def test_an_erased_teachers_name_stays_and_their_class_passes_to_the_owner(school, group):
    group.assign(), group.override("ana", "2")
    school.owner.post(f"/school/people/{school.id_of('ines')}/delete", confirm="ines")
    group.browser = school.owner
    assert "ines — Echo was assigned" in group.history()
    assert "ines set this mark by hand" in school.owner.text(group.mark("ana"))
    assert school.owner.call("GET", "/classes")["classes"][0]["teachers"] == ["Owner"]


def test_staff_see_only_the_work_that_was_done_for_their_class_or_counts_in_it(school, group):
    other = school.group(school.instructor("otto"), "5B")
    group.ana.post("/join", code=other.code)
    practice = school.attempt("ana", 1)
    other.assign()
    for_otto = school.attempt("ana", 3)

    def seen():
        page = group.browser.get(group.learner("ana")).text
        names = zipfile.ZipFile(io.BytesIO(group.browser.get(f"{group.learner('ana')}/data").data))
        found = {one for one in (practice, for_otto) if one in page}
        assert found == {one for one in (practice, for_otto) if one[:8] in str(names.namelist())}
        for one in {practice, for_otto} - found:
            group.browser.get(f"{group.learner('ana')}/attempts/{one}", 404)
            group.browser.post(f"{group.learner('ana')}/attempts/{one}/try", 404)
        return found

    assert seen() == set()
    group.assign(ignores_practice="on")
    assert (seen(), group.marks()) == (set(), {"ana": ""})
    group.assign()
    assert (seen(), group.marks(), other.marks()) == ({practice}, {"ana": "1"}, {"ana": "3"})


def test_staff_cannot_take_over_an_account_that_another_class_shares(school, group):
    other = school.group(school.instructor("otto"), "5B")
    group.ana.post("/join", code=other.code), group.join("dummy")
    group.browser.post(f"{group.learner('ana')}/reset", 400)
    group.browser.script(f"{group.learner('dummy')}/merge", 400, other=group.place("ana"))
    group.ana.get("/account")
    school.owner.links(f"{group.learner('ana')}/reset")
    assert "also in a class" in group.browser.post(f"{group.path}/links", 400, replace="on").text
    other.browser.post(f"{other.path}/staff", who="ines", role="teacher")
    (link,) = group.browser.links(f"{group.learner('ana')}/reset")
    school.visitor().post(link, username="ana", password=PASSWORD)
