"""Any sound way to keep writes out earns full marks, and a list of keywords does not."""

import json
import sqlite3
import subprocess
from itertools import product

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

pytestmark = pytest.mark.slow

MODULE = load_course(course_folder() / "read-a-database").module("read-a-database")
LOCK = 'lock = fetch("/database", {"sql": "PRAGMA query_only = ON"})'
RUN = 'answer = fetch("/database", {"sql": sql, "params": params})'
SCHEMA = """fetch("/database", {"sql": "SELECT sql FROM sqlite_master WHERE type = 'table'"})"""
UNDO = f"""fetch("/database", {{"sql": "BEGIN"}})
    {RUN}
    fetch("/database", {{"sql": "ROLLBACK"}})
    if "error" not in answer and (answer["changed"] or not answer["columns"]):
        return {{"error": "Only reads."}}"""


def report_after(*edits):
    source = "import re\n" + MODULE.program(Runtime.PYTHON, Language.EN)
    for old, new in edits:
        assert source.count(old) == 1
        source = source.replace(old, new)
    submission = Submission.of_source(Runtime.PYTHON, source)
    return grade(MODULE, submission, ProcessSandbox(), 3, Language.EN)


def refusing(pattern):
    """Replace the lock by a search of the text, without its strings, names and comments."""
    quoted = r"""(?s)'[^']*'|"[^"]*"|`[^`]*`|\[.*?]|--[^\n]*|/\*.*?\*/"""
    found = f"re.search({pattern!r}, re.sub({quoted!r}, ' ', sql).strip(), re.I)"
    return LOCK, f'lock = {{"error": "Only reads."}} if {found} else {{}}'


@pytest.mark.parametrize(
    "edits",
    [
        [refusing(r"^(?!select|with)|\b(insert|update|delete|replace\s+into)\b")],
        [(LOCK, "lock = {}"), (RUN, UNDO)],
        [(SCHEMA, f"""(read("SELECT 1", [])["rows"], {SCHEMA})[1]""")],
    ],
    ids=["reads-the-statement", "undoes-it", "also-locks-as-it-starts"],
)
def test_another_sound_design_gets_full_marks(edits):
    report = report_after(*edits)
    assert (report.first_failure, report.score) == (None, report.max_score)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("insert|update|delete|drop|create|alter|analyze|pragma", "misses-some-writes"),
        ("insert|update|delete|drop|create|alter|analyze|pragma|replace", "forbids-words"),
    ],
)
def test_a_list_of_keywords_in_place_of_the_lock_is_named(words, name):
    report = report_after(refusing(rf"\b({words})\b"))
    assert [mistake.id for mistake in report.mistakes] == [name]


@pytest.mark.node
def test_the_javascript_starter_ends_a_statement_where_sqlite_does():
    signs = "'\"`[]-/*;\n\r\\a"
    texts = ["".join(each) + ";" for size in range(6) for each in product(signs, repeat=size)]
    # SQLite also calls "a; --;" complete. A word at the end changes that verdict only if the last
    # semicolon is outside the comment.
    expected = [
        sqlite3.complete_statement(text) and not sqlite3.complete_statement(f"{text} a")
        for text in texts
    ]
    judge = """
        const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(texts.map(endsStatement)));
    """
    command = ["node", "-e", MODULE.program(Runtime.JAVASCRIPT, Language.EN, 0) + judge]
    ran = subprocess.run(
        command, input=json.dumps(texts), capture_output=True, text=True, check=True
    )
    found = json.loads(ran.stdout.splitlines()[-1])
    assert [text for text, a, b in zip(texts, found, expected, strict=True) if a != b] == []
