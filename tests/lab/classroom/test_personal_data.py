import io
import json
import zipfile

import pytest

from stoplab.store.database import open_database

from tests.school import PASSWORD, School


@pytest.fixture
def group(school):
    group = school.group()
    group.ana, assignment = group.join("ana", name="Ana Secreta"), group.assign(due="2026-03-10")
    group.join("ben"), school.attempt("ben", 1)
    learner = group.learner("ana")
    group.browser.post(f"{learner}/attempts/{school.attempt('ana', 3)}/try")
    group.browser.post(f"{learner}/override", assignment=assignment, points="2", comment="Unusual")
    group.browser.post(f"{learner}/extension", assignment=assignment, until="2026-04-01")
    return group


@pytest.fixture
def empty(tmp_path):
    (folder := tmp_path / "second").mkdir()
    database = open_database(folder / "lab.sqlite")
    yield School(folder, database)
    database.engine.dispose()


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.glob("lab.sqlite*"))


def test_a_learners_export_holds_their_data_and_nobody_elses(group):
    for browser, path in ((group.ana, "/account"), (group.browser, group.learner("ana"))):
        archive = zipfile.ZipFile(io.BytesIO(browser.get(f"{path}/data").data))
        data = json.loads(archive.read("data.json"))
        assert data["classes"][0]["marks"][0]["comment"] == "Unusual"
        assert "password_hash" not in data["account"]
        assert [archive.read(n) for n in archive.namelist() if n.endswith("a.py")] == [
            b"print('<b>anas-code</b>')"
        ]


def test_a_deleted_learner_leaves_no_trace(school, group, tmp_path):
    path, workspace = f"{group.learner('ana')}/delete", school.workspace("ana")
    group.browser.post(path, 400, confirm="Ben")
    assert b"Ana Secreta" in on_disk(tmp_path)
    group.browser.post(path, confirm="ana secreta")
    assert [text for text in (b"Ana Secreta", b"Unusual") if text in on_disk(tmp_path)] == []
    assert (group.marks(), school.waiting()) == ({"ben": "1"}, [])
    group.ana.get("/account", 302)
    assert workspace.get("/api/modules").status_code == 401


def test_deleting_a_class_spares_those_who_are_in_another(school, group):
    other = school.group(school.instructor("otto"))
    group.ana.post("/join", code=other.code), other.assign()
    group.browser.post(f"{group.path}/delete", confirm="4B")
    assert other.marks() == {"Ana Secreta": "3"}
    school.visitor().post("/sign-in", 400, username="ben", password=PASSWORD)
    group.browser.get(group.path, 404)


def test_a_deleted_instructors_classes_pass_to_the_owner(school):
    group = school.group(school.instructor("ines"))
    group.assign()
    school.owner.post(f"/school/people/{school.id_of('ines')}/delete", confirm="ines")
    assert "Echo was assigned" in school.owner.text(f"{group.path}/history")


def test_a_backup_restored_into_an_empty_lab_gives_the_same_gradebook_and_files(
    school, group, empty
):
    (school.settings.project / "año").mkdir()
    (school.settings.project / "año/data.bin").write_bytes(b"\xff\0\r\n")
    school.owner.get("/")  # Which shows the last message, and so clears it.
    backup = school.owner.get("/school/backup").data
    empty.owner.call("PUT", "/school/backup", data=backup)
    for page in ("/marks", "/history?names=1", "?names=1"):
        assert empty.owner.text(group.path + page) == school.owner.text(group.path + page)
    assert (empty.settings.project / "año/data.bin").read_bytes() == b"\xff\0\r\n"
    assert empty.waiting() == school.waiting() != []
    empty.visitor().post("/sign-in", username="ana", password=PASSWORD)
    assert (
        "overwrites nothing" in empty.owner.call("PUT", "/school/backup", 400, data=backup)["error"]
    )


@pytest.mark.usefixtures("group")
def test_a_damaged_backup_is_refused_whole(school, empty):
    backup = school.owner.get("/school/backup").data
    for damaged in (b"", backup[:-200], backup[:500] + b"\0" * 50 + backup[550:]):
        refusal = empty.owner.call("PUT", "/school/backup", 400, data=damaged)
        assert "not a whole backup" in refusal["error"]
    assert empty.owner.call("GET", "/classes") == {"classes": []}
