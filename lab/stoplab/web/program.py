"""Chooses, reads and writes a learner's program. Call these outside any transaction."""

import base64
import json
from collections.abc import Mapping

from stoplab.web.context import lab, language, me, open_module
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission


def choose_program(module: str, name: str, starter: Mapping[str, str]) -> None:
    """Make a file the one that is run and marked, and its language the lesson's.

    The `starter`'s missing files are written. If this is one of them, the learner is at step 1.
    """
    with open_module(module) as progress:
        progress.require_open()
    result = lab().workspaces.ask(me().id, "start", module=module, name=name, starter=starter)
    with open_module(module, writes=True) as progress:
        progress.begin(Runtime.of(name) or progress.working_in, afresh=result["written"])


def program_files(module: str, program: str) -> tuple[Submission, str]:
    """Return the files that a check would send, and a note on any that it would pass over."""
    course = lab().course()
    others = sorted(set(course.ids) - {module})
    named = course.module(module).manifest.main if module in course.ids else None
    found = lab().workspaces.ask(
        me().id,
        "submission",
        module=module,
        program=program,
        named=named,
        others=others,
        language=language(),
    )
    return Submission.model_validate_json(json.dumps(found["submission"])), found["note"]


def put_files(module: str, files: Mapping[str, bytes]) -> list[str]:
    """Write files into the module's folder, and return the backups of those that they replace."""
    encoded = {name: base64.b64encode(content).decode() for name, content in files.items()}
    return list(lab().workspaces.ask(me().id, "put", module=module, files=encoded)["backups"])
