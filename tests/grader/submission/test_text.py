import pytest

from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.text import as_utf8

SOURCE = "print('90 céntimos, 0,90 €')\r\n"


def converted(content):
    files = {"agent.py": content, "picture.png": b"\xff\xfe\x89"}
    submission, notes = as_utf8(Submission(entry="agent.py", files=files))
    assert submission.files["picture.png"] == files["picture.png"]
    return submission.files["agent.py"], [note.en for note in notes]


@pytest.mark.parametrize("encoding", ["Windows-1252", "UTF-16", "UTF-16LE", "UTF-16BE"])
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
