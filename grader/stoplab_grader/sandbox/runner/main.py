"""The runner's main loop, which starts the program and relays what it does.

The grader sends this package's files to a bare Python as one text, so they share one namespace.
It is single-threaded, so that it keeps working when the program has used up the process limit.
After a fork, each page that either side touches is copied, so it keeps to `os` where it can.
Messages are lines of JSON on standard input and output, with bytes as Latin-1 text:

    in:  prepare (runtime, node), preload (entry, files),
         run (mode, command, entry, files, variables, limits, sends_files),
         reply (connection, data, is_last), pause, resume, stop
    out: ready (is_warm), alive (seconds, is_busy), stdout (data), stderr (data),
         request (connection, data), file (name, data), end (why, code)
"""

import contextlib
import ctypes
import json
import os
import selectors
import shutil
import signal
import socket
import sys
import tempfile
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stoplab_grader.sandbox.runner.environment import sandbox_variables
    from stoplab_grader.sandbox.runner.folders import empty, files_left, write_files
    from stoplab_grader.sandbox.runner.forkserver import load_usual_modules, preload
    from stoplab_grader.sandbox.runner.imports import MODULES
    from stoplab_grader.sandbox.runner.runs import HeldRun, Run
    from stoplab_grader.sandbox.runner.warm_node import WarmNode

TICK_SECONDS = 0.1
CLEAN_UP_SECONDS = 0.3
CHUNK_BYTES = 32 * 1024
PR_SET_CHILD_SUBREAPER = 36
OUTBOX: list[bytes] = []


def send(kind: str, *, can_wait: bool = False, **fields: object) -> None:
    """Send a message. One that `can_wait` goes with the next, because each write is slow."""
    OUTBOX.append(json.dumps({"kind": kind, **fields}).encode() + b"\n")
    if can_wait and sum(map(len, OUTBOX)) < CHUNK_BYTES:
        return
    data = b"".join(OUTBOX)
    OUTBOX.clear()
    while data:
        data = data[os.write(1, data) :]


