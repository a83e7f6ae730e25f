"""One learner or one class comes back into a lab that has gone on without them."""

import csv
import shutil

import pytest
from sqlalchemy import update

from stoplab.store.class_tables import Class

from tests.releases import RELEASE, rows_of
from tests.tiny import WORTH_MORE

MARKS = {"Ana Gil": "2", "Ben <b>Ode</b>": "1"}
FILES = {"echo/a.py": "mine", "echo/notes.txt": "año"}
NOTHING = "The lab already has all of that, so nothing was changed."


@pytest.fixture
def backup(school, group):
    return school.back_up()


def erase_account(school, who, name):
    school.owner.script(f"/school/people/{school.id_of(who)}/delete", confirm=name)


def erase_class(group, **form):
    group.browser.script(f"{group.path}/delete", confirm="4B", **form)


def test_a_learner_who_was_erased_comes_back_whole_and_once(school, group, backup):
    explained = group.browser.text(f"{group.mark('ana')}?names=1").partition("When")[0]
    for path in (f"{group.learner('ana')}?names=1", f"{group.path}/settings"):
        assert "backups still hold this, until those of 5 later weeks" in group.browser.text(path)
    erase_account(school, "ana", "Ana Gil")
    school.attempt("ben", 3)
    assert "Ana Gil (ana, 4B)" in school.owner.text(f"/school/backups/{backup}/bring-back")
    page = school.owner.post(f"/school/backups/{backup}/bring-back", 200, learner="ana gil")
    assert "Marks that moved: 1." in page.text
    assert (group.marks(), school.files("ana")) == (MARKS | {"Ben <b>Ode</b>": "3"}, FILES)
    assert group.browser.text(f"{group.mark('ana')}?names=1").startswith(explained)
    assert "Remarkable" in explained
    assert "Owner Ana Gil They were brought back from the backup of" in group.history()
    assert "They joined by the class code. Ana Gil" in group.history()
    school.visitor().sign_in("ana")
    rows = rows_of(school.database.engine)
    assert school.bring_back(backup, learner="ana") == NOTHING
    assert (rows_of(school.database.engine), school.files("ana")) == (rows, FILES)


def test_ruined_files_come_back_and_later_work_and_decisions_stay(school, group, backup):
    shutil.rmtree(school.folders.folder(school.id_of("ana")) / "echo")
    school.write("ana", later := {"echo/a.py": "later", "new.py": "new"})
    school.write("ben", {"b.py": "his later one"}), group.override("ana", "", "")
    marks, said = group.marks(), school.bring_back(backup, learner="ana")
    folder = f"restored-{backup[8:18]}"
    assert "are back: 1." in said
    assert f"in the folder {folder} " in said
    assert school.files("ana") == FILES | later | {f"{folder}/echo/a.py": "mine"}
    assert (group.marks(), school.files("ben")) == (marks, {"b.py": "his later one"})
    assert school.bring_back(backup, learner="ana") == NOTHING


def test_a_username_that_was_taken_stays_with_its_new_holder(school, group, backup):
    erase_account(school, "ana", "Ana Gil")
    group.join("ana", name="Ana Ruiz")
    assert "so theirs is ana-2" in school.bring_back(backup, learner="ana")
    assert group.marks() == MARKS | {"Ana Ruiz": ""}
    assert "Ana Gil" in school.visitor().sign_in("ana-2").text("/account")


def test_a_learner_who_was_listed_again_is_not_guessed_to_be_the_same(school, group):
    group.add(roster := "Name,Email\nEva Paz,eva@example.org")
    school.attempt("Eva Paz", 3), group.override("Eva Paz", "1")
    backup = school.back_up()
    erase_account(school, "Eva Paz", "Eva Paz"), group.add(roster)
    assert "asks if it is them" in school.bring_back(backup, learner="eva@example.org")
    assert "Someone may be in this class twice" in group.browser.text(group.path)


def test_a_place_that_was_erased_and_joined_again_gets_its_marks(school, group):
    other = school.new_class(name="5B")
    (ana := school.visitor().sign_in("ana")).post("/join", code=other.code)
    backup = school.back_up()
    group.browser.script(f"{group.learner('ana')}/delete", confirm="Ana Gil")
    ana.post("/join", code=group.code)
    school.bring_back(backup, learner="ana")
    assert group.marks() == MARKS
    assert school.bring_back(backup, learner="ana") == NOTHING


def test_a_mark_set_by_hand_keeps_its_share_after_a_regrade(school, group, backup):
    erase_account(school, "ana", "Ana Gil"), erase_account(school, "ben", "Ben <b>Ode</b>")
    school.edit(WORTH_MORE)
    path = f"{group.path}/assignments/{group.facts('assignments')[0]['id']}/regrade"
    group.browser.script(path), group.browser.script(f"{path}/apply")
    school.bring_back(backup, learner="ana")
    most = sum(check.points for check in school.course().module("echo").checks)
    assert most != 3
    assert float(group.marks()["Ana Gil"]) == round(2 * most / 3, 2)


