"""Zips that are odd, damaged or too large."""

import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoplab.batch import archive
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILE_BYTES, MAX_FILES

from tests.lab.batch.downloads import link_called, programs, write_folder, write_zip, zip_of

GOOD = zip_of({"agent.py": "print('fine')"})


def with_a_password(packed):
    flags = packed.index(b"PK\x01\x02") + 8
    return packed[:flags] + b"\x01" + packed[flags + 1 :]


def nested(depth):
    return zip_of({"again.zip": nested(depth - 1)}) if depth else GOOD


BAD = {
    "cut short": (GOOD[:-30], "damaged"),
    "empty": (b"", "damaged"),
    "locked": (with_a_password(GOOD), "password"),
    "climbing": (zip_of({"../agent.py": ""}), "leads outside"),
    "climbing on Windows": (zip_of({"a\\..\\..\\agent.py": ""}), "leads outside"),
    "absolute": (zip_of({"/agent.py": ""}), "leads outside"),
    "a link": (zip_of({link_called("agent.py"): "../luis.py"}), "is a link"),
    "one name twice": (zip_of({"agent.py": "1", "./agent.py": "2"}), "twice"),
    "bzip2": (zip_of({"agent.py": ""}, zipfile.ZIP_BZIP2), "unusual method"),
    "too deep in zips": (nested(4), "more than 4 zips"),
    "a maze": (zip_of({f"{n}/" * 20 + "a.txt": "" for n in range(300)}), "files and folders"),
    "a large file": (zip_of({"agent.py": "#" * (MAX_FILE_BYTES + 1)}), "larger than 512 KiB"),
    "many files": (
        zip_of({f"m{n}.py": f"import m{n + 1}" for n in range(MAX_FILES + 1)}),
        "more than 100 files",
    ),
}


@pytest.mark.parametrize("kind", BAD)
def test_one_learners_bad_zip_is_explained_and_costs_the_others_nothing(tmp_path, kind):
    packed, reason = BAD[kind]
    found = programs(write_zip(tmp_path / "all.zip", {"ana.zip": packed, "luis.py": "luis"}))
    assert reason in found["ana"]
    assert found["luis"] == "luis"
    assert [path.name for path in tmp_path.iterdir()] == ["all.zip"]


@pytest.mark.parametrize("kind", ["cut short", "locked", "climbing"])
def test_a_bad_download_is_refused_whole(tmp_path, kind):
    packed, reason = BAD[kind]
    with pytest.raises(InputError, match=reason):
        programs(write_folder(tmp_path, {"all.zip": packed}) / "all.zip")


@pytest.mark.parametrize(
    ("limit", "reason"), [("MAX_ENTRIES", "too many files"), ("MAX_UNPACKED_BYTES", "unpacked")]
)
def test_a_download_past_a_limit_is_refused(tmp_path, monkeypatch, limit, reason):
    monkeypatch.setattr(archive, limit, 1)
    with pytest.raises(InputError, match=reason):
        programs(write_zip(tmp_path / "all.zip", {"ana.py": "ana", "luis.py": "luis"}))


def test_a_link_on_disk_is_never_followed(tmp_path):
    write_folder(tmp_path, {"luis/agent.py": "luis"})
    (tmp_path / "ana").symlink_to("luis")
    assert "is a link" in programs(tmp_path)["ana"]


@pytest.mark.parametrize(
    "written",
    [unicodedata.normalize("NFD", "Álex Peña").encode(), "Álex Peña".encode("cp850")],
    ids=["macOS", "Windows"],
)
def test_accents_are_read_from_a_zip_that_names_no_encoding(tmp_path, written):
    blank = "x" * len(written)
    packed = zip_of({f"{blank}.py": "", "luis.py": ""}).replace(blank.encode(), written)
    assert "Álex Peña" in programs(write_folder(tmp_path, {"all.zip": packed}) / "all.zip")


@given(st.dictionaries(st.integers(0, len(GOOD) - 1), st.integers(0, 255), max_size=4))
def test_no_damage_to_a_learners_zip_stops_the_batch(tmp_path_factory, damage):
    packed = bytes(damage.get(place, byte) for place, byte in enumerate(GOOD))
    download = tmp_path_factory.getbasetemp() / "damaged.zip"
    assert programs(write_zip(download, {"ana.zip": packed, "luis.py": "luis"}))["luis"] == "luis"
