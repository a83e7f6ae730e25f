import stat
import zipfile

import pytest

from stoplab.bundle import course_folder, template_files
from stoplab.uploads.archive import as_module_name, digest_of, files_on_disk, packed, read_module
from stoplab.uploads.comparison import Change, compared
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError

from tests.zips import tiny_files, zip_of

FILES = tiny_files(("datos/año.txt", "", "2027"))
CLUTTER = dict.fromkeys(
    (".DS_Store", "__pycache__/checks.cpython-313.pyc", ".git/HEAD", "Thumbs.db", "checks.py~"),
    b"\0\xff",
) | {"Icon\r": b"", "eco.zip": b"PK\0"}
LINK = zipfile.ZipInfo("data.txt")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (zip_of(FILES), "sent"),
        (zip_of(FILES | CLUTTER, "eco/"), "eco"),
        (zip_of(FILES, "Descargas/eco (1)/eco/"), "eco"),
        (zip_of({f"eco/{p}".replace("/", "\\"): content for p, content in FILES.items()}), "eco"),
        (
            zip_of(
                {f"eco/{path}".replace("ñ", "n\u0303"): text for path, text in FILES.items()}
                | {"__MACOSX/eco/module.toml": b"\0", "notes.docx": b"\0"}
            ),
            "eco",
        ),
    ],
    ids=["no folder", "clutter", "nested", "backslashes", "macOS"],
)
def test_a_zip_gives_the_same_module_however_it_was_made(content, name):
    assert read_module("sent.zip", content) == (name, FILES)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Rar!", "is no zip. Compress the module's folder"),
        (zip_of(FILES)[:-40], "is damaged, or is no zip"),
        (zip_of({"checks.py": b""}), "holds no module.toml"),
        (zip_of({"a/module.toml.txt": b""}), "If module.toml.txt is meant to be it"),
        (zip_of({"a/module.toml": b"", "b/module.toml": b""}), "several modules: a, b"),
        (zip_of(FILES | {"../outside.py": b""}), "leads outside the zip"),
        (zip_of(FILES | {"/absolute.py": b""}), "leads outside the zip"),
        (zip_of(FILES | {LINK: b"checks.py"}), "is a link"),
        (zip_of(FILES | {"checks.py/inner": b""}), "is in the zip twice"),
        (zip_of(FILES | {"big.txt": b" " * 5_000_000}), "no room for big.txt"),
        (zip_of(FILES | {f"{n}.txt": b" " * 500_000 for n in range(9)}), "no room for 4.txt"),
        (zip_of(FILES | {f"{n}.txt": b"" for n in range(300)}), "more than 200 files"),
        (zip_of(FILES | {"a.txt": b"\n" * 50_000}), "more than 50000 lines"),
        (zip_of(FILES | {"a\u202eb.py": b""}), "invisible character"),
        (zip_of(FILES | {"a" * 300: b""}), "too long"),
        (zip_of(FILES | {"cases.so": b"\x7fELF\0"}), "cases.so is not plain text"),
        (zip_of(FILES | {"data.txt": "Pídelo".encode("cp1252")}), "encoding UTF-8"),
        (zip_of(FILES | {"a.md": "Pídelo".encode() + b" aqu\xed"}), "a.md is not plain text"),
        (zip_of(FILES | {"a.py": "# coding: utf-7".encode("utf-16")}), "a.py is not plain text"),
        (zip_of(FILES | {"cases.py": b"# coding: utf-7\n"}), "cases.py is not plain text"),
        (zip_of(FILES | {"cases.py": b"#\r# coding: utf-7\r"}), "cases.py is not plain text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_zip_that_cannot_be_used_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_module("sent.zip", content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_what_notepad_saved_is_kept_in_utf8(encoding):
    files = template_files([Language.ES]) | {"empty.py": b""}
    saved = {path: content.decode().encode(encoding) for path, content in files.items()}
    assert read_module("sent.zip", zip_of(saved)) == ("sent", files)


def test_every_built_in_module_can_be_uploaded_as_it_is_downloaded():
    folders = [path.parent for path in course_folder().glob("*/module.toml")]
    assert len(folders) > 5
    for folder in folders:
        files = files_on_disk(folder)
        assert read_module("a.zip", packed("copy", files)) == ("copy", files)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("Mi Módulo (2)", "mi-modulo"), ("año_1", "ano-1"), ("../_x/", "x"), ("a-2", "a-2")],
)
def test_a_name_is_tidied(typed, name):
    assert as_module_name(typed) == name


def test_the_digest_covers_every_file_and_its_name():
    edited = [FILES | {path: content + b" "} for path, content in FILES.items()]
    renamed = {path.replace("año", "mes"): content for path, content in FILES.items()}
    assert len(set(map(digest_of, [FILES, renamed, *edited]))) == len(FILES) + 2


def test_a_comparison_shows_every_line_and_puts_changed_code_first():
    old = {"a.md": b"same", "b.md": b"gone", "checks.py": b"one\ntwo\n"}
    new = {"a.md": b"same", "c.md": b"new", "checks.py": "one\n# ñ\u202e\rrun()\n".encode()}
    files = compared(old, new)
    assert [(file.path, file.change) for file in files] == [
        ("checks.py", Change.CHANGED),
        ("b.md", Change.REMOVED),
        ("c.md", Change.ADDED),
        ("a.md", Change.SAME),
    ]
    assert files[0].lines == [
        (Change.SAME, 1, "one"),
        (Change.REMOVED, 2, "two"),
        (Change.ADDED, 2, "# ñ⟦U+202E⟧"),
        (Change.ADDED, 3, "run()"),
    ]
