"""Reads a program that was saved as a notebook, or under a name such as `agent.py.txt`."""

import json
import re
from typing import Any

from stoplab_grader.errors import InputError
from stoplab_grader.messages import _

# Notepad adds `.txt`, and some systems number a second copy after its ending.
_SOURCE_NAME = re.compile(
    r"(?P<stem>.+?)\.(?P<ending>py|[mc]?js|ipynb)w?(?:\.txt| ?\(\d+\)|[. ])*", re.I | re.S
)
_MAGIC = re.compile(r"^([ \t]*)(?:(?:\w+ *= *)?! ?[a-z]|%%?[a-z]{2}|pip3? install ).*", re.M)
_RUNS_A_FILE = re.compile(r"(?:!python3?|%run) +([\w.-]+\.py)\b")
_PYTHON_CELL_MAGICS = ("%%time", "%%capture")


def plain_name(name: str) -> str | None:
    """Return the name under which a source file is run, or None if this is no source file."""
    if not (found := _SOURCE_NAME.fullmatch(name)):
        return None
    return f"{found['stem']}.{found['ending'].lower().replace('ipynb', 'py')}"


def is_notebook(name: str) -> bool:
    found = _SOURCE_NAME.fullmatch(name)
    return found is not None and found["ending"].lower() == "ipynb"


def notebook_code(name: str, content: bytes) -> str:
    """Return a notebook's code cells as one Python program. Raises `InputError` if it has none."""
    return "\n".join(map(_as_python, _code_cells(name, content))) + "\n"


def without_outputs(name: str, content: bytes) -> bytes:
    """Return a notebook with only its code cells, since pictures make it too large to send."""
    blank: dict[str, Any] = {"metadata": {}, "outputs": [], "execution_count": None}
    cells = [{"cell_type": "code", "source": code, **blank} for code in _code_cells(name, content)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _code_cells(name: str, content: bytes) -> list[str]:
    try:
        cells = json.loads(content)["cells"]
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        "".join(code).encode()  # JSON can hold half a character, which no file can.
    except (ValueError, LookupError, TypeError, RecursionError):
        code = []
    if not any(map(str.strip, code)):
        text = _("{name} is a notebook with no code that can be read. Export it as a .py file.")
        raise InputError(text.format(name=name))
    return code


def _as_python(cell: str) -> str:
    """Leave out a cell's commands to Jupyter, except those that write or run a Python file."""
    first, _newline, rest = cell.lstrip().partition("\n")
    if first.startswith("%%writefile"):
        target, mode = first.split()[-1], "a" if " -a " in first else "w"
        return f"with open({target!r}, {mode!r}) as _file: print({rest!r}, file=_file)"
    if first.startswith("%%") and not first.startswith(_PYTHON_CELL_MAGICS):
        return ""
    return _MAGIC.sub(_in_place_of_magic, cell)


def _in_place_of_magic(line: re.Match[str]) -> str:
    if run := _RUNS_A_FILE.search(line[0]):
        return f"{line[1]}__import__('runpy').run_path({run[1]!r}, run_name='__main__')"
    timed = re.match(r"\s*%time +(.*)", line[0])
    return line[1] + (timed[1] if timed else "pass")
