"""Runs a learner's program in its sandbox, once for each case."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from typing import Self

from stoplab_ai.scenario import Scenario
from stoplab_grader.command import Command, Files, run_in_turn
from stoplab_grader.errors import LabError
from stoplab_grader.limits import SECOND_CHANCE_SECONDS, Limits
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime, library_modules
from stoplab_grader.sandbox.channel import NODE, Channel, SandboxLostError
from stoplab_grader.sandbox.interface import Sandbox
from stoplab_grader.sandbox.processors import UNSHARED, Share
from stoplab_grader.sandbox.recording import Recording
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending, Trace

_START_SECONDS = 60
_KNOWN_GOOD_SECONDS = 30
_TICK_SECONDS = 0.1  # A run's time is known to this precision.
_TRIES = 3
_MAIN_FILE = Command()


class StartMode(StrEnum):
    """How a run is started: with a fresh interpreter, as a fork of Python, or in a warm Node."""

    PLAIN = "plain"
    FORK = "fork"
    NODE = "node"


class Program:
    """Runs one submission. A time-out counts only if a slow machine did not cause it."""

    def __init__(
        self,
        submission: Submission,
        sandbox: Sandbox,
        limits: Limits,
        share: Share | None = None,
        *,
        warm: bool = True,
    ) -> None:
        """Unless it is `warm`, the program is started afresh for each run."""
        quickest = StartMode.FORK if submission.runtime is Runtime.PYTHON else StartMode.NODE
        self.mode = quickest if warm else StartMode.PLAIN
        self._submission, self._sandbox, self._limits = submission, sandbox, limits
        self._share = share or Share(UNSHARED)
        self._open = ExitStack()
        self._channel: Channel | None = None
        self._endings: list[Ending] = []
        self._seconds = 0.0
        """The time of all the runs that count."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._close()

    def run(
        self,
        scenario: Scenario,
        variables: Mapping[str, str] | None = None,
        commands: Sequence[Command] = (),
    ) -> Trace:
        """Run the program once, or else the commands. Raises `LabError` if the machine fails."""
        may_hang = self._endings == [Ending.TIME]
        seconds = SECOND_CHANCE_SECONDS + 2 * self._start_up if may_hang else self._limits.seconds
        trace = self._run_fairly(scenario, dict(variables or {}), commands, seconds)
        self._endings.append(trace.ending)
        if may_hang and trace.ending is Ending.TIME:
            return trace.model_copy(update={"ending": Ending.HANGS})
        over = self._seconds - self._limits.total_seconds
        if over > 0 and over > len(self._endings) * self._start_up:
            return trace.model_copy(update={"ending": Ending.TOTAL_TIME, "exit_code": None})
        return trace

    def _run_fairly(
        self,
        scenario: Scenario,
        variables: dict[str, str],
        commands: Sequence[Command],
        seconds: float,
    ) -> Trace:
        """Run a case, and again if the machine may have caused its failure."""
        for _try in range(_TRIES):
            limits = replace(self._limits, seconds=seconds)
            trace, recording = self._run(self._submission, scenario, limits, variables, commands)
            is_in_doubt = trace.ending is Ending.SANDBOX_LOST
            if trace.ending is Ending.TIME:
                # Merely starting a program may take much of the limit. It is then raised, once.
                if is_slow := seconds <= 2 * self._start_up:
                    seconds += 2 * self._start_up
                    self._limits = replace(self._limits, seconds=seconds)
                is_in_doubt = is_slow or recording.was_stalled
            if not is_in_doubt:
                break
        if trace.ending is Ending.SANDBOX_LOST:
            self._time_known_good()
        self._seconds += recording.seconds
        return trace

    @cached_property
    def _start_up(self) -> float:
        """The seconds of each run that go on starting an interpreter and loading libraries."""
        return self._time_known_good() if self.mode is StartMode.PLAIN else 0

    def _time_known_good(self) -> float:
        """Return the seconds taken by a program of ours that only loads the same libraries."""
        runtime = self._submission.runtime
        if runtime is Runtime.PYTHON:
            code = b"".join(self._submission.files.values())
            used = [name for name in library_modules() if name.encode() in code]
            source = f"import {', '.join(['urllib.request', *used])}"
        else:
            source = "fetch(process.env.OPENAI_BASE_URL + '/models')"
        known_good = Submission.of_source(runtime, source)
        limits = replace(self._limits, seconds=_KNOWN_GOOD_SECONDS)
        trace, recording = self._run(known_good, Scenario(), limits, {}, ())
        if trace.exit_code != 0:
            raise LabError(_("The sandbox cannot run a program that is known to be right."))
        return recording.seconds + _TICK_SECONDS

    def _run(
        self,
        submission: Submission,
        scenario: Scenario,
        limits: Limits,
        variables: dict[str, str],
        commands: Sequence[Command],
    ) -> tuple[Trace, Recording]:
        self._share.take()
        channel = self._connect()
        entry, runtime = submission.entry, submission.runtime
        interpreter = NODE if runtime is Runtime.JAVASCRIPT else [runtime.interpreter]
        main = [*interpreter, f"./{entry}" if entry[0] == "-" else entry]
        recording = Recording(channel, scenario, limits, self._share)
        is_usual = submission is self._submission and not commands

        def follow(command: Command, files: Files) -> Trace:
            self._share.take()
            return recording.follow(
                mode=self.mode if is_usual else StartMode.PLAIN,
                command=command.words(main),
                entry=entry,
                files=_as_text(files),
                variables=variables | command.variables,
                sends_files=bool(commands),
            )

        if commands:
            trace = run_in_turn(commands, submission.files, [runtime.interpreter, entry], follow)
        else:
            trace = follow(_MAIN_FILE, submission.files)
        if not recording.sandbox_survived:
            self._close()
        return trace, recording

    def _connect(self) -> Channel:
        if self._channel is None:
            runtime, entry = self._submission.runtime, self._submission.entry
            channel = Channel(self._open.enter_context(self._sandbox.open(runtime, self._limits)))
            try:
                if self.mode is StartMode.FORK:
                    files = _as_text(self._submission.files)
                    is_warm = channel.ask("preload", _START_SECONDS, entry=entry, files=files)
                else:
                    is_warm = channel.prepare(runtime, self._limits, _START_SECONDS)
            except (SandboxLostError, TimeoutError) as error:
                raise LabError(_("The sandbox did not start. Run `lab doctor`.")) from error
            self._channel, self.mode = channel, self.mode if is_warm else StartMode.PLAIN
        return self._channel

    def _close(self) -> None:
        self._channel = None
        self._open.close()


def _as_text(files: Files) -> dict[str, str]:
    return {name: data.decode("latin-1") for name, data in files.items()}
