"""A small scripted module for `lab code`, and the stand-in for opencode as a program or packed."""

import json
import os
import select
import subprocess
import tarfile
import termios
from contextlib import contextmanager
from pathlib import Path

from stoplab.hosting.opencode_archive import Release, checksum

from tests.tiny import write_tiny

STAND_IN = Path(__file__).with_name("opencode_stand_in.py")
SCRIPT = """
def scenario(language):
    def attempt(number):
        edit = {"replace": "count.txt", "old": list("01"[:number]), "new": str(number)}
        said = {"say": f"Attempt {number} in {language}."}
        return {"when": {"mentions": ["fix"]}, "times": 1, "intents": [edit, said]}

    def when(word, *intents):
        return {"when": {"mentions": [word]}, "intents": intents}

    quoted = {"say": "{result}"}
    return {"rules": [
        attempt(1),
        when("loop", {"run": "echo x >> tries.txt; false", "tries": 40}),
        attempt(2) | {"times": 2},
        when("fix", {"say": "No attempt is left."}),
        when("pythons", {"run": "python -c 'print(1)'; python3 -c 'print(2)'"}, quoted),
    ]}
"""


def write_scripted_module(course_folder):
    """Write the module `echo`. Its attempts put their numbers, 1, 2 and 2, in `count.txt`."""
    write_tiny(course_folder)
    (course_folder / "echo/coding.py").write_text(SCRIPT)


def pack_stand_in(archive):
    """Pack it as npm packs the real one, and return the releases that have its checksum."""
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(STAND_IN, "package/bin/opencode")
    return dict.fromkeys(("amd64", "arm64"), Release("stand-in@2.2.5", checksum(archive)))


def log_of(data, kind):
    """Return what the stand-in has noted in a lab with this data folder."""
    lines = (data / "opencode/data/opencode/log.jsonl").read_text().splitlines()
    return [entry[kind] for entry in map(json.loads, lines) if kind in entry]


class Keyboard:
    def __init__(self, process, terminal):
        self.process, self._terminal, self._unread = process, terminal, b""

    def wait_for(self, *texts):
        """Return the output up to the first of these texts."""
        while not (
            ends := [(self._unread.find(t), t) for t in map(str.encode, texts) if t in self._unread]
        ):
            assert select.select([self._terminal], [], [], 120)[0], self._unread
            self._unread += os.read(self._terminal, 65536)
        place, text = min(ends)
        seen, self._unread = self._unread[: place + len(text)], self._unread[place + len(text) :]
        return seen.decode()

    def type(self, keys):
        os.write(self._terminal, keys.encode())


@contextmanager
def in_a_terminal(shell, *words, **variables):
    """Run `lab` in a terminal of 30 rows, and kill all that is left of it afterwards."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (30, 200))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        [shell.command, *words],
        cwd=shell.folder,
        env=shell.environment | {"NO_COLOR": "1"} | variables,
        start_new_session=True,
        **streams,
    )
    os.close(theirs)
    try:
        yield Keyboard(process, ours)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, 9)
        process.wait()
        os.close(ours)
