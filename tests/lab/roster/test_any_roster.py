"""Properties of rosters made at random, from fixed seeds."""

import csv
import random
from contextlib import suppress

from stoplab_grader.errors import InputError

from tests.lab.roster.rosters import as_csv, people, read, saved, workbook

GIVEN = ["Lucía", "José María", "Sam", "Nick", "Zoë", "Íñigo", "Na"]
SURNAMES = ["Peña", "D'Arcy", "de la Fuente", "Gómez-Ulla", "Müller", "ÁLVAREZ"]
LAYOUTS = {
    ("Name", "Email"): ("{given} {surname}", "{email}"),
    ("Correo", "Apellidos", "Nombre"): ("{email}", "{surname}", "{given}"),
    ("Alumno/a", "Grupo", "E-mail"): ("{surname}, {given}", "4B", "{email}"),
}
PIECES = [
    *',,;;\t|""\'<>@=# \n\n\n\r\x0b\xa0',
    *["Name", "Email", "Student", "ID", "Section", "SIS Login ID", "Apellidos", "Points", "sep="],
    *["Lucía", "Sam Reed", "sam@example.org", "1. ", "20417", "---", "Lista:", "n/a"],
]


def test_a_class_comes_back_whole_however_it_was_saved():
    for seed in range(200):
        dice = random.Random(seed)
        learners = [
            {"given": dice.choice(GIVEN), "surname": dice.choice(SURNAMES), "email": f"a{n}@x.org"}
            for n in range(dice.randint(1, 12))
        ]
        header, cells = dice.choice(list(LAYOUTS.items()))
        above = dice.choice([[], [["Lista 4.º B"], []]])
        rows = [*above, header, *([cell.format(**one) for cell in cells] for one in learners)]
        quoting = dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        text = as_csv(rows, dice.choice(",;\t"), dice.choice(["\n", "\r\n", "\r"]), quoting)
        encoding = dice.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        data = text.encode(encoding) if seed % 10 else saved(workbook(rows))
        expected = [("{given} {surname}".format(**one), one["email"]) for one in learners]
        assert people(data) == expected, seed


def test_any_jumble_is_refused_or_gives_named_people_with_addresses_of_their_own():
    accepted = 0
    for seed in range(1500):
        dice = random.Random(seed)
        with suppress(InputError):
            found = read("".join(dice.choices(PIECES, k=dice.randint(1, 30)))).people
            addresses = [person.email for person in found if person.email]
            assert all(person.name.strip() for person in found), seed
            assert len(set(addresses)) == len(addresses), seed
            accepted += 1
    assert accepted > 300
