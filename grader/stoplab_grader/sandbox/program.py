"""A learner's program in its sandbox, run once for each scenario."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Self

from stoplab_ai.scenario import Scenario
from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.channel import Channel, SandboxLostError
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.recording import Recording
from stoplab_grader.submission import Submission
from stoplab_grader.trace import Ending, Trace

_START_SECONDS = 60
_KNOWN_GOOD_SECONDS = 30
_LIBRARIES = ("httpx", "requests", "openai")
# Node otherwise spends a third of a short run optimising the WebAssembly behind `fetch`.
_COMMANDS = {Runtime.PYTHON: ["python"], Runtime.JAVASCRIPT: ["node", "--liftoff-only"]}


class Program:
    """Before a program is blamed for a time-out or a lost sandbox, the machine is ruled out."""

    def __init__(
        self, submission: Submission, sandbox: Sandbox, limits: Limits, *, warm: bool = True
    ) -> None:
        """Unless it is `warm`, a Python program too is started afresh for each run."""
        self._warm = warm and submission.runtime is Runtime.PYTHON
        self._submission, self._sandbox, self._limits = submission, sandbox, limits
        self._open = ExitStack()
        self._channel: Channel | None = None
        self._machine_was_timed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._close()

    def run(self, scenario: Scenario, variables: Mapping[str, str] | None = None) -> Trace:
        """Raises `LabError` when the sandbox or the machine fails."""
        trace = self._run(self._submission, scenario, self._limits, variables)
        # A sandbox that is lost twice running on one case was not lost by accident.
        if trace.ending is Ending.SANDBOX_LOST or (
            trace.ending is Ending.TIME and self._allow_for_slow_machine()
        ):
            trace = self._run(self._submission, scenario, self._limits, variables)
        if trace.ending is Ending.SANDBOX_LOST:
            self._time_known_good()
        return trace

    def _allow_for_slow_machine(self) -> bool:
        """Give more time, once, where merely starting up takes much of the limit."""
        if self._machine_was_timed:
            return False
        self._machine_was_timed = True
        start_up = self._time_known_good()
        if start_up < self._limits.seconds / 2:
            return False
        self._limits = replace(self._limits, seconds=self._limits.seconds + 2 * start_up)
        return True

    def _time_known_good(self) -> float:
        """Seconds taken by a program of ours that only loads the same libraries."""
        runtime = self._submission.runtime
        if runtime is Runtime.PYTHON:
            code = b"".join(self._submission.files.values())
            used = [name for name in _LIBRARIES if name.encode() in code]
            source = f"import {', '.join(['urllib.request', *used])}"
        else:
            source = "fetch(process.env.OPENAI_BASE_URL + '/models')"
        self._connect()
        started = time.monotonic()
        trace = self._run(
            Submission.of_source(runtime, source),
            Scenario(),
            replace(self._limits, seconds=_KNOWN_GOOD_SECONDS),
        )
        if trace.exit_code != 0:
            raise LabError(_("The sandbox cannot run a program that is known to be right."))
        return time.monotonic() - started

    def _run(
        self,
        submission: Submission,
        scenario: Scenario,
        limits: Limits,
        variables: Mapping[str, str] | None = None,
    ) -> Trace:
        channel = self._connect()
        entry = submission.entry
        try:
            channel.send(
                "run",
                command=[
                    *_COMMANDS[submission.runtime],
                    f"./{entry}" if entry[0] == "-" else entry,
                ],
                files=_files_of(submission),
                variables=dict(variables or {}),
                warm=self._warm and submission is self._submission,
                limits=asdict(limits),
            )
        except SandboxLostError:
            self._close()
            return Trace(ending=Ending.SANDBOX_LOST)
        recording = Recording(channel, scenario, limits)
        trace = recording.follow()
        if not recording.sandbox_survived:
            self._close()
        return trace

    def _connect(self) -> Channel:
        if self._channel is None:
            pipe = self._open.enter_context(
                self._sandbox.open(self._submission.runtime, self._limits)
            )
            self._channel = Channel(pipe)
            try:
                self._channel.receive(_START_SECONDS)
                if self._warm:
                    files = _files_of(self._submission)
                    self._channel.send("preload", entry=self._submission.entry, files=files)
                    self._channel.receive(_START_SECONDS)
            except (SandboxLostError, TimeoutError) as error:
                raise LabError(_("The sandbox did not start. Run `lab doctor`.")) from error
        return self._channel

    def _close(self) -> None:
        self._channel = None
        self._open.close()


def _files_of(submission: Submission) -> dict[str, str]:
    return {name: data.decode("latin-1") for name, data in submission.files.items()}
