"""What careless programs leave in a workspace. Run as a script, it needs no other file."""

import os
import socket
import sys
from contextlib import chdir
from pathlib import Path

WORK = {
    "plan-and-stop/agent.py": "print('mine')\n",
    "plan-and-stop/step2.py": "print(2)\n",
    "plan-and-stop/tools/__init__.py": "",
    "plan-and-stop/tools/shop.py": "PRICES = {}\n" * 300,
    "plan-and-stop/zz-notes.txt": "Ask about step 3.\n",
}


def work(top):
    for name, text in WORK.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
    return top


def deep(folder, depth=1500):
    with chdir(folder):
        for _ in range(depth):
            os.mkdir("deep")
            os.chdir("deep")
        Path("bottom.txt").write_text("low")


def many(folder, count=10_001, name="a{}", content=""):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / name.format(number)).write_text(content)


def sparse(folder, count=100):
    for number in range(count):
        with (folder / f"holes{number}").open("wb") as file:
            file.truncate(30 << 20)


def special(folder):
    os.mkfifo(folder / "pipe")
    with chdir(folder), socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    (folder / "loop").symlink_to("loop")
    (folder / "up").symlink_to("..")


def names(folder):
    for name in (b"caf\xe9", b"two\nlines", b"n" * 255):
        (folder / os.fsdecode(name)).write_text("odd")


def locked(folder):
    (folder / "locked").mkdir()
    (folder / "locked/secret.py").write_text("hidden")
    (folder / "locked/secret.py").chmod(0)
    (folder / "locked").chmod(0)


if __name__ == "__main__":
    for kind in sys.argv[1:]:
        globals()[kind](Path() if kind == "work" else Path("plan-and-stop"))
