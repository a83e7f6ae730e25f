import os

import pytest

from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission, read_submission


def write(folder, *names, content=b"print()"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_clutter_keys_and_other_modules_are_passed_over(tmp_path):
    write(tmp_path, "agent.py", "shop/till.py", "shop/other/kept.txt")
    write(tmp_path, "__pycache__/a.pyc", ".DS_Store", "node_modules/x/i.js", "agent.py.1.bak")
    write(tmp_path, ".env", "shop/.env.local", "keys.env", "env/pyvenv.cfg", "other/agent.py")
    found = read_submission(tmp_path, leave_out={"other"})
    assert set(found.files) == {"agent.py", "shop/till.py", "shop/other/kept.txt"}


def test_links_and_pipes_are_never_read(tmp_path):
    outside = write(tmp_path / "outside", "secret.txt")
    folder = write(tmp_path / "work", "agent.py")
    (folder / "file").symlink_to(outside / "secret.txt")
    (folder / "folder").symlink_to(outside)
    os.mkfifo(folder / "pipe")
    assert list(read_submission(folder).files) == ["agent.py"]
    with pytest.raises(InputError, match="is a link"):
        read_submission(folder / "file")


@pytest.mark.parametrize(
    ("names", "given", "entry"),
    [
        (["plan1.js"], "", "plan1.js"),
        (["Agent.py", "tools.py"], "", "Agent.py"),
        (["main.py", "shop.py"], "", "main.py"),
        (["agent.py", "second try.py"], "second try.py", "second try.py"),
    ],
)
def test_the_main_file_is_the_given_one_or_the_obvious_one(tmp_path, names, given, entry):
    assert read_submission(write(tmp_path, *names) / given).entry == entry


@pytest.mark.parametrize(
    ("names", "given", "words"),
    [
        ([], "", "has no program"),
        ([], "agent.py", "does not exist"),
        (["a.py", "b.js"], "", "a.py, b.js"),
        (["agent.js", "agent.py"], "", "agent.js, agent.py"),
        (["work.zip"], "work.zip", "Unpack"),
        (["work.docx"], "work.docx", "not a Python or JavaScript"),
        ([".env"], ".env", "never sent"),
        (["agent.py", "line\nbreak.py"], "", "Rename"),
    ],
)
def test_what_cannot_be_marked_is_refused_with_the_fix(tmp_path, names, given, words):
    with pytest.raises(InputError, match=words):
        read_submission(write(tmp_path, *names) / given)


def test_the_limits_say_what_to_move():
    files = dict.fromkeys(["agent.py", "a", "b", "c"], bytes(512 * 1024))
    assert len(Submission(entry="agent.py", files=files).files) == 4
    with pytest.raises(InputError, match="Together"):
        Submission(entry="agent.py", files=files | {"d": b"1"})
    with pytest.raises(InputError, match=r"video\.mp4 is larger"):
        Submission(entry="agent.py", files=files | {"video.mp4": bytes(512 * 1024 + 1)})
    with pytest.raises(InputError, match="more than 100 files"):
        Submission(entry="0", files={str(number): b"" for number in range(101)})


@pytest.mark.parametrize(
    "name", ["../x", "/etc/x", "a//b", "./a", "", "a\0", "agent.py/x", "x" * 256, "a/.env"]
)
def test_a_submission_sent_by_hand_cannot_name_a_place_outside_its_folder(name):
    with pytest.raises(InputError, match=r"Rename it|may hold keys"):
        Submission(entry="agent.py", files={"agent.py": b"", name: b""})


def test_a_file_without_an_ending_is_told_by_its_words():
    assert Submission(entry="a", files={"a": b"console.log(1)"}).runtime is Runtime.JAVASCRIPT
    assert Submission(entry="a", files={"a": b"print(1)"}).runtime is Runtime.PYTHON
