"""What the course page says is open, due, late, finished and next."""

import re
import shutil
from datetime import timedelta

import pytest

from stoplab.api.schemas import CourseView
from stoplab.store.base import now

from tests.school import words_of
from tests.tiny import TYPO

SECRET = (("module.toml", '"Echo"', '"Surprise"'), ("lesson.en.md", "Ask it.", "The test."))


def in_days(count):
    return (now() + timedelta(days=count)).strftime("%Y-%m-%d %H:%M")


def part(browser, pattern):
    found = re.search(pattern, browser.get("/").text, re.S)
    return found[1] if found else ""


def next_up(browser):
    return words_of(part(browser, r'<div class="card">(.*?)</section>'))


def rows(browser):
    listed = part(browser, r'<ol class="assignments card">(.*?)</ol>')
    return [words_of(row) for row in listed.split("<li>")[1:]]


def course_of(school):
    return CourseView.model_validate(school.workspace("ana").get("/api/modules").json)


def add_modules(school, *names):
    for place, name in enumerate(names, 2):
        title = ("module.toml", '"Echo"', f'"{name.title()}"')
        school.edit(title, ("module.toml", "position = 1", f"position = {place}"), name=name)
        school.owner.post(f"/modules/{name}/publish")


def keep_closed(school_class):
    settings = {"name": "4B", "zone": "UTC", "only_assigned": "on"}
    school_class.browser.post(f"{school_class.path}/settings", **settings)


@pytest.fixture
def school_class(school):
    return school.new_class()


@pytest.fixture
def ana(school_class):
    return school_class.join("ana")


def test_someone_who_learns_alone_reads_nothing_of_assignments(school):
    assert next_up(school.owner) == "Your next module Echo Step 1 of 2: Ask Begin"
    school.attempt("owner", 3)
    assert next_up(school.owner).startswith("Nothing is left to do You have passed every step")
    assert "3 of 3 points" in school.owner.text("/")
    for browser in (school.owner, school.visitor()):
        assert not re.search("ssign|closed|instructor", words_of(part(browser, "<main(.*?)</main")))


def test_a_new_learner_whose_modules_are_closed_is_not_told_that_they_have_finished(
    school, school_class, ana
):
    add_modules(school, "second"), keep_closed(school_class)
    assert next_up(ana) == "Nothing to do for now No module is open to you now."
    assert ana.text("/").count("your instructor") == 1
    school_class.assign(), school.attempt("ana", 3)
    assert next_up(ana).startswith("Nothing to do for now You have passed every step")


def test_someone_who_has_left_their_class_is_told_so_once(school, school_class, ana):
    add_modules(school, "second"), school_class.assign()
    school_class.browser.script(f"{school_class.learner('ana')}/leave")
    assert (rows(ana), ana.text("/").count("You are in no class now")) == ([], 1)


def test_each_assignment_of_a_module_shows_its_terms_once_before_it_opens(school_class, ana):
    school_class.assign(opens="2099-02-02", due="2099-02-09", penalty="10", closes="2099-02-16")
    school_class.assign(to_step="1", opens="2099-01-05")
    terms = (
        "Opens Mon 2 Feb 2099, 00:00. Due Mon 9 Feb 2099, 23:59 (UTC). "
        "Later attempts lose 10% a day. Closes Mon 16 Feb 2099, 23:59."
    )
    assert rows(ana) == [
        "Echo Not open yet Assigned in 4B, to step 1. Opens Mon 5 Jan 2099, 00:00 (UTC). "
        "No due time. No mark, out of 1",
        f"Echo Not open yet Assigned in 4B. {terms} No mark, out of 3",
    ]
    assert ana.text("/").count("2099") == 4
    assert f"Not open yet. Assigned in 4B. {terms}" in ana.text("/modules/echo")


def test_the_next_module_is_the_most_pressing_in_any_class_and_an_extension_moves_it(
    school, school_class, ana
):
    add_modules(school, "second")
    other = school.new_class(name="5B", zone="Europe/Madrid")
    ana.post("/join", code=other.code)
    school_class.assign(due=in_days(30)), other.assign("second", due=in_days(1))
    school.attempt("ana", 1)
    assert next_up(ana).startswith("Your next module Second")
    first, second = rows(ana)
    assert first.startswith("Second Due soon Assigned in 5B.")
    assert "(Europe/Madrid)" in first
    assert second.startswith("Echo To do Assigned in 4B.")
    assert "Your mark: 1 of 3." in second
    other.browser.post(f"{other.mark('ana')}/extension", until=in_days(40))
    assert next_up(ana).startswith("Where you left off Echo Step 2 of 2")
    assert "You have an extension." in rows(ana)[1]


