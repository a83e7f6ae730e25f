"""Bad rows, people listed twice, files of other kinds, and limits."""

import io
import time
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from stoplab.roster.model import MAX_PEOPLE, MAX_ROSTER_BYTES, MAX_UNPACKED_BYTES

from tests.lab.roster.rosters import names, notes, read, refusal, saved, workbook


def archive(name, content=b""):
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as packed:
        packed.writestr(name, content)
    return file.getvalue()


def aliases(count):
    return "\n".join(f"zorro{number}" for number in range(count))


def far_down():
    book = workbook([["Name"], ["Sam"]])
    book.active["A1048576"] = "Eva"
    return saved(book)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Eva,eva@example,", "not one email address"),
        ("Eva,eva@example.org gil@example.org,", "not one email address"),
        ("Gil, Eva,eva@example.org,7", "more cells than the header"),
        ("Eva,,2.02E+11", "rounded the student number"),
        ("E\x07va,,", "cannot be shown"),
        ("#N/A,,", "formula's error"),
        ("E" * 201 + ",,", "more than 200 characters"),
        ('"Eva,,', "never closed"),
        ("Username,Surname,", "second table"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(row, cause):
    text = refusal(f"Name,Email,Student ID\nLucía,lucia@example.org,1\n{row}\nSam,,2")
    assert "Row 3" in text
    assert cause in text


def test_bad_rows_are_named_together_and_a_long_list_is_cut_short():
    text = refusal("Name,Email\n" + "Eva,nowhere\n" * 30)
    assert "Row 2:" in text
    assert "Row 11:" in text
    assert text.endswith("And 20 more.")


def test_a_person_above_the_header_is_not_dropped():
    assert "Row 1 looks like a person" in refusal("Eva,eva@example.org\nName,Email\nSam,")


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [("Email", "eva@example.org", "EVA@example.org"), ("Username", "EGil", "egil"), ("NIA", 7, 7)],
)
def test_one_mark_is_one_person_and_cannot_be_shared(header, one, other):
    twice = f"Name,{header}\nEva,{one}\nEva,{other}"
    assert names(twice) == ["Eva"]
    assert "Row 3 repeats row 2" in notes(twice)
    assert "Row 2 (Eva) and row 3 (Sam)" in refusal(f"Name,{header}\nEva,{one}\nSam,{other}")


def test_someone_listed_twice_keeps_what_either_row_says():
    (person,) = read("Name,Email,NIA\n,eva@example.org,7\nEva Gil,eva@example.org,").people
    assert (person.name, person.id_number) == ("Eva Gil", "7")


def test_namesakes_need_something_to_tell_them_apart():
    assert "Rows 1, 3 have the same name" in refusal("Eva\nSam\neva")
    assert names("Eva,gil@example.org\nEva,sanz@example.org") == ["Eva", "Eva"]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        pytest.param(b"", "no people", id="empty"),
        pytest.param(b"Name,Email\n", "no people", id="header"),
        pytest.param(b"%PDF-1.7\n", "PDF", id="pdf"),
        pytest.param(b"\xd0\xcf\x11\xe0\xa1\xb1", "old Office", id="xls"),
        pytest.param(b"<html><table>", "web page", id="html"),
        pytest.param(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "neither text", id="png"),
        pytest.param(archive("content.xml"), ".ods", id="ods"),
        pytest.param(archive("Index/Document.iwa"), "Numbers", id="numbers"),
        pytest.param(archive("word/document.xml"), "Word", id="docx"),
        pytest.param(archive("list.csv"), "Unpack", id="zip"),
    ],
)
def test_a_file_that_holds_no_roster_is_called_what_it_is(data, kind):
    assert kind in refusal(data)


def test_the_largest_class_is_read():
    assert len(names(aliases(MAX_PEOPLE))) == MAX_PEOPLE


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        (lambda: aliases(MAX_PEOPLE + 1), "the limit is 2000"),
        (lambda: aliases(50_000), "more than 5000 rows"),
        (lambda: "a\n" * 1_000_000, "more than 100000 rows"),
        (lambda: b"a" * (MAX_ROSTER_BYTES + 1), "larger than 2 MB"),
        (lambda: b"a@" * (MAX_ROSTER_BYTES // 2), "more than 200 characters"),
        (lambda: archive("xl/workbook.xml", bytes(MAX_UNPACKED_BYTES + 1)), "more than 10 MB"),
        (far_down, "more than 100000 rows"),
    ],
)
def test_input_past_a_limit_is_refused_quickly(build, limit):
    data, start = build(), time.process_time()
    assert limit in refusal(data)
    assert time.process_time() - start < 3
