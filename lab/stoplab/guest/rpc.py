"""Answers the lab's calls for a learner's files. It runs in the workspace, as its user.

A call is one line of JSON, and so is its answer.
Starting Python costs far more than a call, so one process answers many.
"""

import errno
import json
import os
import select
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from stoplab.guest import editing, viewing
from stoplab.guest.project import as_sent, main_file, notes_on
from stoplab.messages import _
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import InputError
from stoplab_grader.submission.disk import read_program
from stoplab_grader.submission.files import how_to_unlock, is_started

_IDLE_SECONDS = 300


def _submission(
    project: Path,
    module: str,
    program: str,
    named: str | None,
    others: Sequence[str],
    language: str,
) -> dict[str, Any]:
    """Read the files to mark. The page names its program, which counts for as long as it exists."""
    entry = project / module / program
    if named or not (is_started(program) and entry.exists()):
        entry = main_file(project, module, named)
    sent = read_program(entry, others)[1]
    note = " ".join(note.say(Language(language)) for note in notes_on(entry, sent))
    return {"submission": as_sent(sent), "note": note}


_METHODS: dict[str, Callable[..., dict[str, Any]]] = {
    "look": editing.look,
    "save": editing.save,
    "start": editing.start,
    "reset": editing.reset,
    "put": editing.put,
    "read": editing.read,
    "rename": editing.rename,
    "delete": editing.delete,
    "submission": _submission,
    "view": viewing.view,
}


def answer(project: Path, line: bytes) -> bytes:
    arguments = json.loads(line)
    try:
        fields = {"result": _METHODS[arguments.pop("method")](project, **arguments)}
    except InputError as error:
        fields = {"error": vars(error.text)}
    except OSError as error:
        fields = {"error": vars(_explained(error))}
    return json.dumps(fields).encode() + b"\n"


def _explained(error: OSError) -> Text:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return _("There is no room left to write. Delete some files in the terminal with rm.")
    text = _("{path} cannot be used ({reason}). Check its name, or choose another.")
    name = os.path.basename(error.filename2 or error.filename or "")
    return how_to_unlock(error) or text.format(path=name, reason=error.strerror)


def answer_all() -> None:
    """Answer calls. After a long silence, end and free the memory."""
    while select.select([sys.stdin], [], [], _IDLE_SECONDS)[0]:
        if not (line := sys.stdin.buffer.readline()):
            return
        sys.stdout.buffer.write(answer(Path(os.getcwd()), line))
        sys.stdout.flush()
