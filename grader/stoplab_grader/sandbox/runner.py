"""The one thing of ours inside a sandbox: it starts the program and relays what it does.

The grader sends `forking.py` and this file to `python -c`, so it may use the standard library only.
It is single-threaded, so that it keeps working when the program has used up the process limit.
Messages are lines of JSON on standard input and output, with bytes as Latin-1 text:

    in:  preload (entry, files), run (command, files, variables, limits, warm),
         reply (connection, data), close (connection), stop
    out: ready, alive, stdout (data), stderr (data), request (connection, data), end (why, code)
"""

import contextlib
import ctypes
import json
import os
import resource
import selectors
import shutil
import signal
import socket
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stoplab_grader.sandbox.forking import preload, start

TICK_SECONDS = 0.1
CHUNK_BYTES = 32 * 1024
PR_SET_CHILD_SUBREAPER = 36
KERNEL_COUNTERS = {  # Each limit's file under cgroup v2 and v1, and the line that counts its hits.
    "memory": (("memory.events", "memory/memory.oom_control"), "oom_kill"),
    "processes": (("pids.events", "pids/pids.events"), "max"),
}


def send(kind: str, **fields: object) -> None:
    data = json.dumps({"kind": kind, **fields}).encode() + b"\n"
    while data:
        data = data[os.write(1, data) :]


def words_in(path: str) -> list[str]:
    """The words of a kernel file, or none where this system lacks it."""
    try:
        return Path(path).read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return []


def descendants() -> dict[int, list[str]]:
    """Every process that the program started, with the fields of its `stat` file."""
    stats = {int(p.name): words_in(f"{p}/stat") for p in Path("/proc").glob("[0-9]*")}
    found: dict[int, list[str]] = {}
    parents = {os.getpid()}
    while parents:
        parents = {p for p, stat in stats.items() if stat and int(stat[1]) in parents} - set(found)
        found.update({pid: stats[pid] for pid in parents})
    return found


def kernel_hits() -> dict[str, list[str]]:
    """How often the kernel has enforced each of the container's limits."""
    hits = {}
    for limit, (files, line) in KERNEL_COUNTERS.items():
        words = [word for name in files for word in words_in(f"/sys/fs/cgroup/{name}")]
        hits[limit] = words[words.index(line) + 1 :][:1] if line in words else []
    return hits


def empty(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            path.chmod(0o700)
            empty(path)
            path.rmdir()
        else:
            path.unlink()


class Run:
    """One start of the program, and what it has used so far."""

    def __init__(self, order: dict[str, Any], root: Path, url: str, confined: bool) -> None:
        self.limits, self.confined = order["limits"], confined
        self.folder = root / "project"
        self.folder.mkdir()
        for name, content in order["files"].items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content.encode("latin-1"))
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(root),
            "TMPDIR": str(root),
            "LANG": "C.UTF-8",
            "PYTHONUTF8": "1",
            "PYTHONUNBUFFERED": "1",
            "AI_URL": url,
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "lab",
            "OPENAI_MODEL": "lab",
            "TOOLS_URL": f"{url}/tools",
            **order["variables"],
        }
        program, *arguments = order["command"]
        self.hits = kernel_hits()
        self.started = time.monotonic()
        command = [sys.executable if program == "python" else program, *arguments]
        self.pid, output, errors = start(command, environment, self.restrain, order["warm"])
        self.pipes = {"stdout": output, "stderr": errors}
        self.code: int | None = None

    def has_ended(self, options: int = os.WNOHANG) -> bool:
        if self.code is None and (ended := os.waitpid(self.pid, options))[0]:
            self.code = os.waitstatus_to_exitcode(ended[1])
        return self.code is not None

    def restrain(self) -> None:
        os.chdir(self.folder)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.limits["disk_bytes"],) * 2)
        with contextlib.suppress(OSError):  # When memory runs out, the program goes first.
            Path("/proc/self/oom_score_adj").write_text("1000")

    def limit_reached(self) -> str | None:
        stats = descendants().values()
        if sum(int(stat[17]) for stat in stats) > self.limits["processes"]:
            return "processes"
        largest = max((int(stat[21]) for stat in stats), default=0) * resource.getpagesize()
        if largest > self.limits["memory_bytes"]:
            return "memory"
        # Time spent waiting for a busy processor is not the program's. Time on one always is.
        waited = sum(map(int, words_in(f"/proc/{self.pid}/schedstat")[1:2])) / 1e9
        worked = sum(int(ticks) for stat in stats for ticks in stat[11:15])
        used = max(time.monotonic() - self.started - waited, worked / os.sysconf("SC_CLK_TCK"))
        return "time" if used > self.limits["seconds"] else self.limit_enforced()

    def limit_enforced(self) -> str | None:
        hits = kernel_hits() if self.confined else self.hits
        return next((limit for limit in hits if hits[limit] != self.hits[limit]), None)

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