class Runner:
    def __init__(self, root: str, confined: bool) -> None:
        self.root, self.confined = root, confined
        # A container has only loopback, where `ai` is a second address.
        self.server = socket.create_server(("", 4000) if confined else ("127.0.0.1", 0))
        self.server.setblocking(False)
        self.folder, url = f"{root}/project", f"http://127.0.0.1:{self.server.getsockname()[1]}"
        self.variables = sandbox_variables(root, url, confined)
        self.waiting: HeldRun | WarmNode | None = None
        """A process that was prepared for the next run."""
        self.node: dict[str, Any] = {}
        """How to start a warm Node."""
        self.node_runs = 0
        self.connections: dict[int, socket.socket] = {}
        self.accepted = 0
        self.inbox = b""
        self.child_ended, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)

    def receive(self) -> list[dict[str, Any]]:
        data = os.read(0, 2 * CHUNK_BYTES)
        if not data:
            sys.exit()
        *lines, self.inbox = (self.inbox + data).split(b"\n")
        return [json.loads(line) for line in lines]

    def serve(self) -> None:
        while True:
            for message in self.receive():
                if message["kind"] == "prepare" and message["runtime"] == "python":
                    load_usual_modules()
                    send("ready", is_warm=True)
                elif message["kind"] == "prepare":
                    self.node = message["node"] | {"variables": self.variables, "mode": "node"}
                    send("ready", is_warm=self.warm_node() is not None)
                elif message["kind"] == "preload":
                    os.environ.update(self.variables)
                    entry, path = message["entry"], f"{self.folder}/{message['entry']}"
                    send("ready", is_warm=preload(entry, message["files"], path))
                elif message["kind"] == "run":
                    self.run(message)

    def begin(self, run_request: dict[str, Any]) -> Run:
        if run_request["mode"] == "fork":
            held = self.waiting
            if not isinstance(held, HeldRun) or held.has_ended():
                held = self.fork(run_request)
            self.waiting = None
            return held.release(run_request)
        run_request = run_request | {"variables": self.variables | run_request["variables"]}
        if run_request["mode"] == "node" and (node := self.warm_node()):
            self.waiting, self.node_runs = None, self.node_runs + 1
            self.lay_out(run_request["files"], folder := f"{self.root}/{self.node_runs}/project")
            return node.begin(run_request, folder)
        self.discard_waiting()
        self.lay_out(run_request["files"], self.folder)
        return Run(run_request, self.folder, self.confined, {})

    def fork(self, run_request: dict[str, Any]) -> HeldRun:
        self.discard_waiting()
        self.lay_out(run_request["files"], self.folder)
        return HeldRun(run_request | {"variables": self.variables}, self.folder, self.confined)

    def warm_node(self) -> WarmNode | None:
        """Return a Node that is ready for a run, or None if a new one fails to start."""
        if isinstance(node := self.waiting, WarmNode) and node.is_ready(CLEAN_UP_SECONDS):
            self.refuse_connections()
            return node
        self.discard_waiting()
        self.refuse_connections()
        empty(self.root)
        self.waiting = node = WarmNode(self.node, self.root, self.confined)
        while not node.is_ready(1):
            if node.has_ended():
                return None
            send("alive")
        return node

    def discard_waiting(self) -> None:
        if self.waiting:
            self.waiting.kill()
            self.waiting.close()
        self.waiting = None

    def lay_out(self, files: dict[str, str], folder: str) -> None:
        for used in (self.root, "/dev/shm") if self.confined else (self.root,):
            empty(used)
        write_files(folder, {name: content.encode("latin-1") for name, content in files.items()})

    def send_files(self, limits: dict[str, int]) -> None:
        """Send the folder's files, as far as the one with which they pass a limit."""
        room = limits["bytes_left"]
        for count, (name, data) in enumerate(files_left(self.folder, room)):
            for start in range(0, len(data) or 1, CHUNK_BYTES):
                piece = data[start : start + CHUNK_BYTES].decode("latin-1")
                send("file", can_wait=True, name=os.fsencode(name).decode("latin-1"), data=piece)
            if (room := room - len(data)) < 0 or count == limits["files_left"]:
                return

    def run(self, run_request: dict[str, Any]) -> None:
        run = self.begin(run_request)
        with selectors.PollSelector() as self.selector:
            for name, pipe in run.pipes.items():
                self.selector.register(pipe, selectors.EVENT_READ, name)
            for source in (0, self.child_ended, self.server):
                self.selector.register(source, selectors.EVENT_READ)
            if isinstance(run, WarmNode):
                self.selector.register(run.answers, selectors.EVENT_READ)
            try:
                why = self.relay(run, run.pipes)
            except BaseException:
                run.kill()
                raise
            if is_kept := isinstance(run, WarmNode) and run.outlasts(why):
                self.waiting = run
            else:
                run.kill()
            for name, pipe in run.pipes.items():
                while self.forward(name, pipe):
                    pass
            for number in list(self.connections):
                self.hang_up(number)
        self.refuse_connections()
        if run_request["sends_files"]:
            self.send_files(run_request["limits"])
        send("end", why=why, code=run.code)
        if is_kept and isinstance(run, WarmNode):
            run.clean_up()
        else:
            run.close()
        if run_request["mode"] == "fork":
            self.waiting = self.fork(run_request)

    def relay(self, run: Run, pipes: dict[str, int]) -> str:
        """Pass things both ways until the program ends or must be ended, and return why."""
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
                elif key.fd == 0 and not self.obey(run):
                    return "stopped"
            if time.monotonic() >= next_tick:
                limit = run.limit_reached()
                send("alive", seconds=run.seconds, is_busy=run.is_busy and not limit)
                if limit:
                    return limit
                next_tick = time.monotonic() + TICK_SECONDS
        return run.limit_enforced() or "exited"

    def obey(self, run: Run) -> bool:
        """Do what the grader says during a run, and return whether the run may go on."""
        messages = self.receive()
        while messages:
            message = messages.pop(0)
            if message["kind"] == "stop":
                return False
            if message["kind"] == "reply":
                self.deliver(message)
            elif message["kind"] == "pause":
                with run.paused():
                    while not messages:
                        messages = self.receive()
        return True

    def forward(self, name: str, pipe: int) -> bool:
        data = b""
        with contextlib.suppress(BlockingIOError):
            data = os.read(pipe, CHUNK_BYTES)
        if data:
            send(name, can_wait=True, data=data.decode("latin-1"))
        return bool(data)

    def refuse_connections(self) -> None:
        """Close those that a run which is over has left waiting."""
        with contextlib.suppress(OSError):
            while True:
                self.server.accept()[0].close()

    def accept(self) -> None:
        try:
            connection, _ = self.server.accept()
        except OSError:
            return
        connection.settimeout(1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.accepted += 1
        self.connections[self.accepted] = connection
        self.selector.register(connection, selectors.EVENT_READ, self.accepted)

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
            self.connections[number].sendall(message["data"].encode("latin-1"))
            if not message["is_last"]:
                return
        self.hang_up(number)

    def hang_up(self, number: int) -> None:
        with self.connections.pop(number) as connection:
            self.selector.unregister(connection)


def main() -> None:
    MODULES.stop_recording()
    confined = sys.argv[1] == "confined"
    if sys.platform == "linux":  # Orphans then stay our descendants, however they detach.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    root = "/tmp" if confined else os.path.realpath(tempfile.mkdtemp(prefix="stoplab-"))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    runner = Runner(root, confined)
    try:
        runner.serve()
    finally:
        runner.discard_waiting()
        shutil.rmtree(root, ignore_errors=True)


if __name__ == "__main__":
    main()
