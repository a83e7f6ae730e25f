import io
import json
import zipfile

import pytest

from tests.school import PASSWORD


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.ana, _assignment = (
        school_class.join("ana", name="Ana Secreta"),
        school_class.assign(due="2026-03-10"),
    )
    school_class.join("ben"), school.attempt("ben", 1)
    learner = school_class.learner("ana")
    school_class.browser.post(f"{learner}/attempts/{school.attempt('ana', 3)}/try")
    school_class.override("ana", "2", "Unusual")
    school_class.browser.post(f"{school_class.mark('ana')}/extension", until="2026-04-01")
    school_class.browser.post(f"{school_class.mark('ana')}/comment", text="Remarkable")
    school_class.join("forgotten", name="Ana Olvidada"), school.attempt("forgotten", 1)
    school_class.browser.confirm(f"{learner}/merge", other=school_class.place("forgotten"))
    return school_class


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("lab.sqlite*"))


def test_a_learners_export_holds_their_data_and_nobody_elses(school_class):
    for browser, path in (
        (school_class.ana, "/account"),
        (school_class.browser, school_class.learner("ana")),
    ):
        archive = zipfile.ZipFile(io.BytesIO(browser.get(f"{path}/data").data))
        data = json.loads(archive.read("data.json"))
        assert data["classes"][0]["marks"][0]["comment"] == "Unusual"
        assert "password_hash" not in data["account"]
        assert [archive.read(n) for n in archive.namelist() if n.endswith("a.py")] == [
            b"print('<b>anas-code</b>')"
        ] * 2


def test_an_erasure_says_what_will_go_and_leaves_no_trace(school, school_class, tmp_path):
    path, workspace = f"{school_class.learner('ana')}/delete", school.workspace("ana")
    page = school_class.browser.text(f"{school_class.learner('ana')}?names=1")
    assert ("their attempts (2)" in page, "merged into it: forgotten" in page) == (True, True)
    school_class.browser.post(path, 400, confirm="Ben")
    assert b"Ana Secreta" in on_disk(tmp_path)
    school_class.browser.post(path, confirm="ana secreta")
    traces = (b"Ana Secreta", b"Unusual", b"Remarkable", b"Olvidada", b"forgotten")
    assert [text for text in traces if text in on_disk(tmp_path)] == []
    assert "Owner — A learner was erased." in school_class.history()
    assert (school_class.marks(), school.waiting()) == ({"ben": "1"}, [])
    school_class.ana.get("/account", 302)
    assert workspace.get("/api/modules").status_code == 401


def test_erasing_a_learner_whom_another_class_has_takes_only_this_classs_records(
    school, school_class
):
    other = school.new_class(school.instructor("otto"))
    school_class.ana.post("/join", code=other.code), other.assign(), school.attempt("ana", 1)
    other.override("ana", "3", "Secret")
    assert "Their account, files and attempts stay" in other.browser.text(
        f"{other.learner('ana')}?names=1"
    )
    other.browser.post(f"{other.learner('ana')}/delete", confirm="Ana Secreta")
    assert (school_class.marks()["Ana Secreta"], "Secret" in other.history()) == ("2", False)
    school_class.ana.post("/join", code=other.code)
    assert other.marks() == {"Ana Secreta": ""}


@pytest.mark.slow
@pytest.mark.parametrize(("form", "status"), [({}, 303), ({"with_learners": "on"}, 400)])
def test_erasing_a_class_takes_accounts_only_when_asked_and_never_a_shared_or_own_one(
    school, school_class, form, status
):
    school.owner.post("/school/sign-up", allowed="on")
    (alone := school.visitor()).post("/join", username="eva", password=PASSWORD)
    school.attempt("eva", 3), alone.post("/join", code=school_class.code)
    other = school.new_class(school.instructor("otto"))
    school_class.ana.post("/join", code=other.code), other.assign(), school.attempt("ana", 1)
    assert "only in this class (1) ben" in school_class.browser.text(
        f"{school_class.path}/settings"
    )
    school_class.browser.post(f"{school_class.path}/delete", confirm="4B", **form)
    school_class.browser.get(school_class.path, 404)
    assert other.marks() == {"Ana Secreta": "1"}
    assert "3 of 3 points" in alone.text("/")
    school.visitor().sign_in("ben", status)
    alone.post("/join", code=(again := school.new_class()).code), again.assign()
    assert again.marks() == {"eva": "3"}