def test_the_current_module_wins_a_tie_in_the_list_and_as_the_next(school, school_class, ana):
    add_modules(school, "second")
    school_class.assign(), school_class.assign("second"), school.attempt("ana", 1, module="second")
    assert next_up(ana).startswith("Where you left off Second")
    assert [row.split()[0] for row in rows(ana)] == ["Second", "Echo"]


def test_late_work_is_overdue_until_it_is_finished_or_marked_by_hand(school, school_class, ana):
    def states():
        return [re.match("Echo (.*?) Assigned", row)[1] for row in rows(ana)]

    school_class.assign(to_step="1", due=in_days(-1.5), penalty="10")
    school_class.assign(due=in_days(-0.5), penalty="10")
    assert states() == ["Overdue", "Overdue"]
    school.attempt("ana", 1)
    assert states() == ["Overdue", "Finished late"]
    assert "Your mark: 0.8 of 1. Why this mark? Days late: 2. That costs 20%." in rows(ana)[1]
    assert ("now loses 10%" in rows(ana)[0], "That costs" in rows(ana)[0]) == (True, False)
    assert course_of(school).modules[0].has_lower_mark
    school_class.override("ana", "2")
    assert states() == ["Marked", "Finished late"]
    assert "Overdue" not in ana.text("/modules/echo")


def test_an_attempt_on_time_that_we_failed_to_mark_is_neither_overdue_nor_a_zero(
    school, school_class, ana
):
    school_class.assign(due=in_days(-1))
    school.attempt("ana", None, at=now() - timedelta(days=2))
    assert rows(ana)[0].startswith("Echo Being marked")
    assert "0 of 3" not in ana.text("/")


def test_practice_that_does_not_count_asks_for_another_check(school, school_class, ana):
    school.attempt("ana", 3), school_class.assign(opens="2099-01-05")
    assert next_up(ana).startswith("Nothing to do for now")
    assert not course_of(school).modules[0].has_lower_mark
    school_class.assign(ignores_practice="on")
    assert "does not count for the assignment. Check your program again." in next_up(ana)
    assert "card done" not in ana.get("/").text
    school.attempt("ana", 3)
    assert next_up(ana).startswith("Nothing is left to do")
    assert "card done" in ana.get("/").text


@pytest.mark.parametrize("name", ["exam", "echo"])
@pytest.mark.parametrize("fate", ["works", "breaks", "goes"])
def test_a_private_module_is_given_away_nowhere_before_it_opens(
    school, school_class, ana, name, fate
):
    school.edit(*SECRET, name=name), school_class.assign(name, opens="2099-01-05")
    if fate == "breaks":
        school.edit(*SECRET, TYPO, name=name)
    elif fate == "goes":
        shutil.rmtree(school.folder / name)
    for text in (ana.text("/"), school.workspace("ana").get("/api/modules").text):
        assert not re.search(r"Surprise|\bexam\b", text)


def test_an_assignment_is_still_listed_when_its_module_is_broken_or_missing(
    school, school_class, ana
):
    keep_closed(school_class), school.edit(*SECRET, name="exam")
    school_class.assign("exam", due=in_days(1)), school.edit(*SECRET, TYPO, name="exam")
    held_up = "Nothing to do for now You have nothing else to work on until the broken module"
    assert next_up(ana).startswith(held_up)
    assert rows(ana)[0].startswith("Surprise Due soon")
    assert "our error" in rows(ana)[0]
    assert (ana.text("/").count("our error"), "/modules/exam" in ana.get("/").text) == (1, False)
    shutil.rmtree(school.folder / "exam")
    assert next_up(ana).startswith(held_up)
    assert "Its module is missing" in rows(ana)[0]


def test_a_module_leads_to_the_most_pressing_other_one_or_else_to_the_next_unfinished(
    school, school_class, ana
):
    def after_each():
        course = course_of(school)
        return [getattr(course.after(one.id), "id", None) for one in course.modules]

    add_modules(school, "second", "third")
    assert after_each() == ["second", "third", "echo"]
    school.attempt("ana", 3, module="second")
    assert after_each() == ["third", "third", "echo"]
    school_class.assign(due=in_days(5))
    assert after_each() == ["third", "echo", "echo"]
    school_class.assign("third", due=in_days(1))
    assert after_each() == ["third", "third", "echo"]
    school_class.assign("third", opens="2099-01-05")
    assert after_each() == [None, "echo", "echo"]
