"""Any sound way to keep writes out earns full marks, and a list of keywords does not."""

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
