"""Runs a learner's program in its sandbox, once for each scenario."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path, PurePath
from typing import Self

from stoplab_ai.scenario import Scenario
from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime, library_modules
from stoplab_grader.sandbox.channel import Channel, SandboxLostError
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.recording import Recording
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending, Trace

_START_SECONDS = 60
_KNOWN_GOOD_SECONDS = 30
# Node otherwise spends a third of a short run optimising the WebAssembly behind `fetch`.
_OPTIONS = {Runtime.JAVASCRIPT: ["--liftoff-only"]}
_CONTEXTS = (Path(__file__).with_name("runner") / "contexts.js").read_text(encoding="utf-8")
_WARM_NODE = ["node", "--max-old-space-size=64", "--eval", _CONTEXTS]
_CONTEXT_SECONDS = 2
_TRIES = 3


class StartMode(StrEnum):
    """How a run is started."""

    PLAIN = "plain"
    FORK = "fork"
    CONTEXT = "context"


class DisagreementError(Exception):
    """A run in a `vm` context differed from plain `node`, so the earlier runs do not count."""


class Program:
    """Runs one submission. A time-out counts only if a slow machine did not cause it."""

    def __init__(
        self, submission: Submission, sandbox: Sandbox, limits: Limits, *, warm: bool = True
    ) -> None:
        """Unless it is `warm`, the program is started afresh for each run."""
        self.mode = _quickest_mode(submission) if warm else StartMode.PLAIN
        self._was_compared = False
        self._unconfirmed: list[Trace] = []
        self._submission, self._sandbox, self._limits = submission, sandbox, limits
        self._open = ExitStack()
        self._channel: Channel | None = None
        self._machine_was_timed = self._was_stalled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._close()

    def run(self, scenario: Scenario, variables: Mapping[str, str] | None = None) -> Trace:
        """Run the program once. Raises `LabError` when the sandbox or the machine fails."""
        if self.mode is not StartMode.CONTEXT:
            return self._run_fairly(self.mode, scenario, variables)
        if not self._was_compared:
            self._was_compared = True
            plain = self._run_fairly(StartMode.PLAIN, scenario, variables)
            if plain.exit_code is None or not _agree(plain, self._in_context(scenario, variables)):
                self.mode = StartMode.PLAIN
            return plain
        trace = self._in_context(scenario, variables)
        if trace.exit_code == 0:
            self._unconfirmed.append(trace)
            return trace
        if trace.exit_code != 1 and trace.ending is not Ending.SANDBOX_LOST:
            self.mode = StartMode.PLAIN  # A context would fail on later cases too.
        return self._run_fairly(StartMode.PLAIN, scenario, variables)

    def confirm(self, trace: Trace, scenario: Scenario, variables: Mapping[str, str]) -> None:
        """Repeat a `vm` context's run under plain `node`. Raises `DisagreementError`."""
        if not any(trace is other for other in self._unconfirmed):
            return
        self._unconfirmed = [other for other in self._unconfirmed if other is not trace]
        if not _agree(self._run_fairly(StartMode.PLAIN, scenario, variables), trace):
            self.mode, self._unconfirmed = StartMode.PLAIN, []
            raise DisagreementError

    def _in_context(self, scenario: Scenario, variables: Mapping[str, str] | None) -> Trace:
        """Run in a `vm` context. The exit code is 0, 1 for a failure, or more if it gave up."""
        limits = replace(self._limits, seconds=min(self._limits.seconds, _CONTEXT_SECONDS))
        return self._run(StartMode.CONTEXT, self._submission, scenario, limits, variables)

    def _run_fairly(
        self, mode: StartMode, scenario: Scenario, variables: Mapping[str, str] | None
    ) -> Trace:
        """Run a case, and again if the machine may have caused its failure."""
        for _try in range(_TRIES):
            trace = self._run(mode, self._submission, scenario, self._limits, variables)
            timed_out = trace.ending is Ending.TIME
            is_in_doubt = timed_out and (self._was_stalled or self._allow_for_slow_machine())
            if not (is_in_doubt or trace.ending is Ending.SANDBOX_LOST):
                return trace
        if trace.ending is Ending.SANDBOX_LOST:
            self._time_known_good()
        return trace

    def _allow_for_slow_machine(self) -> bool:
        """Raise the time limit, once, if merely starting a program takes much of it."""
        if self._machine_was_timed:
            return False
        self._machine_was_timed = True
        start_up = self._time_known_good()
        if start_up < self._limits.seconds / 2:
            return False
        self._limits = replace(self._limits, seconds=self._limits.seconds + 2 * start_up)
        return True

    def _time_known_good(self) -> float:
        """Return the seconds taken by a program of ours that only loads the same libraries."""
        runtime = self._submission.runtime
        if runtime is Runtime.PYTHON:
            code = b"".join(self._submission.files.values())
            used = [name for name in library_modules() if name.encode() in code]
            source = f"import {', '.join(['urllib.request', *used])}"
        else:
            source = "fetch(process.env.OPENAI_BASE_URL + '/models')"
        self._connect()
        started = time.monotonic()
        trace = self._run(
            StartMode.PLAIN,
            Submission.of_source(runtime, source),
            Scenario(),
            replace(self._limits, seconds=_KNOWN_GOOD_SECONDS),
        )
        if trace.exit_code != 0:
            raise LabError(_("The sandbox cannot run a program that is known to be right."))
        return time.monotonic() - started

    def _run(
        self,
        mode: StartMode,
        submission: Submission,
        scenario: Scenario,
        limits: Limits,
        variables: Mapping[str, str] | None = None,
    ) -> Trace:
        channel = self._connect()
        entry, runtime = submission.entry, submission.runtime
        path = f"./{entry}" if entry[0] == "-" else entry
        command = [runtime.interpreter, *_OPTIONS.get(runtime, ()), path]
        try:
            channel.send(
                "run",
                mode=mode,
                command=_WARM_NODE if mode is StartMode.CONTEXT else command,
                entry=entry,
                files=_files_of(submission),
                variables=dict(variables or {}),
                limits=asdict(limits),
            )
        except SandboxLostError:
            self._close()
            return Trace(ending=Ending.SANDBOX_LOST)
        recording = Recording(channel, scenario, limits)
        trace, self._was_stalled = recording.follow(), recording.was_stalled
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
                if self.mode is StartMode.FORK:
                    entry, files = self._submission.entry, _files_of(self._submission)
                    self._channel.ask("preload", _START_SECONDS, entry=entry, files=files)
                else:
                    self._channel.ask("ping", _START_SECONDS)
            except (SandboxLostError, TimeoutError) as error:
                raise LabError(_("The sandbox did not start. Run `lab doctor`.")) from error
        return self._channel

    def _close(self) -> None:
        self._channel = None
        self._open.close()


def _quickest_mode(submission: Submission) -> StartMode:
    if submission.runtime is Runtime.PYTHON:
        return StartMode.FORK
    # A `package.json` can make an ES module of a file whose text does not show it.
    is_script = PurePath(submission.entry).suffix in (".js", ".cjs") and not any(
        PurePath(name).name == "package.json" for name in submission.files
    )
    return StartMode.CONTEXT if is_script else StartMode.PLAIN


def _agree(plain: Trace, in_context: Trace) -> bool:
    if plain.exit_code is None or in_context.exit_code != int(plain.exit_code != 0):
        return False
    return _behaviour(plain) == _behaviour(in_context)


def _behaviour(trace: Trace) -> object:
    uses = [(use.method, use.path, use.query, use.sent, use.status) for use in trace.uses]
    return trace.lines, [call.messages for call in trace.calls], uses


def _files_of(submission: Submission) -> dict[str, str]:
    return {name: data.decode("latin-1") for name, data in submission.files.items()}
