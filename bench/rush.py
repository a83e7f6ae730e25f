"""Sends 300 attempts at once, and compares their marking with the speed of the grader alone."""

import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from bench.throwaway import MODULE, Throwaway, request_for, solution, throwaway

LEARNERS, EACH, ALONE = 100, 3, 20
_BACK_TO_BACK = """
import sys, time, urllib.request
from concurrent.futures import ThreadPoolExecutor
order, count, at_once = sys.stdin.buffer.read(), int(sys.argv[1]), int(sys.argv[2])
def grade(_):
    assert b'"score":20' in urllib.request.urlopen('http://grader:5000/grade', order).read()
began = time.monotonic()
list(ThreadPoolExecutor(at_once).map(grade, range(count)))
print(count / (time.monotonic() - began))
"""


def back_to_back(lab: Throwaway, at_once: int) -> float:
    """Return how many attempts a second the grader marks with no queue and no database."""
    order = request_for(solution())
    command = ["docker", "exec", "-i", lab.container("lab"), "python", "-c", _BACK_TO_BACK]
    arguments = [str(ALONE), str(at_once)]
    return float(
        subprocess.check_output(command + arguments, input=order.model_dump_json().encode())
    )


def main() -> None:
    with throwaway() as lab, ThreadPoolExecutor(LEARNERS * EACH) as pool:
        tokens, program = lab.enrol(LEARNERS) * EACH, solution()
        alone = {at_once: back_to_back(lab, at_once) for at_once in (1, 4)}
        began = time.monotonic()
        paths = list(pool.map(lambda token: lab.send(token, program), tokens))
        sent = [(token, path) for token, path in zip(tokens, paths, strict=True) if path]
        print(f"Acknowledged: {len(sent)} of {len(paths)}, in {time.monotonic() - began:.1f} s")
        marking, pages = pool.submit(lambda: [lab.marked(*one) for one in sent]), []
        while not marking.done():
            asked = time.monotonic()
            lab.http.get(f"/modules/{MODULE}").raise_for_status()
            pages.append(time.monotonic() - asked)
            time.sleep(1)
        rate = len(sent) / (time.monotonic() - began)
    print(f"Full marks: {marking.result().count(20)}. Throughput: {rate:.2f} a second")
    for at_once, base in alone.items():
        print(f"Back to back, {at_once} at a time: {base:.2f} a second, so {rate / base:.0%}")
    print(
        f"A lesson page meanwhile: median {statistics.median(pages):.2f} s, most {max(pages):.2f} s"
    )


if __name__ == "__main__":
    main()
