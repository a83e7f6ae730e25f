"""Assigning to several classes at once, and what a script's assignment leaves as it was."""

import pytest


def terms_of(school_class, *names):
    return [[one[name] for name in names] for one in school_class.facts("assignments")]


@pytest.fixture
def classes(school):
    ines = school.instructor("ines")
    return school.new_class(ines, "4A", "Europe/Madrid"), school.new_class(ines, "4B", "Asia/Tokyo")


def assign_to_both(first, second, status=200, **terms):
    form = {"module": "echo", f"also-{second.id}": "on", **terms}
    return first.browser.script(f"{first.path}/assignments", status, **form)


def test_each_class_reads_the_times_in_its_own_zone(classes):
    assert (
        f'name="also-{classes[1].id}"'
        in classes[0].browser.get(f"{classes[0].path}/assignments").text
    )
    said = assign_to_both(*classes, due="2099-03-02 20:00", weight="2,5", period="Term 1")
    for one, zone in zip(classes, ("Europe/Madrid", "Asia/Tokyo"), strict=True):
        expected = ["2099-03-02T20:00:00", zone, 2.5, "Term 1"]
        assert terms_of(one, "due", "zone", "weight", "period") == [expected]
        assert f"20:00 ({zone})" in said["message"]
        assert "Echo was assigned" in one.history()


def test_no_class_gets_it_if_one_may_not(school, classes):
    first, second = classes
    stranger = school.new_class(name="5C")
    assign_to_both(first, stranger, 404)
    stranger.browser.post(f"{stranger.path}/staff", who="ines", role="assistant")
    assign_to_both(first, stranger, 403)
    second.browser.script(f"{second.path}/archive")
    assert "4B is archived" in assign_to_both(first, second, 400)["error"]
    assert "Also assign" not in first.browser.text(f"{first.path}/assignments")
    assert not any(one.facts("assignments") for one in (first, second, stranger))


def test_a_class_that_has_it_already_is_asked_about_before_any_gets_it(classes):
    first, second = classes
    second.assign(due="2099-01-05")
    path, form = f"{first.path}/assignments", {f"also-{second.id}": "on", "due": "2099-02-02"}
    first.browser.post(path, 200, module="echo", **form)
    assert terms_of(first, "due") + terms_of(second, "due") == [["2099-01-05T23:59:00"]]
    asked = first.browser.confirm(path, module="echo", **form)
    assert "In 4A: Echo would be assigned" in asked
    assert "In 4B: Until now: Due Mon 5 Jan" in asked
    assert terms_of(first, "due") == terms_of(second, "due") == [["2099-02-02T23:59:00"]]


def test_a_script_leaves_each_class_the_terms_that_it_does_not_name(classes):
    first, second = classes
    first.assign(due="2099-01-05", weight="3", period="Term 1", shows_solution="on")
    second.assign(weight="2")
    refusal = assign_to_both(first, second, 400, keeps_the_rest="on", penalty="5")["error"]
    assert refusal.startswith("In 4B: A late penalty needs a due time")
    assign_to_both(first, second, keeps_the_rest="on", closes="2099-06-01")
    names = ("due", "penalty", "weight", "period", "shows_solution")
    assert terms_of(first, *names) == [["2099-01-05T23:59:00", 0, 3, "Term 1", True]]
    assert terms_of(second, *names) == [[None, 0, 2, None, False]]
    first.assign()
    assert terms_of(first, *names) == [[None, 0, 3, "Term 1", False]]


def test_the_assignments_page_names_nobody_until_asked(school):
    school_class = school.new_class()
    school_class.join("ana", name="Ana Secreta")
    path = f"{school_class.path}/assignments/{school_class.assign()}"
    school.attempt("ana", 1)
    page = school.owner.get(path).text
    assert "Secreta" not in page
    assert f"{school_class.path}/live?assignment=" in page
    assert "Secreta" in school.owner.get(f"{path}?names=1").text
