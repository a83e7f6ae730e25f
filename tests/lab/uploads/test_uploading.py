"""An instructor uploads, and the owner decides. A stand-in gives each verification's findings."""

import io
import re
import shutil
from contextlib import closing

import pytest

from stoplab.bundle import template_files
from stoplab.store.database import open_database
from stoplab.uploads.archive import digest_of, read_module
from stoplab.uploads.background import verify_next
from stoplab.uploads.serving import SchoolLibrary, serve_approved
from stoplab.uploads.verification import Fault, Findings
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import LabError

from tests.school import School, fields_of, words_of
from tests.tiny import WORTH_MORE
from tests.zips import tiny_files, zip_of

PAGE, REVIEW = "/uploads/mine", "/school/uploads/mine"
NEW_WORDS = ("lesson.en.md", "Say it.", "Say it <b>aloud</b>.")


@pytest.fixture
def ines(school):
    return school.instructor("ines")


def send(browser, *edits, to="/uploads", status=303, **form):
    sent = io.BytesIO(zip_of(tiny_files(*edits), "mine/")), "mine.zip"
    return browser.post(to, status, zip=sent, **form)


def verify(school, *faults):
    verify_next(school.database, lambda *_: Findings(faults=faults, proofs=7))


def decide(school, decision, *edits, status=303, **form):
    digest = digest_of(tiny_files(*edits))
    return school.owner.post(f"{REVIEW}/{decision}", status, digest=digest, **form).text


def serve(school, browser, *edits):
    send(browser, *edits)
    verify(school)
    decide(school, "approve", *edits)


def graders_course(school):
    return SchoolLibrary(school.folder / "none", school.folder, school.settings.approved).course


def test_no_page_runs_a_module_until_the_owner_has_approved_it(school, ines, tmp_path):
    marker = tmp_path / "ran"
    edit = ("checks.py", "from", f"open({str(marker)!r}, 'w').close()\nfrom")
    send(ines, edit)
    assert "Being verified" in ines.text(PAGE)
    assert "until it has passed" in decide(school, "approve", edit, status=400)
    verify(school)
    serve_approved(school.database, school.settings.approved)
    for page in ("/", "/uploads", PAGE, f"{PAGE}/lesson", f"{PAGE}/download", "/school/uploads"):
        school.owner.get(page)
    ines.get("/modules/mine", 404)
    assert "All 7 proofs hold" in ines.text(PAGE)
    assert "waiting for your approval: mine" in school.owner.text("/")
    assert "waiting for your approval" not in ines.text("/")
    review = school.owner.get(REVIEW).text
    assert str(marker) in review
    assert "mine" not in graders_course(school)().ids
    assert not marker.exists()

    school.owner.post(f"{REVIEW}/approve", **fields_of(review, "/approve"))
    assert "Say it." in ines.text("/modules/mine")
    assert marker.exists()
    assert "waiting for your approval" not in school.owner.text("/")


def test_faults_are_shown_as_text_in_the_readers_language_and_block_approval(school, ines):
    send(ines)
    verify(school, Fault(file="checks.py", line=4, text=Text("<i>Wrong</i>", "<i>Mal</i>")))
    assert "checks.py, line 4 <i>Wrong</i>" in ines.text(PAGE)
    assert "<i>Mal</i>" in ines.text(f"{PAGE}?lang=es")
    assert "until it has passed" in decide(school, "approve", status=400)
    assert "waiting for your approval" not in school.owner.text("/")


@pytest.mark.parametrize(
    ("folder", "name"), [("", "Archivo 2.zip"), ("", "lesson.es.zip"), ("1 ESO/", "mine.zip")]
)
def test_a_name_is_asked_for_if_the_zip_gives_none(ines, folder, name):
    content = zip_of(tiny_files(), folder)
    assert "no usable name" in ines.post("/uploads", 400, zip=(io.BytesIO(content), name)).text
    assert ines.post("/uploads", zip=(io.BytesIO(content), name), name="mine").location == PAGE


def test_our_failure_is_not_blamed_on_the_module(school, ines):
    def fail(*_):
        raise LabError(Text("No engine.", "Sin motor."))

    send(ines)
    verify_next(school.database, fail)
    assert re.search("the lab's failure.*No engine", ines.text(PAGE))
    ines.post(f"{PAGE}/verify")
    verify(school)
    assert "Waiting for the owner" in ines.text(PAGE)


