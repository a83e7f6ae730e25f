"""All the proofs of a module: the grader's, and the one that needs a lab to type commands into."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stoplab.guest.environment import program_environment
from stoplab.hosting import local
from stoplab.hosting.ports import free_ports
from stoplab.messages import _
from stoplab.settings import read_settings
from stoplab_ai.text import Language
from stoplab_grader.course.loader import SIGNATURES
from stoplab_grader.course.module import Module
from stoplab_grader.verify import lesson_code, mistakes, solutions, texts
from stoplab_grader.verify.proof import Fault, Harness, Proof

_COMMAND_SECONDS = 300


def stages(module: Module) -> list[list[Proof]]:
    """A fault in one stage would show again in the next, in a place that is not its cause."""
    return [
        [*texts.proofs(module), *solutions.proofs(module)],
        [
            Proof("commands", _lesson_commands_run),
            *lesson_code.proofs(module),
            *mistakes.proofs(module),
        ],
    ]


def all_proofs(module: Module) -> list[Proof]:
    return [proof for stage in stages(module) for proof in stage]


def write_signatures(harness: Harness) -> None:
    signatures = {}
    for mistake in harness.module.mistakes:
        with suppress(Exception):  # The mistake's own proof reports it, with its line.
            signatures[mistake.id] = mistakes.signatures_of(mistake, harness)
    (harness.module.folder / SIGNATURES).write_text(json.dumps(signatures, indent=2) + "\n")


def _lesson_commands_run(harness: Harness) -> Iterator[Fault]:
    """Type each command into a lab of its own, with the solution as far as the command's step."""
    module = harness.module
    runtime = next(iter(module.solutions))
    with tempfile.TemporaryDirectory(prefix="stoplab-verify-") as scratch:
        environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("LAB_")},
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}",
            "LAB_COURSE": str(module.folder),
            "LAB_DATA": f"{scratch}/data",
            "LAB_PROJECT_DIR": f"{scratch}/project",
            "LAB_PORT": str(free_ports(1)[0]),
        }
        settings = read_settings(environment)
        folder = settings.project / module.id
        folder.mkdir(parents=True)
        environment |= program_environment(local.up(settings).ai_url)
        try:
            for (command, steps), (file, line) in _commands(module).items():
                (folder / runtime.entry).write_text(module.program(runtime, Language.EN, steps))
                if failure := _failure_of(command, folder, environment):
                    yield Fault(file, line, _("This command fails: {output}", output=failure))
        finally:
            local.down(settings)


def _commands(module: Module) -> dict[tuple[str, int], tuple[Path, int]]:
    """Where each command first stands, and how many steps are done by then."""
    found: dict[tuple[str, int], tuple[Path, int]] = {}
    for language, lesson in module.lessons.items():
        steps = 0
        for section in lesson.sections:
            steps += section.id in module.steps
            for block in section.blocks("sh"):
                for offset, command in enumerate(block.code.splitlines(), 1):
                    # A plain check is the same command at every step, and the slowest.
                    key = (command, 1 if command == "lab check" else steps)
                    place = (module.folder / f"lesson.{language}.md", block.line + offset)
                    found.setdefault(key, place)
    return found


def _failure_of(command: str, folder: Path, environment: dict[str, str]) -> str | None:
    try:
        ran = subprocess.run(
            ["sh", "-c", command],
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
    # Until the last step, a check rightly gives less than full marks, and a case may show harm.
    judges = re.match("lab (check|run .*--case)", command)
    if ran.returncode == 0 or (ran.returncode == 1 and judges):
        return None
    return (
        "\n".join((ran.stdout + ran.stderr).strip().splitlines()[-4:]) or f"exit {ran.returncode}"
    )
