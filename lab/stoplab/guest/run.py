"""Runs the learner's program in their own terminal, against a scenario, and keeps its trace."""

import codecs
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import httpx

from stoplab.api.runs import CaseView
from stoplab.guest.environment import direct_environment
from stoplab.guest.scenarios import loaded_scenario
from stoplab_ai.journal import Contents
from stoplab_ai.scenario import Scenario
from stoplab_ai.tools.use import State
from stoplab_grader.command import Command, Files, run_in_turn
from stoplab_grader.crashes.diagnosis import final_stack
from stoplab_grader.crashes.stack import Stack, stack_start
from stoplab_grader.limits import Limits
from stoplab_grader.sandbox.runner.environment import (
    INSTALL_VARIABLES,
    START_VARIABLES,
    mock_variables,
)
from stoplab_grader.sandbox.runner.folders import files_left, write_files
from stoplab_grader.submission.model import runtime_of
from stoplab_grader.submission.sending import Sent
from stoplab_grader.trace import Ending, Moment, Printed, Trace

_Stream = Literal["stdout", "stderr"]
_Journal = Callable[[], dict[str, Any]]
_MOST_HELD = 100_000


def run_program(
    entry: Path,
    case: CaseView | None,
    ai_url: str,
    on_slow: Callable[[], None],
) -> Trace:
    """Run a program until it ends or Ctrl+C is pressed, and show its output as it comes.

    The stack trace that ends a run is not shown, because its diagnosis takes its place.
    """
    interpreter = runtime_of(entry.name, entry.read_bytes()).interpreter
    with _mock_for(case, ai_url) as (url, journal):
        words, variables = [interpreter, "--", entry.name], _environment(case, url)
        return _run(words, entry.parent, variables, journal, on_slow)


def run_commands(
    sent: Sent, folder: Path, case: CaseView, ai_url: str, on_slow: Callable[[], None]
) -> Trace:
    """Run a case's commands on a copy of the learner's files, which is left in `folder`."""
    main = [runtime_of(sent.entry, sent.files[sent.entry]).interpreter, sent.entry]
    with _mock_for(case, ai_url) as (url, journal):

        def run(command: Command, files: Files) -> Trace:
            shutil.rmtree(folder, ignore_errors=True)
            write_files(str(folder), files)
            words, variables = command.words(main), _environment(case, url) | command.variables
            print(f"$ {shlex.join(words)}", flush=True)
            trace = _run(words, folder, variables, journal, on_slow, may_fail=command.may_fail)
            left = dict(files_left(str(folder), Limits().bytes_left))
            if (
                len(left) > Limits().files_left
                or sum(map(len, left.values())) > Limits().bytes_left
            ):
                return trace.model_copy(update={"ending": Ending.FILES})
            return trace.model_copy(update={"files": left})

        return run_in_turn(case.commands, sent.files, main, run)


@contextmanager
def _mock_for(case: CaseView | None, ai_url: str) -> Iterator[tuple[str, _Journal]]:
    """Yield the address of the case's mock, and a function that fetches its journal."""
    # A case must go as it does in marking, where there is no real model.
    scenario, options = (case.scenario, "capture&offline") if case else (Scenario(), "capture")
    with (
        httpx.Client(timeout=30, trust_env=False) as http,
        loaded_scenario(scenario, ai_url, http, options) as url,
    ):
        yield url, lambda: http.get(f"{url}/journal").raise_for_status().json()


