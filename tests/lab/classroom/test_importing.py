import io
import re

import pytest

from tests.school import PASSWORD

ROSTER = "Name,Username,Email\nAna Pérez,APerez,ana@example.org\nBen Ruiz,bruiz,ben@example.org"


def people_in(group):
    return [(one["name"], one["login"]) for one in group.facts("learners")]


@pytest.mark.parametrize("roster", [ROSTER, "Zorro\nÁguila\nLince"])
def test_importing_twice_changes_nothing(school, roster):
    group = school.group()
    group.add(roster)
    before = group.facts("learners")
    assert group.add(roster) == f"New learners: 0. Updated: 0. Already there: {len(before)}."
    assert group.facts("learners") == before


def test_the_preview_saves_nothing_and_then_saves_just_what_it_showed(school):
    group, file = (
        school.group(),
        (io.BytesIO("Nombre;Apellidos\r\nInés;Muñoz".encode("cp1252")), "a"),
    )
    page = group.browser.post(f"{group.path}/roster/preview", 200, file=file).text
    assert ("Inés Muñoz" in page, people_in(group)) == (True, [])
    group.browser.post(f"{group.path}/roster", data=re.search('name="data" value="(.*?)"', page)[1])
    assert people_in(group) == [("Inés Muñoz", None)]


def test_a_bad_row_is_named_and_nothing_is_half_imported(school):
    group = school.group()
    group.add(ROSTER)
    lines = "Name,Username,Email\nEva,eva,eva@example.org\nMix,aperez,ben@example.org"
    page = group.browser.post(f"{group.path}/roster", 400, lines=lines).text
    assert ("Row 3 (Mix)" in page, lines in page, len(people_in(group))) == (True, True, 2)


@pytest.mark.parametrize("username", ["aperez", "ANA@example.org"])
@pytest.mark.parametrize("roster_first", [True, False])
def test_the_roster_says_one_case_and_the_learner_another_and_they_are_one(
    school, username, roster_first
):
    group = school.group()
    steps = [lambda: group.add(ROSTER), lambda: group.join(username)]
    for step in steps if roster_first else reversed(steps):
        step()
    assert people_in(group) == [("Ana Pérez", username.lower()), ("Ben Ruiz", None)]


def test_a_place_on_the_roster_is_taken_only_once(school):
    group = school.group()
    group.add(ROSTER)
    links = group.browser.links(f"{group.path}/links")
    group.join("aperez"), group.join("ana@example.org", name="Ana Pérez")
    assert len(people_in(group)) == 3
    school.visitor().get(links[0], 404)


def test_a_later_roster_adds_what_the_first_lacked_and_takes_nothing_away(school):
    group = school.group()
    group.add("Ana Pérez"), group.add(ROSTER), group.add("ana@example.org")
    ana = group.facts("learners")[0]
    assert (ana["name"], ana["username"], len(people_in(group))) == ("Ana Pérez", "APerez", 2)


def test_namesakes_with_different_addresses_are_two_people(school):
    group = school.group()
    group.add("Ana Pérez <a@example.org>"), group.add("Ana Pérez <b@example.org>")
    assert len(people_in(group)) == 2


def test_an_instructors_second_class_keeps_the_account_but_a_strangers_roster_does_not(school):
    instructor = school.instructor("ines")
    school.group(instructor).join("aperez")
    second, strangers = school.group(instructor, "5B"), school.group(school.instructor("otto"))
    second.add(ROSTER), strangers.add(ROSTER)
    assert (people_in(second)[0][1], people_in(strangers)[0][1]) == ("aperez", None)


def test_a_learner_can_add_a_strangers_class_to_the_account_that_they_have(school):
    ana, other = school.group().join("zorro"), school.group(school.instructor("otto"), "5B")
    other.add(ROSTER)
    ana.post(other.browser.links(f"{other.path}/links")[0], merge="yes")
    assert people_in(other)[0] == ("Ana Pérez", "zorro")
    assert "Your classes: 4B, 5B." in ana.text("/")


