"""Finds the program that a learner is working on."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.submission.files import entry_at, programs_in


def main_file(project: Path, module: str) -> Path:
    """The program in a module's folder. Of `agent.py` and `agent.js`, the one saved last."""
    folder = project / module
    programs = programs_in(folder) if folder.is_dir() else []
    if not programs:
        raise InputError(
            _(
                "There is no program in {path} yet. Run: lab start {module}",
                path=folder,
                module=module,
            )
        )
    if programs[0].stem.lower() == "agent":
        return max(programs, key=lambda path: path.stat().st_mtime)
    return entry_at(folder)


def as_sent(entry: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    """The JSON of a `Submission`, made without loading the model."""
    encoded = {name: base64.urlsafe_b64encode(content).decode() for name, content in files.items()}
    return {"entry": entry, "files": encoded}
