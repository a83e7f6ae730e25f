"""CSV as spreadsheets save it, and lines as teachers paste them."""

import pytest

from tests.lab.roster.rosters import BOTH, as_csv, names, notes, people, read, refusal


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("header", [[], [("Nombre", "Correo")]])
def test_any_separator_and_line_end_is_read_with_or_without_a_header(separator, line_end, header):
    assert people(as_csv(header + BOTH, separator, line_end)) == BOTH


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("case", [str.title, str.upper])
def test_accents_survive_the_encodings_of_windows(encoding, case):
    written = [
        case(name) for name in ("lucía peña", "josé álvarez", "íñigo argüello", "raúl gómez")
    ]
    assert names("\r\n".join(["Nombre", *written]).encode(encoding)) == written


@pytest.mark.parametrize("name", ["Sam D\u2019arcy", "Søren Groß", "Ana \u2013 2.º B", "ÁNGEL"])
def test_a_single_name_in_windows_1252_is_not_taken_for_a_rarer_encoding(name):
    assert names(name.encode("cp1252")) == [name]


@pytest.mark.parametrize("encoding", ["mac_roman", "cp850"])
@pytest.mark.parametrize("case", [str.title, str.upper])
def test_a_list_from_an_old_mac_or_from_dos_is_refused_and_not_misread(encoding, case):
    written = case("nombre\r\nlucía peña\r\njosé álvarez\r\níñigo argüello").encode(encoding)
    assert "Macintosh or MS-DOS. Save it as CSV UTF-8" in refusal(written)


def test_a_guessed_encoding_is_named():
    assert "Windows-1252" in notes("Lucía".encode("cp1252"))
    assert notes("Lucía") == ""


def test_accents_that_were_damaged_before_the_file_was_saved_are_pointed_out():
    assert "accents look damaged: 2." in notes("Sam\n" + "Peña".encode().decode("cp1252"))


def test_cells_are_trimmed_accents_composed_and_addresses_put_in_small_letters():
    assert people("name,email\n Luci\u0301a\xa0 Pen\u0303a\u200b , LUCIA@Example.org ") == BOTH[:1]


@pytest.mark.parametrize(
    "text",
    [
        "Full name,E-mail\nLucía Peña,lucia@example.org",
        "CORREO ELECTRONICO;APELLIDOS;NOMBRE\nlucia@example.org;Peña;Lucía",
        "Student's name,School email\nLucía Peña,lucia@example.org",
        "Nº;Alumno/a;Correo\n1;Peña, Lucía;lucia@example.org",
        "Nombre del alumno(a);Correo\nLucía Peña;lucia@example.org",
        "Nombre / Apellido(s)\tDirección de correo\nLucía Peña\tlucia@example.org",
        "sep=;\nName;Email\nLucía Peña;lucia@example.org",
        "Curso 2026;\n;\nName;Email\n;\nLucía Peña;lucia@example.org\nTotal;1\n;\n",
        "Nº;Name;Email\n1;Lucía Peña;lucia@example.org\nTotal;1;",
        '"Name;Email"\n"Lucía Peña;lucia@example.org"',
        "Name        Email\nLucía Peña  lucia@example.org",
        "| Name | Email |\n|---|---|\n| Lucía Peña | lucia@example.org |",
        "```csv\nName,Email\nLucía Peña,lucia@example.org\n```",
        "Name,Contact\nLucía Peña,lucia@example.org",
        "Peña;Lucía;lucia@example.org",
    ],
)
def test_the_usual_headers_and_layouts_give_the_same_person(text):
    assert people(text) == BOTH[:1]


def test_two_surnames_follow_the_given_name():
    assert names("Primer apellido;Segundo apellido;Nombre\nPeña;Gil;Lucía") == ["Lucía Peña Gil"]


def test_a_parents_address_is_not_taken_for_the_learners():
    text = "Nombre,Correo del tutor\nLucía,casa@example.org\nPablo,casa@example.org"
    assert people(text) == [("Lucía", None), ("Pablo", None)]
    assert "not read: Correo del tutor" in notes(text)


def test_with_no_header_the_guess_is_explained():
    text = "20417;Lucía Peña;lpena\n20418;Sam Reed;sreed"
    first = read(text).people[0]
    assert (first.name, first.username, first.id_number) == ("Lucía Peña", "lpena", "20417")
    assert "A is the student number, B is the name, C is the username" in notes(text)


def test_with_no_header_three_columns_of_names_are_not_guessed_at():
    assert "columns A, B, C could all be names" in refusal("Lucía;Peña;Gil\nPablo;Sanz;Mora")


@pytest.mark.parametrize(
    "aliases",
    [
        ["zorro azul", "búho7", "李娜"],
        ["Nick", "Lucía"],
        ["Na", "Sam"],
        ["Alumno A", "Alumno B"],
        ["Grupo 1", "Grupo 2"],
        ["sam", "user", "pablo"],
        ["101", "102"],
        ["=SUM(A1)", "<b>"],
    ],
)
def test_aliases_alone_are_enough_and_none_is_lost(aliases):
    assert people("\n".join(aliases)) == [(alias, None) for alias in aliases]


@pytest.mark.parametrize(
    "text",
    [
        "Lucía Peña <lucia@example.org>\nSam D'Arcy <sam@example.org>",
        '"Peña, Lucía" <lucia@example.org>; Sam D\'Arcy <sam@example.org>',
        "1. Lucía Peña lucia@example.org\n\n2. Sam D'Arcy (sam@example.org)",
        "- Peña, Lucía, lucia@example.org\n- Sam D'Arcy, sam@example.org",
    ],
)
def test_pasted_lines_may_hold_addresses_and_list_marks(text):
    assert people(text) == BOTH


def test_someone_with_only_an_address_is_called_by_its_start():
    assert people("lucia@example.org") == [("lucia", "lucia@example.org")]


def test_a_name_with_a_comma_is_turned_round_and_the_teacher_is_told():
    text = "Peña, Lucía\nReed, Sam"
    assert names(text) == ["Lucía Peña", "Sam Reed"]
    assert "Peña, Lucía, in row 1, is Lucía Peña" in notes(text)


def test_rows_are_numbered_as_the_spreadsheet_shows_them():
    roster = read('sep=,\nName,Remark\nLucía,"two\nlines"\n\nSam,')
    assert [person.row for person in roster.people] == [2, 4]
