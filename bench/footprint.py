"""Measures `lab --help`, and the memory of an idle lab and of 50 workspaces with terminals."""

import json
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from simple_websocket import Client

from bench.throwaway import MODULE, Throwaway, docker, solution, throwaway

WORKSPACES = 50
_STARTS = """
import statistics, subprocess, time
def seconds(*command):
    began = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began
pairs = [(seconds('lab', '--help'), seconds('python', '-c', 'pass')) for _ in range(31)]
print(*map(statistics.median, zip(*pairs)))
"""


def mebibytes(containers: list[str]) -> list[float]:
    """Return the containers' memory, as `docker stats` counts it."""
    lines = docker("stats", "--no-stream", "--format", "{{.MemUsage}}", *containers)
    units = {"KiB": 1 / 1024, "MiB": 1, "GiB": 1024}
    return [float(n) * units[unit] for n, unit in re.findall(r"(?m)^([\d.]+)(\w+)", lines)]


def open_terminal(lab: Throwaway, code: str, number: int) -> Client:
    """Join the class as a browser does, begin the module, and call the mock from a terminal."""
    with httpx.Client(base_url=lab.http.base_url, timeout=300, trust_env=False) as browser:

        def post(path: str, **form: str) -> None:
            token = re.findall(r'"csrf_token" value="(.+?)"', browser.get("/sign-in").text)[0]
            assert browser.post(path, data={"csrf_token": token, **form}).status_code == 303

        post("/join", code=code, username=f"open{number}", password="for the bench")
        post(f"/modules/{MODULE}/start", runtime="python")
        origin = str(browser.base_url).rstrip("/")
        cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
    headers = {"Origin": "http://127.0.0.1", "Cookie": cookie}  # Its Host has no port.
    terminal = Client.connect(f"{origin.replace('http', 'ws')}/terminal", headers=headers)
    terminal.send(json.dumps({"size": [24, 80]}))
    terminal.send(
        json.dumps({"keys": "curl -s $AI_URL/v1/models -H 'Authorization: Bearer lab'\r"})
    )
    seen = b""
    while b'"owned_by"' not in seen:
        seen += terminal.receive(300)
    return terminal


def main() -> None:
    with throwaway() as lab, ThreadPoolExecutor(WORKSPACES) as pool:
        ours, bare = map(
            float, docker("exec", f"{lab.name}-agent", "python", "-c", _STARTS).split()
        )
        print(f"lab --help: {ours * 1000:.0f} ms, {ours / bare:.1f} times {bare * 1000:.0f} ms")
        token = lab.enrol(1)[0]
        lab.marked(token, lab.send(token, solution()) or "")
        time.sleep(10)
        services = [lab.container(name) for name in ("ai", "agent", "grader", "lab")]
        idle = mebibytes(services + lab.sandboxes())
        print(f"The idle stack, with its spare sandboxes: {sum(idle):.0f} MiB, {idle}")
        code, began = json.loads(lab.lab("class", "list", "--json"))[0]["code"], time.monotonic()
        terminals = list(
            pool.map(lambda number: open_terminal(lab, code, number), range(WORKSPACES))
        )
        print(f"{len(terminals)} terminals answered within {time.monotonic() - began:.0f} s")
        time.sleep(10)
        each = mebibytes(docker("ps", "-q", f"--filter=label=stoplab.workspace={lab.name}").split())
        print(
            f"{len(each)} idle: median {statistics.median(each):.1f} MiB, most {max(each):.1f} MiB"
        )
        print(f"The lab service meanwhile: {mebibytes(services[-1:])[0]:.0f} MiB")
        for terminal in terminals:
            terminal.close()


if __name__ == "__main__":
    main()
