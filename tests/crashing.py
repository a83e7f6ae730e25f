"""Runs a small program in a plain process, and diagnoses what it did."""

import os
import subprocess
import sys

from stoplab_grader.crashes.diagnosis import diagnose
from stoplab_grader.trace import Printed, Trace


def trace_of(folder, files, **variables):
    """Run the first of the files."""
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(as_bytes(text))
    entry = next(iter(files))
    # CRASH_PYTHON tries the tables on another version of Python, as PATH does for Node.
    python = os.environ.get("CRASH_PYTHON", sys.executable)
    ended = subprocess.run(
        [python if entry.endswith(".py") else "node", entry],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "PYTHONUTF8": "1", **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
        check=False,
    )
    outputs = {"stdout": ended.stdout, "stderr": ended.stderr}
    events = [Printed(stream=s, text=t.decode(errors="replace")) for s, t in outputs.items() if t]
    return Trace(events=tuple(events), exit_code=ended.returncode)


def diagnosis_of(folder, files, **variables):
    trace = trace_of(folder, files, **variables)
    return diagnose(trace, next(iter(files)), {name: as_bytes(t) for name, t in files.items()})


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def assert_explained(diagnosis, file, source, line, words):
    """Check the sentence, the learner's line, and that nothing of a library or folder is shown."""
    assert diagnosis.advice.en.startswith(f"{file}, line {line}: "), diagnosis
    assert diagnosis.advice.es.startswith(f"{file}, línea {line}: ")
    assert words in diagnosis.advice.en, diagnosis
    *frames, _error = diagnosis.traceback.split("\n")
    code = as_bytes(source).decode(errors="replace").split("\n")[line - 1].strip()
    assert frames[-1].strip() == code or not code
    assert all(row.startswith(("    ", f'File "{file}"')) for row in frames)
    assert "/pytest-" not in diagnosis.traceback + diagnosis.advice.en
