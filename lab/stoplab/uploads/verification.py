"""Runs `lab verify` on unapproved code, in a container that reaches nothing of the lab's.

The module's code can forge all that comes out. So the findings help its author, and never show
that a module is safe.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from pydantic import BaseModel, TypeAdapter

from stoplab.formats.terminal import printable
from stoplab.messages import _
from stoplab.settings import SERVICES_IMAGE
from stoplab.workspaces.docker.volumes import remove_container
from stoplab_ai.text import Text
from stoplab_grader.limits import KIB, MIB
from stoplab_grader.sandbox.docker.attached import attach
from stoplab_grader.sandbox.docker.container import EXPIRY_LABEL, OWNER_LABEL, DockerSandbox
from stoplab_grader.sandbox.docker.engine import confinement, create_confined, engine
from stoplab_grader.sandbox.interface import Pipe

MINUTES = 15
_MEMORY_BYTES, _PROCESSES, _DISK_BYTES, _OUTPUT_BYTES = 1024 * MIB, 256, 128 * MIB, 1024 * KIB
_CPU_SHARES = 256  # As for a workspace, so pages and marking come first.
_MOST_FAULTS, _LONGEST_TEXT = 50, 2000
_SCRIPT = """
head -c "$1" >module.zip && python -m zipfile -e module.zip course || exit
{ lab verify "course/$2" --sandbox process --json </dev/null 2>&1; kill $$; } &
cat >/dev/null
"""
"""It ends with `lab verify`, or when the lab's end of the pipe closes, even by a crash."""


class Fault(BaseModel):
    text: Text
    file: str | None = None
    line: int | None = None


class Findings(BaseModel):
    faults: list[Fault]
    proofs: int = 0

    @classmethod
    def of(cls, text: Text) -> "Findings":
        return cls(faults=[Fault(text=text)])


@dataclass(frozen=True)
class Verifier:
    lab: str
    """The lab's name. The container is named after it, so there is never more than one."""
    seconds: float = MINUTES * 60

    @property
    def container(self) -> str:
        return f"{self.lab}-verification"

    def __call__(self, module: str, archive: bytes, is_wanted: Callable[[], bool]) -> Findings:
        """Verify a packed module for as long as that is wanted. Raises `LabError`."""
        with self._started(module, archive) as pipe:
            return findings_from(pipe, self.seconds, is_wanted)

    @contextmanager
    def _started(self, module: str, archive: bytes) -> Iterator[Pipe]:
        owner = f"{self.lab}-command"  # The grader removes any stranger that has the lab's label.
        with engine() as api:
            remove_container(api, self.container)
            create_confined(
                api,
                DockerSandbox(SERVICES_IMAGE, owner).require_image(api).id,
                ["sh", "-c", _SCRIPT, "sh", str(len(archive)), module],
                name=self.container,
                user="node",
                environment={"HOME": "/tmp", "LAB_WORKERS": "1"},
                working_dir="/tmp",
                stdin_open=True,
                labels={OWNER_LABEL: owner, EXPIRY_LABEL: str(int(time.time() + self.seconds))},
                host_config=api.create_host_config(
                    auto_remove=True,
                    cpu_shares=_CPU_SHARES,
                    **confinement(_MEMORY_BYTES, _PROCESSES, _DISK_BYTES),
                ),
            )
            try:
                with closing(attach(api, self.container)) as pipe:
                    api.start(self.container)
                    pipe.write(archive)
                    yield pipe
            finally:
                remove_container(api, self.container)


def findings_from(pipe: Pipe, seconds: float, is_wanted: Callable[[], bool]) -> Findings:
    """Read the output of `lab verify --json`, within the limits on its time and its size."""
    output, deadline = bytearray(), time.monotonic() + seconds
    while time.monotonic() < deadline and is_wanted():
        with suppress(TimeoutError):
            if not (piece := pipe.read(1)):
                return _findings_in(output.decode(errors="replace"))
            output += piece
        if len(output) > _OUTPUT_BYTES:
            text = _("The module's code printed too much, and was stopped. Take out its `print`s.")
            return Findings.of(text)
    text = _(
        "The verification was stopped after {minutes} minutes. Look for an endless loop in "
        "checks.py, or a command in the lesson that never ends. If the lab was busy with a class, "
        "verify it again later."
    )
    return Findings.of(text.format(minutes=MINUTES))


def _findings_in(output: str) -> Findings:
    """The findings come last, after whatever the module's code has printed."""
    for line in reversed(output.split("\n")[-20:]):
        with suppress(ValueError):
            (found,) = TypeAdapter(list[Findings]).validate_json(line)
            return Findings(
                faults=list(map(_cut, found.faults[:_MOST_FAULTS])), proofs=found.proofs
            )
    text = _(
        "The verification ended with no result. The module's code may have ended the process, or "
        "used more than {limit} MiB of memory.",
        limit=_MEMORY_BYTES // MIB,
    )
    end = printable(output.strip()[-_LONGEST_TEXT:])
    return Findings.of(Text.join(text, Text(end, end), separator="\n") if end else text)


def _cut(fault: Fault) -> Fault:
    en, es, file = (
        printable(text[:_LONGEST_TEXT]) for text in (fault.text.en, fault.text.es, fault.file or "")
    )
    return Fault(text=Text(en, es), file=file, line=fault.line)