def test_a_mended_version_ends_the_verification_of_the_last(school, ines):
    def overtaken(_module, _archive, is_wanted):
        assert is_wanted()
        send(ines, NEW_WORDS, to=PAGE)
        assert not is_wanted()
        return Findings(faults=[])

    send(ines)
    verify_next(school.database, overtaken)
    assert "Being verified" in ines.text(PAGE)


def test_an_approval_holds_only_for_the_files_that_were_shown(school, ines):
    send(ines)
    verify(school)
    shown = fields_of(school.owner.get(REVIEW).text, "/approve")
    send(ines, NEW_WORDS)
    verify(school)
    assert "nothing was decided" in school.owner.post(f"{REVIEW}/approve", 400, **shown).text
    assert "mine" not in school.course().ids


def test_the_approved_version_is_served_until_the_next_is_approved(school, ines):
    grader = graders_course(school)
    serve(school, ines)
    send(ines, NEW_WORDS, WORTH_MORE, to=PAGE)
    verify(school)
    assert re.search("Repeat the model.*Say it <b>aloud</b>.*Three", ines.text(f"{PAGE}/lesson"))
    review = school.owner.get(REVIEW).text
    added = [words_of(line) for line in re.findall("<ins>(.*?)</ins>", review)]
    assert ["points=8" in added[0], added[1:]] == [True, ["5 + Say it <b>aloud</b>."]]
    decide(school, "decline", NEW_WORDS, WORTH_MORE, reason="Too <many> points")
    assert "reason: Too <many> points" in ines.text(PAGE)
    assert [course().module("mine").max_score for course in (school.course, grader)] == [3, 3]
    decide(school, "approve", NEW_WORDS, WORTH_MORE)
    assert [course().module("mine").max_score for course in (school.course, grader)] == [9, 9]
    decide(school, "approve")  # The owner goes back to the first.
    assert [course().module("mine").max_score for course in (school.course, grader)] == [3, 3]


def test_sending_the_served_files_again_takes_back_a_newer_version(school, ines):
    serve(school, ines)
    send(ines, NEW_WORDS)
    verify(school)
    assert "being served already" in ines.text(send(ines).location)
    assert "waiting for your approval" not in school.owner.text("/")
    assert "mine" in school.course().ids


def test_it_is_private_until_its_author_publishes_it_and_again_after_a_withdrawal(school, ines):
    serve(school, ines)
    visitor = school.visitor()
    visitor.get("/modules/mine", 404)
    school.instructor("otto").post("/modules/mine/publish", 403)
    ines.post("/modules/mine/publish")
    visitor.get("/modules/mine")
    ines.post(f"{PAGE}/delete", 400, confirm="mine")
    decide(school, "withdraw", reason="It has a fault")
    ines.get("/modules/mine", 404)
    assert "mine" not in graders_course(school)().ids
    decide(school, "approve")
    visitor.get("/modules/mine", 404)


def test_marks_outlive_the_authors_account_and_a_withdrawal(school, ines):
    serve(school, ines)
    school_class = school.new_class()
    ana = school_class.join("ana")
    assignment = school_class.assign("mine")
    school.attempt("ana", 3, module="mine")
    school.owner.post(f"/school/people/{school.id_of('ines')}/delete", confirm="ines")
    assert "Say it." in ana.text("/modules/mine")
    otto = school.instructor("otto")
    send(otto, NEW_WORDS, to=PAGE, status=403)
    school.owner.post(f"{REVIEW}/hand-over", who="otto")
    send(otto, NEW_WORDS, to=PAGE)
    assert "have it assigned: 4B" in school.owner.text(REVIEW)
    decide(school, "withdraw", reason="Enough")
    otto.post(f"{PAGE}/delete", confirm="mine")
    otto.get(PAGE, 404)
    assert re.search(f"Your mark: 3 of 3.*{assignment}", ana.get("/").text, re.S)


@pytest.mark.parametrize("name", ["plan-and-stop", "real-model", "echo", "mine", "Mine (1)"])
def test_an_upload_takes_no_name_that_is_in_use(school, ines, name):
    send(school.instructor("otto"))
    assert "already has a module" in send(ines, NEW_WORDS, name=name, status=400).text
    assert "already has a module" in ines.get(f"/uploads/_template?name={name}", 400).text
    assert "aloud" not in ines.text(f"{PAGE}/lesson")