@pytest.mark.parametrize("form", [{}, {"with_learners": "on"}])
def test_a_class_that_was_erased_comes_back_with_its_marks_and_history(school, group, backup, form):
    other = school.new_class(name="5B")
    other.assign(), other.join("eva"), school.attempt("eva", 2)
    history, before = group.history().partition("When")[2], rows_of(school.database.engine)
    erase_class(group, **form)
    assert "Their class 4B is gone" in school.bring_back(backup, learner="ben")
    assert "The class 4B is back." in school.bring_back(backup, **{"class": "4b"})
    assert (group.marks(), other.marks(), school.files("ana")) == (MARKS, {"eva": "2"}, FILES)
    assert history.partition("What")[2] in group.history()
    after = rows_of(school.database.engine)
    for table in before.keys() - {"changes", "sign_ins"}:
        assert sorted(after[table], key=repr) == sorted(before[table], key=repr), table
    assert school.bring_back(backup, **{"class": "4B"}) == NOTHING
    assert rows_of(school.database.engine) == after


def test_work_since_the_backup_counts_in_the_class_that_comes_back(school, group, backup):
    school.attempt("ben", 3), school.write("ben", {"b.py": "later"})
    erase_class(group)
    school.bring_back(backup, **{"class": "4B"})
    assert (group.marks()["Ben <b>Ode</b>"], school.files("ben")) == ("3", {"b.py": "later"})


def test_a_class_whose_teacher_name_and_code_have_gone_to_others(school, group):
    school.instructor("marta")
    group.browser.script(f"{group.path}/hand-over", to="marta")
    school.visitor().sign_in("marta").post(f"{group.mark('ben')}/override", points="0", comment="X")
    code, backup = group.code, school.back_up()
    erase_class(group), erase_account(school, "marta", "marta")
    new = school.new_class()
    with school.database.begin() as session:
        session.execute(update(Class).values(code=code))
    said = school.bring_back(backup, **{"class": "4B"})
    assert "the class is yours" in said
    assert "called 4B (2)" in said
    assert group.code in said
    assert (new.code, group.marks()) == (code, MARKS | {"Ben <b>Ode</b>": "0"})
    assert "marta" in group.history()


def test_a_withdrawn_assignment_comes_back_unless_it_was_assigned_again(school, group, backup):
    def withdraw():
        group.browser.script(
            f"{group.path}/assignments/{group.facts('assignments')[0]['id']}/withdraw"
        )

    withdraw(), group.assign()
    assert school.bring_back(backup, **{"class": "4B"}) == NOTHING
    withdraw()
    assert "Echo is assigned again." in school.bring_back(backup, **{"class": "4B"})
    assert group.marks() == MARKS


def test_a_merge_since_the_backup_stays(school, group, backup):
    group.browser.script(f"{group.learner('ben')}/merge", other=group.place("ana"))
    merged = group.marks()
    school.bring_back(backup, learner="ana")
    assert (group.marks(), school.files("ben")["echo/a.py"]) == (merged, "mine")
    erase_class(group)
    school.bring_back(backup, **{"class": "4B"})
    assert list(group.marks().values()) == list(merged.values()) == ["2"]


def test_a_merge_in_the_backup_comes_back_and_can_be_undone(school, group):
    group.browser.script(f"{group.learner('ben')}/merge", other=group.place("ana"))
    merged, backup = group.marks(), school.back_up()
    erase_account(school, "ben", "Ben <b>Ode</b>")
    school.bring_back(backup, learner="ben")
    assert group.marks() == merged
    group.browser.script(f"{group.learner('ben')}/unlink")
    assert (group.marks(), school.files("ana")) == (MARKS, FILES)
    erase_account(school, "ana", "Ana Gil")
    school.bring_back(backup, learner="ben")
    assert len(rows_of(school.database.engine)["attempts"]) == 1


def test_a_name_that_fits_none_or_several_lists_the_choices(school, group):
    group.join("ana2", name="Ana Gil")
    backup, ana = school.back_up(), school.id_of("ana")
    assert f"{ana[:6]}  Ana Gil (ana, 4B)" in school.bring_back(backup, 400, learner="Ana Gil")
    unknown = school.bring_back(backup, 400, learner="{zoe}\x1b")
    assert "called {zoe}." in unknown
    assert "Ben <b>Ode</b> (ben, 4B)" in unknown
    assert "4B (Owner)" in school.bring_back(backup, 400, **{"class": ""})
    assert "either one" in school.bring_back(backup, 400)
    assert school.bring_back(backup, learner=ana[:6]) == NOTHING


def test_a_class_comes_back_from_the_last_releases_backup(school, group):
    school.settings.backups.mkdir(), shutil.copy(RELEASE / "backup.zip", school.settings.backups)
    assert "backup.zip" in school.owner.text("/school/backups")
    school.bring_back("backup.zip", **{"class": "AI101-A"})
    (restored,) = (c for c in school.owner.call("GET", "/classes")["classes"] if c["name"] != "4B")
    exported = school.owner.get(f"/classes/{restored['id']}/marks").data.decode("utf-8-sig")
    expected = (RELEASE / "AI101-A.csv").read_text(encoding="utf-8-sig")
    rows, old = (
        list(csv.reader(text.splitlines())) for text in (exported.replace("ana-2", "ana"), expected)
    )
    assert [row[: len(old[0])] for row in rows] == old
    assert group.marks() == MARKS
    assert school.files("ana-2")


def test_an_archived_class_comes_back_without_the_practice_done_since(school, group):
    school.visitor().sign_in("ben").post("/join", code=school.new_class(name="5B").code)
    group.browser.script(f"{group.path}/archive")
    backup, rows = school.back_up(), group.rows()
    school.attempt("ben", 3), erase_class(group)
    school.bring_back(backup, **{"class": "4B"})
    assert group.rows() == rows
    assert "was archived" in group.browser.text(group.path)
