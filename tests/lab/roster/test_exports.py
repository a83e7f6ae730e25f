"""The exports of Moodle, Canvas and Google Classroom, in English and Spanish."""

import pytest

from tests.lab.roster.rosters import BOTH, as_csv, names, notes, people, read

CANVAS = {
    "en": ("Student,ID,SIS User ID,SIS Login ID,Section", "Points Possible", "Student, Test"),
    "es": (
        "Estudiante,ID,ID de usuario de SIS,ID de inicio de sesión de SIS,Sección",
        "Puntos posibles",
        "de prueba, Estudiante",
    ),
}


def canvas_rows(language):
    header, points, made_up = CANVAS[language]
    return [
        [*header.split(","), "Essay (12)"],
        ["", "", "", "", "", "Manual Posting"],
        [f"    {points}", "", "", "", "", "20.00"],
        ["Peña, Lucía", "41", "0071", "lucia@example.org", "4B", "18"],
        ["D'Arcy, Sam", "42", "0072", "sam@example.org", "4B", ""],
        [made_up, "90", "", "5be1a77c", "4B", ""],
    ]


@pytest.mark.parametrize(
    "header",
    [
        "First name,Last name,ID number,Email address,Username,Groups",
        "First name,Surname,ID number,Email address,Username,Groups",
        "Nombre,Apellido(s),Número de ID,Dirección de correo,Nombre de usuario,Grupos",
    ],
)
def test_moodle_gives_everything_that_it_matches_marks_by(header):
    (person,) = read(f"\ufeff{header}\r\nLucía,Peña,0071,lucia@example.org,LPena,4B\r\n").people
    assert (person.name, person.email) == BOTH[0]
    assert (person.id_number, person.username, person.canvas) == ("0071", "LPena", None)


def test_moodle_may_leave_the_addresses_out():
    assert people("Nombre,Apellido(s),Grupos\nLucía,Peña,4B") == [("Lucía Peña", None)]


@pytest.mark.parametrize("language", CANVAS)
@pytest.mark.parametrize("separator", [",", ";"])
def test_canvas_gives_its_learners_and_keeps_the_columns_that_it_wants_back(language, separator):
    text = as_csv(canvas_rows(language), separator)
    assert people(text) == BOTH
    assert list(read(text).people[0].canvas.items()) == [
        ("Student", "Peña, Lucía"),
        ("ID", "41"),
        ("SIS User ID", "0071"),
        ("SIS Login ID", "lucia@example.org"),
        ("Section", "4B"),
    ]
    assert "test student" in notes(text)


def test_a_row_added_by_hand_to_a_canvas_export_is_pointed_out():
    text = as_csv([*canvas_rows("en"), ["Gil, Eva"]])
    assert names(text)[-1] == "Eva Gil"
    assert "cannot go back to Canvas: 7." in notes(text)


def test_a_teachers_own_sheet_with_the_same_headers_is_not_taken_for_canvas():
    (person,) = read("Student,ID,Section\nLucía Peña,0071,4B").people
    assert (person.id_number, person.canvas) == ("0071", None)


@pytest.mark.parametrize(
    ("header", "date", "points"),
    [
        ("Last Name,First Name,Email Address", "Date", "Points"),
        ("Apellidos,Nombre,Dirección de correo electrónico", "Fecha", "Puntos"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_classrooms_dates_and_points_are_no_people_in_any_column(header, date, points, order):
    rows = [
        [*header.split(","), "Essay"],
        [date, "", "", "3-Nov-2026"],
        [points, "", "", "20"],
        ["Peña", "Lucía", "lucia@example.org", "18"],
        ["D'Arcy", "Sam", "sam@example.org", ""],
    ]
    assert people(as_csv([row[::order] for row in rows])) == BOTH
