"""Runs the learner's program in their own terminal, against a scenario, and keeps its trace."""

import codecs
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Literal

import httpx

from stoplab.api.runs import CaseView
from stoplab.guest.environment import program_environment
from stoplab.messages import _
from stoplab_ai.journal import Contents
from stoplab_ai.scenario import Scenario
from stoplab_ai.tools.use import State
from stoplab_grader.crashes.diagnosis import final_stack
from stoplab_grader.crashes.stack import Stack, stack_start
from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.sandbox.runner.environment import (
    INSTALL_VARIABLES,
    START_VARIABLES,
    mock_variables,
)
from stoplab_grader.submission.model import runtime_of
from stoplab_grader.trace import Ending, Moment, Printed, Trace

_Stream = Literal["stdout", "stderr"]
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
    with (
        httpx.Client(timeout=30, trust_env=False) as http,
        _loaded_scenario(case.scenario if case else None, ai_url, http) as url,
    ):
        interpreter = runtime_of(entry.name, entry.read_bytes()).interpreter
        process = subprocess.Popen(
            [sys.executable if interpreter == "python" else interpreter, "--", entry.name],
            cwd=entry.parent,
            env=_environment(case, url),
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
        output = Trace(events=_joined(printed), ending=ending, exit_code=process.returncode)
        screen.finish(final_stack(output))
        journal = http.get(f"{url}/journal").raise_for_status().json()
    state = State.model_validate(journal["state"])
    kept = Contents.model_validate({name: journal[name] for name in Contents.model_fields})
    requests: list[tuple[float, Moment]] = [(call.at, call) for call in kept.calls]
    requests += [(use.at, use) for use in kept.uses]
    timed = sorted([*printed, *requests], key=lambda event: event[0])
    return Trace(
        events=_joined(timed),
        state=state,
        ending=ending,
        exit_code=process.returncode,
        gap=kept.gap,
        is_output_cut=room < 0,
    )


def _environment(case: CaseView | None, url: str) -> dict[str, str]:
    """Return a run's variables. Marking sees no shell and no `.env`, so neither does a case."""
    if not case:
        return {**os.environ, **program_environment(url), "PYTHONUNBUFFERED": "1"}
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


@contextmanager
def _loaded_scenario(scenario: Scenario | None, ai_url: str, http: httpx.Client) -> Iterator[str]:
    # A case must go as it does in marking, where there is no real model.
    options = "capture&offline" if scenario else "capture"
    try:
        data = (scenario or Scenario()).model_dump_json()
        posted = http.post(f"{ai_url}/scenarios?{options}", content=data)
        url = f"{ai_url}/scenarios/{posted.raise_for_status().json()['id']}"
        try:
            yield url
        finally:
            http.delete(url)
    except httpx.HTTPError as error:
        raise LabError(
            _("The mock AI does not answer. Whoever runs the lab can start it with `lab up`.")
        ) from error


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
