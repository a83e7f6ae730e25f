"""Sends attempts through one fault after another. Each must get the mark it would get anyway."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle

import httpx

from stoplab.hosting.images import WORKSPACE

from bench.throwaway import Throwaway, docker, new_name, solution, throwaway

_ENGINE = "/var/run/docker.sock"
_RESULTS_BY_ATTEMPT = """
import json, sqlite3
query = "select id, (select count(*) from results where attempt_id = attempts.id) from attempts"
print(json.dumps(dict(sqlite3.connect("/data/lab.sqlite").execute(query))))
"""


class EngineLine:
    """A socket of our own, through which the lab reaches the engine until the line is cut."""

    def __init__(self, path: str) -> None:
        self.path, self.is_cut = path, False
        self._open: list[socket.socket] = []
        self._listener = socket.create_server(path, family=socket.AF_UNIX)
        os.chmod(path, 0o666)  # Its folder is ours alone.
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        self.is_cut = True
        for end in list(self._open):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.cut()
        self._listener.shutdown(socket.SHUT_RDWR)
        for end in (self._listener, *self._open):
            end.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                if self.is_cut:
                    near.close()
                    continue
                (far := socket.socket(socket.AF_UNIX)).connect(_ENGINE)
                self._open += [near, far]
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while piece := source.recv(65536):
                target.sendall(piece)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)


@contextmanager
def small_data_volume(name: str) -> Iterator[str]:
    """Make a volume in memory, which is safe to fill, and yield a container that mounts it."""
    options = ("type=tmpfs", "device=tmpfs", "o=size=96m,uid=1000,gid=1000")
    docker("volume", "create", *(f"--opt={option}" for option in options), name)
    try:
        run = ("run", "-d", "--init", "--network=none", f"--volume={name}:/data")
        holder = docker(*run, WORKSPACE.name, "sleep", "infinity").strip()
        try:
            yield holder
        finally:
            docker("rm", "-f", holder)
    finally:
        docker("volume", "rm", name)


def faults(
    lab: Throwaway, line: EngineLine, holder: str, seconds: float
) -> dict[str, Callable[[], object]]:
    def kill(service: str) -> None:
        docker("kill", lab.container(service))
        docker("start", lab.container(service))

    def kill_sandboxes() -> None:
        for sandbox in lab.sandboxes():
            with suppress(subprocess.CalledProcessError):  # It has just ended by itself.
                docker("kill", sandbox)

    def lose_engine() -> None:
        line.cut()
        time.sleep(seconds)
        line.is_cut = False

    def fill_disk() -> None:
        fill = f"timeout {seconds} sh -c 'while :; do cat /dev/zero >>/data/full; sleep 0.1; done'"
        docker("exec", holder, "sh", "-c", f"{fill}; rm /data/full")

    return {
        "The lab is killed": lambda: kill("lab"),
        "The grader is killed": lambda: kill("grader"),
        "The sandboxes are killed": kill_sandboxes,
        "The engine is out of reach": lose_engine,
        "The data volume is full": fill_disk,
    }


@dataclass(frozen=True)
class Outcome:
    acknowledged: int
    with_their_quiet_mark: int
    strays: int
    """Stored attempts that nobody sent, such as a duplicate."""
    without_exactly_one_result: int
    sandboxes_left: int
    """The spare sandboxes that an idle lab keeps are not counted."""


def rush_with_faults(each: int, seconds: float) -> Outcome:
    """Send `each` attempts before every fault, and more while it lasts."""
    volume = new_name()
    with tempfile.TemporaryDirectory() as folder, small_data_volume(volume) as holder:
        line = EngineLine(f"{folder}/engine.sock")
        try:
            data = docker("volume", "inspect", "--format={{.Mountpoint}}", volume).strip()
            places = {"LAB_DATA": data, "LAB_DATA_USER": "node", "LAB_COURSE": f"{folder}/course"}
            with throwaway(LAB_DOCKER_SOCKET=line.path, **places) as lab:
                return _rush(lab, faults(lab, line, holder, seconds), each)
        finally:
            line.close()


def _rush(lab: Throwaway, all_faults: dict[str, Callable[[], object]], each: int) -> Outcome:
    tokens, programs = lab.enrol(2 * each + 1), [solution(), solution(3)]
    quiet = [lab.marked(tokens[0], lab.send(tokens[0], program) or "") for program in programs]
    time.sleep(3)
    spares, sent = len(lab.sandboxes()), []
    turns = zip(cycle(tokens), cycle(zip(programs, quiet, strict=True)))

    def send() -> None:
        token, (program, score) = next(turns)
        if path := lab.send(token, program):
            sent.append((token, path, score))

    for title, fault in all_faults.items():
        while not _is_up(lab):
            time.sleep(0.2)
        for _ in range(each):
            send()
        time.sleep(0.5)
        print(title, file=sys.stderr)
        (happening := threading.Thread(target=fault)).start()
        while happening.is_alive():
            send()
            happening.join(3)
    right = sum(lab.marked(token, path) == score for token, path, score in sent)
    inside = ("exec", "-u", "node", lab.container("lab"), "python", "-c", _RESULTS_BY_ATTEMPT)
    for _ in range(90):
        results, left = json.loads(docker(*inside)), max(0, len(lab.sandboxes()) - spares)
        if all(results.values()) and not left:
            break
        time.sleep(1)
    odd = sum(count != 1 for count in results.values())
    return Outcome(len(sent), right, len(results.keys() - lab.offered), odd, left)


def _is_up(lab: Throwaway) -> bool:
    with suppress(httpx.TransportError):
        return lab.http.get("/health").is_success
    return False


if __name__ == "__main__":
    print(rush_with_faults(each=8, seconds=30))
