import os

from stoplab.guest.project import put_files
from stoplab.guest.viewing import MOST_BYTES, MOST_FILES, view


def test_staff_get_the_modules_own_text_files_and_nothing_else(tmp_path):
    put_files(tmp_path, {"diary.txt": b"private", "other/agent.py": b"private"})
    own = {"agent.py": b"pass\r\n", "lib/a.py": b"1", "photo.png": b"\0"}
    own |= {"log.txt": b"x" * (MOST_BYTES + 1), ".env": b"KEY=1", "agent.py.1.bak": b"old"}
    put_files(folder := tmp_path / "shop", own)
    (folder / "link.txt").symlink_to("../diary.txt")
    (folder / "linked").symlink_to("../other")
    os.mkfifo(folder / "pipe.txt")
    os.utime(folder / "lib/a.py", (1, 1))
    files = view(tmp_path, "shop")["files"]
    assert files == {"agent.py": "pass\n", "lib/a.py": "1", "photo.png": None, "log.txt": None}
    assert list(files)[:2] == ["agent.py", "lib/a.py"]


def test_a_folder_that_is_missing_or_is_a_link_has_no_files(tmp_path):
    put_files(tmp_path, {"other/agent.py": b"private"})
    (tmp_path / "shop").symlink_to("other")
    assert view(tmp_path, "shop") == view(tmp_path, "none") == {"files": {}}


def test_the_program_is_found_among_what_a_loop_has_written(tmp_path):
    put_files(tmp_path / "shop", {"agent.py": b"pass"} | {f"{n}.txt": b"x" for n in range(200)})
    files = view(tmp_path, "shop")["files"]
    assert (len(files), files["agent.py"]) == (MOST_FILES, "pass")