def test_an_instructors_link_is_never_merged_into_a_learner(school):
    ana = school.group().join("ana")
    (link,) = school.owner.links("/school/instructors", name="Inés")
    ana.post(link, 400, merge="yes")
    school.visitor().post(link, username="ines", password=PASSWORD)


def test_a_closed_module_can_be_read_but_not_worked_on(school):
    group = school.group()
    ana, workspace = group.join("ana"), school.workspace("ana")

    def start():
        return workspace.post("/api/modules/echo/start", json={"runtime": "python"})

    assert start().status_code == 200
    group.browser.post(f"{group.path}/settings", name="4B", zone="Madrid", only_assigned="on")
    assert "has not opened this module" in start().json["error"]
    assert "Say it." in ana.text("/modules/echo")
    group.assign(opens="2099-01-05")
    assert "opens on Mon 5 Jan 2099, 00:00 (Europe/Madrid)" in start().json["error"]
    group.assign()
    assert start().status_code == 200


def test_a_learner_sees_a_solution_only_as_far_as_it_is_allowed_and_never_the_guide(school):
    group = school.group()
    ana, workspace = group.join("ana"), school.workspace("ana")
    group.assign()
    ana.get("/modules/echo/solution", 400)
    group.assign(to_step="1", shows_solution="on")
    for query in ("", "?steps=1", "?steps=-1", "?steps=2"):
        assert "Result:" not in workspace.get(f"/api/modules/echo/solution{query}").text
        assert "Result:" not in ana.get(f"/modules/echo/solution{query}", None).text
    assert "urlopen" in ana.text("/modules/echo/solution")
    group.assign(shows_solution="on")
    assert "Result:" in workspace.get("/api/modules/echo/solution").text
    assert workspace.get("/api/modules/echo/guide").status_code == 403


def test_a_list_that_is_numbered_anew_moves_no_marks(school):
    group = school.group()
    group.add("Student number,Name\n101,Bea\n102,Carlos")
    lines = "Student number,Name\n101,Abel\n102,Bea\n103,Carlos"
    assert (
        "Row 2 (Abel) has the number"
        in group.browser.post(f"{group.path}/roster", 400, lines=lines).text
    )
    assert "Updated: 1" in group.add("Student number,Name\n101,Beatriz\n102,Carlos")


def test_a_row_is_not_given_to_one_of_two_namesakes_by_chance(school):
    group = school.group()
    group.join("one", name="Ana Gil"), group.join("two", name="Ana Gil")
    page = group.browser.post(f"{group.path}/roster", 400, lines="Ana Gil <a@example.org>").text
    assert "either of two" in page


def test_a_username_that_someone_else_chose_in_another_class_captures_no_row(school):
    school.group().join("aperez", name="Alberto Pérez")
    (second := school.group(name="5B")).add(ROSTER)
    assert people_in(second)[0] == ("Ana Pérez", None)


def test_joining_two_accounts_keeps_what_the_instructor_had_set(school):
    group = school.group()
    group.add("Lucía")
    form = {"assignment": group.assign(), "points": "2", "comment": "Aloud"}
    group.browser.post(f"{group.learner('Lucía')}/override", **form)
    (link,) = group.browser.links(f"{group.path}/links")
    group.join("lu").post(link, merge="yes")
    assert (group.marks(), "Aloud" in group.browser.text(f"{group.path}/history")) == (
        {"Lucía": "2"},
        True,
    )


def test_a_latecomers_link_leaves_the_printed_ones_working(school):
    group = school.group()
    group.add("Zorro")
    (printed,) = group.browser.links(f"{group.path}/links")
    group.add("Lince")
    assert len(group.browser.links(f"{group.path}/links")) == 1
    school.visitor().get(printed)
    assert len(group.browser.links(f"{group.path}/links", replace="yes")) == 2
    school.visitor().get(printed, 404)


def test_on_a_list_of_names_alone_a_learner_who_joins_by_the_code_is_known_by_name(school):
    group = school.group()
    group.add("Lucía Peña Ruiz\nZorro")
    group.join("lu", name="lucía peña ruiz"), group.join("zorro")
    assert people_in(group) == [("Lucía Peña Ruiz", "lu"), ("Zorro", "zorro")]
