"""Proves that each command in a module's lessons works. Only this proof needs a running lab."""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

from stoplab.guest.environment import direct_environment
from stoplab.guest.project import write_file
from stoplab.hosting import local
from stoplab.hosting.ports import free_ports
from stoplab.messages import _
from stoplab.settings import language_of, read_settings
from stoplab_ai.text import Text
from stoplab_grader.course.fault import Fault
from stoplab_grader.course.reading import Part
from stoplab_grader.verify.lesson_code import LessonCommand, commands
from stoplab_grader.verify.proof import Harness, Proof

_COMMAND_SECONDS = 300


def _lesson_commands_run(harness: Harness) -> Iterator[Fault]:
    """Run each command in a scratch lab, with the program that a learner has at that step."""
    module = harness.module
    if not (found := commands(module)):
        return
    runtime, language = next(iter(module.solutions)), module.language_for(language_of(os.environ))
    with tempfile.TemporaryDirectory(prefix="stoplab-verify-") as scratch:
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("LAB_")},
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
            "LAB_COURSE": str(module.folder),
            "LAB_DATA": f"{scratch}/data",
            "LAB_LANG": language,
            "LAB_OPENCODE": "no",  # A proof must not depend on what is on the PATH.
            "LAB_PROJECT_DIR": f"{scratch}/project",
            "LAB_PORT": str(free_ports(1)[0]),
        }
        settings = read_settings(environment)
        folder = settings.project / module.id
        folder.mkdir(parents=True)
        environment |= direct_environment(local.up(settings).ai_url)
        try:
            for command, (file, line) in found.items():
                for name, source in module.files(runtime, language, command.steps).items():
                    write_file(folder / name, source.encode())
                if failure := _failure_of(command, folder, environment):
                    text = _(
                        "This command fails. Mend it, or open its block with ```text if it is not "
                        "meant to be run. It says:\n{output}",
                        output=failure,
                    )
                    yield Fault(file, line, text)
        finally:
            local.down(settings)


def _failure_of(command: LessonCommand, folder: Path, environment: dict[str, str]) -> Text | None:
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
    except subprocess.TimeoutExpired:
        return _("Nothing more, and it had not ended after {seconds} s.", seconds=_COMMAND_SECONDS)
    # These exit with 1 while the program is unfinished, which is no fault of the lesson.
    may_fail = command.is_meant_to_fail or re.match("lab (check|run .*--case)", command.line)
    if ran.returncode == 0 or (ran.returncode == 1 and may_fail):
        return None
    last_lines = (ran.stdout + ran.stderr).strip().splitlines()[-4:]
    return Text(textwrap.indent("\n".join(last_lines) or f"exit {ran.returncode}", "    "))


LESSON_COMMANDS = Proof("commands", _lesson_commands_run, needs=~Part.NONE)
