import re
import unicodedata
from html import unescape
from itertools import pairwise

import pytest

from stoplab.roster.surnames import sort_key, suggested_parts
from stoplab_ai.text import Language

ES, EN = Language.ES, Language.EN


@pytest.mark.parametrize(
    ("language", "names"),
    [
        (ES, "Munro; Muñoz; Nuñez; Ñandú; Ocaña"),
        (EN, "Muñoz; Munro; Ñandú; Nuñez; Ocaña"),
        (ES, "abad; Álvarez; AMO; Dávila; de la Fuente; Delgado; Écija"),
        (ES, "Gil; Gil Abad; Gil-Robles; Gil Zas; Gilabert"),
        (EN, "Lee; Łoś; Lund; Oakes; O'Neil; Østby; Owen; Zu; Ωμέγα; Иванов; 王"),
        (EN, "Learner 2; Learner 10"),
    ],
)
def test_names_sort_as_the_language_does_however_their_accents_are_encoded(language, names):
    for form in ("NFC", "NFD"):
        expected = unicodedata.normalize(form, names).split("; ")
        assert all(sort_key(a, language) < sort_key(b, language) for a, b in pairwise(expected))


@pytest.mark.parametrize(
    ("language", "name", "is_surname_first", "parts"),
    [
        (ES, "María del Mar de la Fuente Gil", False, ("María del Mar", "de la Fuente Gil")),
        (ES, "José Ortega y Gasset", False, ("José", "Ortega y Gasset")),
        (ES, "Ana Gil", False, ("Ana", "Gil")),
        (ES, "Gil Ruiz Ana María", True, ("Ana María", "Gil Ruiz")),
        (ES, "Gil, Ana", False, ("Ana", "Gil")),
        (EN, "Mary Ann van der Berg Jr.", False, ("Mary Ann", "van der Berg Jr.")),
        (EN, "Van Morrison", False, ("Van", "Morrison")),
    ],
)
def test_a_division_is_suggested(language, name, is_surname_first, parts):
    assert suggested_parts(name, language, is_surname_first=is_surname_first) == parts


def test_the_list_the_slips_and_the_export_go_by_surname_in_the_language_of_the_class(school):
    school_class = school.new_class()
    school_class.add("Apellidos,Nombre\nMuñoz,Ana\nMunro,Zoe\nGarcia,Luz\nGarcía,Eva\n,Lince")
    english = ["Eva García", "Luz Garcia", "Lince", "Ana Muñoz", "Zoe Munro"]
    assert [name for name, _login in school_class.people()] == english
    school.owner.post(f"{school_class.path}/settings", name="4B", zone="UTC", language="es")
    spanish = [*english[:3], "Zoe Munro", "Ana Muñoz"]
    sheet = school.owner.script(f"{school_class.path}/links")["sheet"]
    assert [one["name"] for one in school.owner.call("GET", sheet)["links"]] == spanish
    header, *rows = school_class.rows()
    assert [row[0] for row in rows] == spanish
    assert (header[4:], rows[0][4:]) == (["Surnames", "Given names"], ["García", "Eva"])


@pytest.mark.parametrize("language", ["en", "es"])
def test_an_export_can_be_imported_with_its_surnames(school, language):
    old, new = school.new_class(), school.new_class(school.instructor("ines"))
    old.add("de la Fuente Gil, Ana María\nLince"), old.assign()
    new.add(school.owner.get(f"{old.path}/marks?lang={language}").data.decode("utf-8-sig"))
    parts = [(one["name"], one["surname"]) for one in new.facts("learners")]
    assert parts == [("Ana María de la Fuente Gil", "de la Fuente Gil"), ("Lince", None)]


def test_a_name_in_one_piece_is_divided_only_when_a_teacher_has_checked_the_guess(school):
    school_class = school.new_class()
    school_class.add("Ana Zas\nLince"), school_class.join("zoe", name="Zoe Abad")
    path = f"{school_class.path}/roster/surnames?names=1"
    assert "surnames are not known: 2." in school.owner.text(f"{school_class.path}/learners")
    found = re.findall(r'name="(\w+-\w+)" value="(.*?)"', school.owner.get(path).text)
    assert [name for name, _login in school_class.people()] == ["Ana Zas", "Lince", "Zoe Abad"]
    school.owner.post(path, **{name: unescape(value) for name, value in found})
    assert [(one["name"], one["is_listed"]) for one in school_class.facts("learners")] == [
        ("Zoe Abad", False),
        ("Lince", True),
        ("Ana Zas", True),
    ]
    assert "No name is left to divide" in school.owner.text(path)
    school_class.add("Ana Zas")
    assert school_class.facts("learners")[-1]["surname"] == "Zas"


def test_correcting_a_surname_corrects_the_name_that_was_made_of_it(school):
    school_class = school.new_class()
    school_class.add("Gli, Ana")
    school.owner.post(f"{school_class.learner('Ana Gli')}/details", name="Ana Gli", surname="Gil")
    assert school_class.people() == [("Ana Gil", None)]