def _run(
    words: list[str],
    folder: Path,
    variables: dict[str, str],
    fetch_journal: _Journal,
    on_slow: Callable[[], None],
    *,
    may_fail: bool = False,
) -> Trace:
    started = time.time()
    process = subprocess.Popen(
        [sys.executable if words[0] == "python" else words[0], *words[1:]],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    printed: list[tuple[float, Moment]] = []
    ending, room, screen = Ending.EXITED, Limits().output_bytes, _Screen()
    # Ctrl+Z would suspend only this command, and leave the program running out of reach.
    signal.signal(signal.SIGTSTP, signal.default_int_handler)
    with process:
        try:
            for stream, text in _output(process, screen, on_slow):
                screen.show(stream, text)
                if room > 0:
                    printed.append((time.time(), Printed(stream=stream, text=text[:room])))
                room -= len(text)
        except KeyboardInterrupt:
            ending = Ending.INTERRUPTED
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
    if room < 0 and ending is Ending.EXITED:
        ending = Ending.OUTPUT
    output = Trace(
        events=_joined(printed),
        ending=ending,
        exit_code=process.returncode,
        is_output_cut=room < 0,
        may_fail=may_fail,
    )
    screen.finish(final_stack(output))
    journal = fetch_journal()
    kept = Contents.model_validate({name: journal[name] for name in Contents.model_fields})
    requests: list[tuple[float, Moment]] = [(call.at, call) for call in kept.calls]
    requests += [(use.at, use) for use in kept.uses]
    # The journal still holds the requests of a case's earlier commands.
    timed = sorted((e for e in (*printed, *requests) if e[0] >= started), key=lambda e: e[0])
    state = State.model_validate(journal["state"])
    return output.model_copy(update={"events": _joined(timed), "state": state, "gap": kept.gap})


def _environment(case: CaseView | None, url: str) -> dict[str, str]:
    """Return a run's variables. Marking sees no shell and no `.env`, so neither does a case."""
    if not case:
        return {**os.environ, **direct_environment(url), "PYTHONUNBUFFERED": "1"}
    names = ("PATH", "HOME", "TMPDIR", *INSTALL_VARIABLES)
    kept = {name: os.environ[name] for name in names if name in os.environ}
    fixed = {**START_VARIABLES, "PYTHON_DOTENV_DISABLED": "1"}
    return kept | fixed | mock_variables(url) | case.variables


class _Screen:
    """Shows a program's output, but holds a stack trace back until the program has gone on."""

    def __init__(self) -> None:
        self._held = ""
        self._error_lines_shown = 0

    def show(self, stream: _Stream, text: str) -> None:
        if stream == "stdout":
            self.release()
            print(text, end="", flush=True)
            return
        self._held += text
        self._show_errors(stack_start(self._held) if len(self._held) < _MOST_HELD else None)

    def release(self) -> None:
        self._show_errors(None)

    def finish(self, stack: Stack | None) -> None:
        """Show what is still held, up to the stack trace that ended the run."""
        if stack:
            lines = self._held.split("\n")[: max(0, stack.start - self._error_lines_shown)]
            self._held = "".join(f"{line}\n" for line in lines)
        self.release()

    def _show_errors(self, end: int | None) -> None:
        shown = self._held[:end]
        self._held = self._held[len(shown) :]
        self._error_lines_shown += shown.count("\n")
        print(shown, end="", file=sys.stderr, flush=True)


def _output(
    process: subprocess.Popen[bytes], screen: _Screen, on_slow: Callable[[], None]
) -> Iterator[tuple[_Stream, str]]:
    slow_at: float | None = time.monotonic() + Limits().seconds + 1
    with selectors.DefaultSelector() as selector:
        for stream in ("stdout", "stderr"):
            decoder = codecs.getincrementaldecoder("utf-8")("replace")
            selector.register(getattr(process, stream), selectors.EVENT_READ, (stream, decoder))
        while True:
            ended = process.poll() is not None
            ready = selector.select(0 if ended else 0.02)
            if ended and not ready:
                return
            # Standard output is read first, since a crash is the last thing that a program prints.
            for key, _events in sorted(ready, key=lambda each: each[0].data[0] == "stderr"):
                if data := os.read(key.fd, 65536):
                    yield key.data[0], key.data[1].decode(data)
                else:
                    selector.unregister(key.fileobj)
            if slow_at and time.monotonic() > slow_at:
                slow_at = None
                screen.release()
                on_slow()


def _joined(timed: list[tuple[float, Moment]]) -> tuple[Moment, ...]:
    """Join pieces of output that follow each other, so that no line is split."""
    events: list[Moment] = []
    moments = (event for _time, event in timed)
    for stream, run in groupby(moments, lambda e: e.stream if isinstance(e, Printed) else None):
        if stream:
            text = "".join(piece.text for piece in run if isinstance(piece, Printed))
            events.append(Printed(stream=stream, text=text))
        else:
            events += run
    return tuple(events)
