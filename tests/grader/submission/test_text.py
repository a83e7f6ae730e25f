import random
import subprocess
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.text import as_utf8, decode

SOURCE = "print('90 céntimos, 0,90 €')\r\n"
GIVEN = """Lucía José María Sofía Martín Álvaro Íñigo Raúl Inés Andrés Ángel Jesús Óscar Rubén
    Adrián Verónica Begoña Iñaki Ana Pablo Eva Zoë Noé Úrsula Érica Joaquín Núria Àlex"""
SURNAMES = """García Rodríguez Fernández López Sánchez Pérez Gómez Ruiz Díaz Muñoz Álvarez Gil Núñez
    Ibáñez Peña Argüello Castaño Ordóñez D\u2019Arcy Müller Gonçalves Ávila Solà"""


def class_list(seed, size):
    dice = random.Random(seed)
    form = dice.choice(["{0}", "{0} {1}", "{1} {2}, {0}", "{0};{1} {2};a@example.org"])
    rows = (
        form.format(dice.choice(GIVEN.split()), *dice.choices(SURNAMES.split(), k=2))
        for _row in range(size)
    )
    return dice.choice([str, str.upper])("\r\n".join(rows))


def converted(content):
    files = {"agent.py": content, "picture.png": b"\xff\xfe\x89"}
    submission, notes = as_utf8(Submission(entry="agent.py", files=files))
    assert submission.files["picture.png"] == files["picture.png"]
    return submission.files["agent.py"], [note.en for note in notes]


@pytest.mark.parametrize("encoding", ["Windows-1252", "UTF-16"])
def test_a_file_as_windows_saves_it_is_read_and_its_encoding_named(encoding):
    content, (note,) = converted(SOURCE.encode(encoding))
    assert content.decode() == SOURCE
    assert f"saved as {encoding}." in note


@pytest.mark.parametrize(
    "content",
    [b"", SOURCE.encode("utf-8-sig"), b"# -*- coding: cp1252 -*-\n" + SOURCE.encode("cp1252")],
)
def test_a_file_that_python_understands_is_left_alone(content):
    assert converted(content) == (content, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_spanish_names_are_read_rightly_however_few_they_are(encoding):
    for seed in range(600):
        text = class_list(seed, size=(1, 1, 2, 3, 8, 30)[seed % 6])
        assert decode(text.encode(encoding))[0] == text, seed


@pytest.mark.parametrize("text", ["Begoña", "Inés", "ÍÑIGO", "print('ñ')", "# — · º ° … •\nx='é'"])
def test_a_few_bytes_of_windows_1252_are_not_taken_for_a_rarer_encoding(text):
    assert decode(text.encode("cp1252")) == (text, "Windows-1252")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@example("# coding: cp1252\nprint('año')")
@example("ÍÑIGO ÑÁÑEZ")
def test_valid_utf_8_stays_utf_8(text):
    assert decode(text.encode()) == (text, "UTF-8")


@given(st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"\xff\xfe\0\0", b"+/v8"]), st.binary())
def test_any_bytes_become_some_text(mark, data):
    text, _encoding = decode(mark + data)
    assert len(text) >= (len(data) - 4) / 4


def test_a_byte_that_windows_1252_lacks_does_not_stop_a_program():
    content, (_note,) = converted(b"print(1)  # \x81\xe9")
    assert content.decode().startswith("print(1)  # ")


def test_lab_check_does_not_wait_for_the_library():
    loaded = "import sys, stoplab.cli.main, stoplab.cli.learner.check; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()
    assert "stoplab_grader.submission.files" in names
    assert "charset_normalizer" not in names