class Runner:
    def __init__(self, root: Path, confined: bool) -> None:
        self.root, self.confined = root, confined
        self.server = socket.create_server(("127.0.0.1", 4000 if confined else 0))
        self.server.setblocking(False)
        port = self.server.getsockname()[1]
        self.url = f"http://{'ai' if confined else '127.0.0.1'}:{port}"
        self.connections: dict[int, socket.socket] = {}
        self.accepted = 0
        self.inbox = b""
        self.child_ended, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)

    def receive(self) -> list[dict[str, Any]]:
        data = os.read(0, 1024 * 1024)
        if not data:
            sys.exit()
        *lines, self.inbox = (self.inbox + data).split(b"\n")
        return [json.loads(line) for line in lines]

    def serve(self) -> None:
        send("ready")
        can_fork = False
        while True:
            for message in self.receive():
                if message["kind"] == "preload":
                    can_fork = preload(message["entry"], message["files"])
                    send("ready")
                elif message["kind"] == "run":
                    self.run(message | {"warm": message["warm"] and can_fork})

    def run(self, order: dict[str, Any]) -> None:
        for folder in (self.root, Path("/dev/shm")) if self.confined else (self.root,):
            empty(folder)
        run = Run(order, self.root, self.url, self.confined)
        pipes = run.pipes
        with selectors.DefaultSelector() as self.selector:
            for name, pipe in pipes.items():
                os.set_blocking(pipe, False)
                self.selector.register(pipe, selectors.EVENT_READ, name)
            for source in (0, self.child_ended, self.server):
                self.selector.register(source, selectors.EVENT_READ)
            try:
                why = self.relay(run, pipes)
            finally:
                run.kill()
            for name, pipe in pipes.items():
                while self.forward(name, pipe):
                    pass
                os.close(pipe)
            while self.accept():
                pass
            for number in list(self.connections):
                self.hang_up(number)
        send("end", why=why, code=run.code)

    def relay(self, run: Run, pipes: dict[str, int]) -> str:
        """Pass things both ways until the program ends or must be ended, and say why."""
        next_tick = time.monotonic() + TICK_SECONDS
        while not run.has_ended():
            # Output goes first, so that a line printed before a call is also relayed before it.
            ready = [key for key, _ in self.selector.select(TICK_SECONDS)]
            for key in sorted(ready, key=lambda key: key.data not in pipes):
                if key.data in pipes:
                    if not self.forward(key.data, pipes[key.data]):
                        self.selector.unregister(key.fileobj)
                elif key.data in self.connections:
                    self.forward_request(key.data)
                elif key.fileobj is self.server:
                    self.accept()
                elif key.fd == self.child_ended:
                    os.read(key.fd, CHUNK_BYTES)
                elif key.fd == 0:
                    for message in self.receive():
                        if message["kind"] == "stop":
                            return "stopped"
                        self.deliver(message)
            if time.monotonic() >= next_tick:
                send("alive")
                if limit := run.limit_reached():
                    return limit
                next_tick = time.monotonic() + TICK_SECONDS
        return run.limit_enforced() or "exited"

    def forward(self, name: str, pipe: int) -> bool:
        data = b""
        with contextlib.suppress(BlockingIOError):
            data = os.read(pipe, CHUNK_BYTES)
        if data:
            send(name, data=data.decode("latin-1"))
        return bool(data)

    def accept(self) -> bool:
        try:
            connection, _ = self.server.accept()
        except OSError:
            return False
        connection.settimeout(1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.accepted += 1
        self.connections[self.accepted] = connection
        self.selector.register(connection, selectors.EVENT_READ, self.accepted)
        return True

    def forward_request(self, number: int) -> None:
        data = b""
        with contextlib.suppress(OSError):
            data = self.connections[number].recv(CHUNK_BYTES)
        if data:
            send("request", connection=number, data=data.decode("latin-1"))
        else:
            self.hang_up(number)

    def deliver(self, message: dict[str, Any]) -> None:
        number = message["connection"]
        if number not in self.connections:
            return
        with contextlib.suppress(OSError):
            if message["kind"] == "reply":
                self.connections[number].sendall(message["data"].encode("latin-1"))
                return
        self.hang_up(number)

    def hang_up(self, number: int) -> None:
        with self.connections.pop(number) as connection:
            self.selector.unregister(connection)


def main() -> None:
    confined = sys.argv[1] == "confined"
    if sys.platform == "linux":  # Orphans then stay our descendants, however they detach.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    root = Path("/tmp" if confined else tempfile.mkdtemp(prefix="stoplab-"))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        Runner(root, confined).serve()
    finally:
        shutil.rmtree(root, ignore_errors=True)


if __name__ == "__main__":
    main()
