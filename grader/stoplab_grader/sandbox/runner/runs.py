"""Starts, watches and ends one run inside a sandbox."""

import contextlib
import marshal
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stoplab_grader.sandbox.runner.cgroups import descendants, kernel_hits, words_in
    from stoplab_grader.sandbox.runner.forkserver import start


class Run:
    """One start of the program, and what it has used so far."""

    def __init__(
        self, run_request: dict[str, Any], folder: str, confined: bool, descriptors: dict[int, int]
    ) -> None:
        """The program gets each of the `descriptors` under the number that is its key."""
        self.limits, self.folder, self.confined = run_request["limits"], folder, confined
        self.hits = kernel_hits() if confined else {}
        self.waits: dict[int, int] = {}
        """The nanoseconds for which each process, ended or not, has waited for a processor."""
        self.start_clock()
        program, *arguments = run_request["command"]
        command = [sys.executable if program == "python" else program, *arguments]
        self.pid, output, errors = start(
            command,
            run_request["variables"],
            descriptors,
            self.apply_limits,
            run_request["mode"] == "fork",
        )
        self.pipes = {"stdout": output, "stderr": errors}
        for pipe in self.pipes.values():
            os.set_blocking(pipe, False)
        self.code: int | None = None

    def start_clock(self, waited: float = 0, worked: float = 0) -> None:
        """Count from now. A process that served earlier runs says what it had used by then."""
        self.started = self.looked_at = time.monotonic()
        self.waited_before, self.worked_before = waited, worked
        self.seconds, self.wanted, self.is_busy = 0.0, waited + worked, False

    def has_ended(self, options: int = os.WNOHANG) -> bool:
        if self.code is None and (ended := os.waitpid(self.pid, options))[0]:
            self.code = os.waitstatus_to_exitcode(ended[1])
        return self.code is not None

    def apply_limits(self) -> None:
        os.chdir(self.folder)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.limits["disk_bytes"],) * 2)
        with contextlib.suppress(OSError):  # When memory runs out, the program goes first.
            file = os.open("/proc/self/oom_score_adj", os.O_WRONLY)
            os.write(file, b"1000")
            os.close(file)

    def limit_reached(self) -> str | None:
        """Bring `seconds` and `is_busy` up to date, and name the limit that is reached, if any."""
        stats = (processes := descendants()).values()
        if sum(int(stat[17]) for stat in stats) > self.limits["processes"]:
            return "processes"
        largest = max((int(stat[21]) for stat in stats), default=0) * resource.getpagesize()
        if largest > self.limits["memory_bytes"]:
            return "memory"
        # Waiting for a busy processor does not count against the limit, but using one does.
        waited, worked = self.times(processes)
        now = time.monotonic()
        passed = now - self.started - (waited - self.waited_before)
        self.seconds = max(passed, worked - self.worked_before)
        self.is_busy = waited + worked - self.wanted > (now - self.looked_at) / 2
        self.looked_at, self.wanted = now, waited + worked
        return "time" if self.seconds > self.limits["seconds"] else self.limit_enforced()

    def times(self, processes: dict[int, list[str]]) -> tuple[float, float]:
        """Return the seconds spent waiting for a processor, and those spent on one."""
        for pid in processes:
            if counters := words_in(f"/proc/{pid}/schedstat"):
                self.waits[pid] = int(counters[1])
        ticks = sum(int(ticks) for stat in processes.values() for ticks in stat[11:15])
        return sum(self.waits.values()) / 1e9, ticks / os.sysconf("SC_CLK_TCK")

    def limit_enforced(self) -> str | None:
        hits = kernel_hits() if self.confined else self.hits
        return next((limit for limit in hits if hits[limit] != self.hits[limit]), None)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Keep the program off the processors. That time does not count against it."""
        began = time.monotonic()
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGSTOP)
        yield
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGCONT)
        self.started += (length := time.monotonic() - began)
        self.looked_at += length

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)
        if not self.has_ended():
            os.kill(self.pid, signal.SIGKILL)  # It may not have its own group yet.
            self.has_ended(0)
        with contextlib.suppress(ChildProcessError):  # Raised once no child is left.
            while True:
                os.waitpid(-1, os.WNOHANG)
                for pid in descendants():
                    with contextlib.suppress(OSError):
                        os.kill(pid, signal.SIGKILL)

    def close(self) -> None:
        for pipe in self.pipes.values():
            os.close(pipe)


class HeldRun(Run):
    """A fork that is made while the grader judges the last run, and waits for its case."""

    def __init__(self, run_request: dict[str, Any], folder: str, confined: bool) -> None:
        its_gate, self.gate = os.pipe()
        super().__init__(run_request, folder, confined, {3: its_gate})
        os.close(its_gate)

    def apply_limits(self) -> None:
        super().apply_limits()
        with open(3, "rb", buffering=0) as gate:
            os.environ.update(marshal.loads(gate.readall()))

    def release(self, run_request: dict[str, Any]) -> "HeldRun":
        self.limits = run_request["limits"]
        self.start_clock()
        with contextlib.suppress(OSError), open(self.gate, "wb") as gate:
            self.gate = -1
            gate.write(marshal.dumps(run_request["variables"]))
        return self

    def close(self) -> None:
        super().close()
        if self.gate >= 0:
            os.close(self.gate)
