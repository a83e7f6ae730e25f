"""The zip of everyone's counted code, and its round trip through `lab grade --batch`."""

import json
import zipfile
from contextlib import ExitStack
from datetime import datetime

import pytest

from stoplab.batch.layout import find_batch
from stoplab.batch.unpacking import unpack
from stoplab_grader.errors import InputError
from stoplab_grader.grading.grade import grade
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

from tests.lab.batch.downloads import ALWAYS_DONE, RIGHT
from tests.lab.batch.test_command import GRADE, shell_in

IN_JAVASCRIPT = """
const body = JSON.stringify({ model: "lab", messages: [{ role: "user", content: "Hi" }] });
const headers = { Authorization: "Bearer lab", "Content-Type": "application/json" };
fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", headers, body })
  .then((answer) => answer.json())
  .then((reply) => console.log(`Result: ${reply.choices[0].message.content} after 0 steps`));
"""
NAMES = ("../a/b\\c", "..", "李 明", "=SUM(A1)", "Eva_1_assignsubmission_file", "CON", "Ñ" * 100)


def program(entry, files):
    return Submission(entry=entry, files={path: text.encode() for path, text in files.items()})


@pytest.fixture
def send(school, monkeypatch):
    def send(who, submission, report, **options):
        monkeypatch.setattr("tests.school.PROGRAM", submission)
        school.attempt(who, report, **options)

    return send


def download(school_class, folder, query=""):
    (folder / "code.zip").write_bytes(
        school_class.browser.get(f"{school_class.path}/code?{query}").data
    )
    return folder / "code.zip"


def read(path, module="echo"):
    with ExitStack() as stack:
        uploads = find_batch([path], (), stack, module=module).uploads
        return {upload.learner.name: unpack(upload, ()).submission for upload in uploads}


@pytest.mark.node
@pytest.mark.slow
def test_a_batch_gives_each_learner_one_row_with_the_points_that_the_lab_gave(
    school, send, tmp_path
):
    school_class, both = school.new_class(), {"agent.py": ALWAYS_DONE, "agent.js": IN_JAVASCRIPT}
    assignment = school_class.assign()
    sent = {
        "ana": program("agent.js", both),
        "ana2": program("agent.py", both),
        "ben": program(
            "run.py", {"run.py": "import lib.loop", "lib/loop.py": RIGHT, "agent.py": ""}
        ),
    }
    for login, submission in sent.items():
        school_class.join(login, name="=SUM(A1)" if login == "ben" else "Ana Gil")
        send(
            login,
            submission,
            grade(school.course().module("echo"), submission, ProcessSandbox(), 1, "en"),
        )
    school_class.join("eva", name="Eva")
    download(school_class, tmp_path, f"assignment={assignment}")
    ran = shell_in(tmp_path).lab(*GRADE, "code.zip", "--batch", "--json", status=1)
    rows = [(row["name"], row["id"], row["score"]) for row in json.loads(ran.stdout)]
    in_the_lab = [
        ("=SUM(A1)", "ben", 3),
        ("Ana Gil (ana)", "ana", 3),
        ("Ana Gil (ana2)", "ana2", 1),
    ]
    assert sorted(rows) == [*in_the_lab, ("Eva", "eva", None)]
    assert sorted(school_class.marks().values())[-1] == "3"
    assert "Eva: They have no code" in ran.stderr


def test_any_name_and_any_file_come_back_exactly_zipped_or_unpacked(school, send, tmp_path):
    school_class, sent = school.new_class(), {}
    school_class.assign()
    for number, name in enumerate(NAMES):
        school_class.join(f"learner{number}", name=name)
        files = {"src/mine.py": f"print({number})", "a\\..\\out.txt": "a", "e\u0301.txt": "b"}
        sent[name] = program("src/mine.py", files | {"agent.js": "", "stoplab-code.json": "{}"})
        send(f"learner{number}", sent[name], 1)
    path = download(school_class, tmp_path)
    assert read(path) == sent
    with zipfile.ZipFile(path) as archive:
        archive.extractall(tmp_path / "out")
    assert read(tmp_path / "out") == read(tmp_path / "out/echo") == sent
    (tmp_path / "out/echo/Newcomer.py").write_text("print()")
    assert read(tmp_path / "out").keys() == {*sent, "Newcomer"}


def test_the_code_is_that_of_the_attempt_that_counts_and_who_has_none_is_said(
    school, send, tmp_path
):
    school_class = school.new_class()
    for name in ("ana", "ben", "ian"):
        school_class.join(name)
    assignment = school_class.assign(due="2026-03-02", penalty="50")
    for day, points in ((1, 1), (2, 2), (3, 3)):
        send("ana", program("a.py", {"a.py": f"# {points}"}), points, at=datetime(2026, 3, day))
    school_class.override("ben", "3")
    school_class.browser.post(f"{school_class.learner('ian')}/leave")
    with zipfile.ZipFile(download(school_class, tmp_path)) as archive:
        assert archive.namelist() == [
            "echo/1 ana/a.py",
            "echo/stoplab-code.json",
            "echo/README.txt",
        ]
        assert archive.read("echo/1 ana/a.py") == b"# 2"
        assert archive.read("echo/README.txt").endswith(b"has been marked:\n- ben\n")
    page = school.owner.text(f"{school_class.path}/assignments/{assignment}")
    assert "no code to download: 1 of 2" in page
    assert "Download the code" in school.owner.text(f"{school_class.path}/export")


def test_the_module_chooses_among_a_whole_classs_assignments(school, send, tmp_path):
    school_class = school.new_class()
    school_class.join("ana")
    school.edit(name="other")
    school_class.assign("other"), school_class.assign(), school_class.assign(to_step="1")
    send("ana", sent := program("a.py", {"a.py": "# other"}), 1, module="other")
    path = download(school_class, tmp_path)
    assert read(path, "other") == {"ana": sent}
    for module, reason in (
        ("echo", "several assignments: echo, echo.1-1"),
        ("third", "for echo, other"),
    ):
        with pytest.raises(InputError) as refusal:
            read(path, module)
        assert reason in refusal.value.text.en
