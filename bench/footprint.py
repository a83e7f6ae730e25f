"""Measures what a lab uses when it is idle, beside a careless learner, and with 50 terminals."""

import json
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from stoplab_grader.runtime import Runtime

from bench.page import Page
from bench.processor_use import ProcessorUse
from bench.throwaway import MODULE, Throwaway, docker, solution, throwaway

WORKSPACES = 50
CARELESS = {
    "prints": "while True: print(1)",
    "calls the mock": "import os, urllib.request as r\n"
    'while True: r.urlopen(os.environ["TOOLS_URL"] + "/weather?city=Lima").read()',
}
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


def open_terminal(lab: Throwaway, code: str, number: int) -> Page:
    """Join the class, begin the module, and call the mock from a terminal."""
    page = Page(lab, code, f"open{number}")
    page.open(MODULE, Runtime.PYTHON)
    page.type("curl -s $AI_URL/v1/models -H 'Authorization: Bearer lab'\r", until=b'"owned_by"')
    return page


def show_use(title: str, lab: Throwaway, seconds: float) -> None:
    use = ProcessorUse(lab)
    time.sleep(seconds)
    print(f"{title}, in cores: ", *(f"{part} {n:.3f}," for part, n in use.cores().items()))


def show_careless(lab: Throwaway, code: str) -> None:
    """Leave a loop running in a terminal, first with its page open and then with that closed."""
    for number, (name, loop) in enumerate(CARELESS.items(), WORKSPACES):
        page = open_terminal(lab, code, number)
        page.type(f"timeout 45 python -c '{loop}'\r", until=b"\n")
        time.sleep(8)
        show_use(f"A program that {name} for ever", lab, 15)
        page.close()
        time.sleep(2)
        show_use("With its page closed", lab, 15)
        docker("rm", "-f", lab.workspaces()[0])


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
        show_use("The idle stack", lab, 120)
        code = json.loads(lab.lab("class", "list", "--json"))[0]["code"]
        show_careless(lab, code)
        began = time.monotonic()
        terminals = list(
            pool.map(lambda number: open_terminal(lab, code, number), range(WORKSPACES))
        )
        print(f"{len(terminals)} terminals answered within {time.monotonic() - began:.0f} s")
        time.sleep(10)
        each = mebibytes(lab.workspaces())
        print(
            f"{len(each)} idle: median {statistics.median(each):.1f} MiB, most {max(each):.1f} MiB"
        )
        print(f"The lab service meanwhile: {mebibytes(services[-1:])[0]:.0f} MiB")
        for terminal in terminals:
            terminal.close()


if __name__ == "__main__":
    main()