def test_the_course_folder_wins_a_name_that_it_takes_later(school, ines):
    send(ines)
    verify(school)
    school.edit(WORTH_MORE, name="mine")
    assert "has been given the name" in decide(school, "approve", status=400)
    shutil.rmtree(school.folder / "mine")
    decide(school, "approve")
    school.edit(WORTH_MORE, name="mine")
    assert school.course().module("mine").max_score == 9
    assert "this upload is not served" in ines.text(PAGE)


def test_only_its_author_and_the_owner_change_it_and_only_the_owner_decides(school, ines):
    send(ines)
    verify(school)
    otto, ana = school.instructor("otto"), school.new_class().join("ana")
    for action in ("", "/verify", "/delete"):
        otto.post(PAGE + action, 403, confirm="mine")
    for action in ("approve", "decline", "withdraw", "hand-over"):
        ines.post(f"{REVIEW}/{action}", 403, digest=digest_of(tiny_files()), reason="a", who="ines")
    for page in (PAGE, f"{PAGE}/lesson", f"{PAGE}/download", "/uploads/echo/download"):
        ana.get(page, 403)
        otto.get(page)


def test_what_is_downloaded_is_what_was_uploaded(school, ines):
    serve(school, ines)
    send(ines, NEW_WORDS)
    downloads = {
        f"{PAGE}/download": ("mine", tiny_files(NEW_WORDS)),
        f"{PAGE}/download?version={digest_of(tiny_files())}": ("mine", tiny_files()),
        "/uploads/echo/download": ("echo", tiny_files()),
        "/uploads/_template?name=Mi módulo&lang=es": ("mi-modulo", template_files([Language.ES])),
    }
    for address, module in downloads.items():
        assert read_module("a.zip", ines.get(address).data) == module


def test_a_lesson_that_cannot_be_read_yet_says_so(ines):
    send(ines, ("module.toml", "format = 1", "format ="))
    assert "cannot be shown yet" in ines.get(f"{PAGE}/lesson", 400).text


def test_a_lab_without_docker_verifies_nothing_and_leaves_it_to_the_owner(tmp_path, database):
    school = School(tmp_path, database, LAB_SANDBOX="process")
    send(ines := school.instructor("ines"))
    assert "This lab has no Docker" in ines.text(PAGE)
    assert "mine" not in school.course().ids
    decide(school, "approve")
    assert "mine" in school.course().ids


def test_a_restore_serves_what_was_approved_and_nothing_else(school, ines, tmp_path):
    serve(school, ines)
    send(ines, WORTH_MORE)
    verify(school)
    backup = school.owner.get("/school/backup").data
    (folder := tmp_path / "new").mkdir()
    new = School(folder, open_database(folder / "lab.sqlite"))
    new.owner.call("PUT", "/school/backup", data=backup)
    assert new.course().module("mine").max_score == 3
    assert "waiting for your approval: mine" in new.owner.text("/school")
    new.database.close()


def test_another_machine_gets_the_approved_versions_from_the_database(school, ines, tmp_path):
    serve(school, ines)
    folder = tmp_path / "elsewhere"
    course = SchoolLibrary(folder / "none", folder / "none", folder).course
    serve_approved(school.database, folder)
    assert course().module("mine").version == school.course().module("mine").version
    decide(school, "withdraw", reason="No")
    ines.post(f"{PAGE}/delete", confirm="mine")
    serve_approved(school.database, folder)
    assert (course().ids, list(folder.iterdir())) == ([], [])


@pytest.mark.parametrize("name", ["4b", "¿?", "a" * 41])
def test_a_name_that_cannot_be_tidied_is_refused(ines, name):
    assert "starts with a letter" in send(ines, name=name, status=400).text


@pytest.mark.postgresql
def test_postgresql_holds_uploads_too(tmp_path, postgresql, quick_hashes):
    with closing(open_database(postgresql)) as database:
        school = School(tmp_path, database)
        serve(school, ines := school.instructor("ines"))
        school.new_class().assign("mine")
        send(ines, WORTH_MORE)
        assert "Being verified" in ines.text(PAGE)
        verify(school)
        school.owner.post(f"/school/people/{school.id_of('ines')}/delete", confirm="ines")
        assert "waiting for your approval: mine" in school.owner.text("/")
        assert "have it assigned: 4B" in school.owner.text(REVIEW)
        decide(school, "approve", WORTH_MORE)
        assert school.course().module("mine").max_score == 9
