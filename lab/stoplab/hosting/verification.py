"""Proves that each command in a module's lessons works. Only this proof needs a running lab."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stoplab.guest.environment import direct_environment
from stoplab.guest.project import write_file
from stoplab.hosting import local
from stoplab.hosting.ports import free_ports
from stoplab.messages import _
from stoplab.settings import read_settings
from stoplab_ai.text import Language
from stoplab_grader.verify.lesson_code import LessonCommand, commands
from stoplab_grader.verify.proof import Fault, Harness, Proof

_COMMAND_SECONDS = 300


def _lesson_commands_run(harness: Harness) -> Iterator[Fault]:
    """Run each command in a scratch lab, with the program that a learner has at that step."""
    module = harness.module
    runtime = next(iter(module.solutions))
    with tempfile.TemporaryDirectory(prefix="stoplab-verify-") as scratch:
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("LAB_")},
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
            "LAB_COURSE": str(module.folder),
            "LAB_DATA": f"{scratch}/data",
            "LAB_OPENCODE": "no",  # A proof must not depend on what is on the PATH.
            "LAB_PROJECT_DIR": f"{scratch}/project",
            "LAB_PORT": str(free_ports(1)[0]),
        }
        settings = read_settings(environment)
        folder = settings.project / module.id
        folder.mkdir(parents=True)
        environment |= direct_environment(local.up(settings).ai_url)
        try:
            for command, (file, line) in commands(module).items():
                for name, text in module.files(runtime, Language.EN, command.steps).items():
                    write_file(folder / name, text.encode())
                if failure := _failure_of(command, folder, environment):
                    yield Fault(file, line, _("This command fails: {output}", output=failure))
        finally:
            local.down(settings)


def _failure_of(command: LessonCommand, folder: Path, environment: dict[str, str]) -> str | None:
    """Run a command, and return the end of its output if it fails."""
    try:
        ran = subprocess.run(
            ["sh", "-c", command.line],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_COMMAND_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        return str(error)
    # These exit with 1 while the program is unfinished, which is no fault of the lesson.
    may_fail = command.is_meant_to_fail or re.match("lab (check|run .*--case)", command.line)
    if ran.returncode == 0 or (ran.returncode == 1 and may_fail):
        return None
    last_lines = (ran.stdout + ran.stderr).strip().splitlines()[-4:]
    return "\n".join(last_lines) or f"exit {ran.returncode}"


LESSON_COMMANDS = Proof("commands", _lesson_commands_run)
