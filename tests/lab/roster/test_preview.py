"""`lab class preview`."""

import json

import pytest
from click.testing import CliRunner

from stoplab.cli.host.classes.preview import preview_command, read_file
from stoplab.roster.model import MAX_ROSTER_BYTES
from stoplab.settings import read_settings
from stoplab_grader.errors import InputError

from tests.lab.roster.rosters import BOTH, as_csv

ROSTER = as_csv([("Name", "Email", "Group"), *((*person, "4B") for person in BOTH)])


def preview(*arguments, pasted=None):
    settings = read_settings({"LAB_LANG": "en"})
    return CliRunner().invoke(
        preview_command, arguments, input=pasted, obj=settings, catch_exceptions=False
    )


def test_a_pasted_list_is_shown_as_a_table_with_its_count_and_notes():
    assert preview("-", pasted=ROSTER).stdout.splitlines() == [
        "Row  Name        Email",
        "2    Lucía Peña  lucia@example.org",
        "3    Sam D'Arcy  sam@example.org",
        "",
        "People in the roster: 2.",
        "Columns that were not read: Group.",
    ]


def test_json_is_alone_on_standard_output(tmp_path):
    file = tmp_path / "class.csv"
    file.write_bytes(ROSTER.encode())
    result = preview(str(file), "--json")
    assert [(one["name"], one["email"]) for one in json.loads(result.stdout)] == BOTH
    assert "not read: Group" in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("gone.csv", "cannot be read")])
def test_a_path_that_is_no_file_is_the_teachers_to_mend(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        preview(str(tmp_path / name))


def test_a_huge_file_is_not_read_to_its_end(tmp_path):
    file = tmp_path / "film.mp4"
    file.write_bytes(bytes(2 * MAX_ROSTER_BYTES))
    assert len(read_file(str(file))) == MAX_ROSTER_BYTES + 1
