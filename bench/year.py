"""Times a lab that holds a school year, against one with a tenth of the attempts.

    python -m bench.year [--learners 300] [--attempts 60000] [--classes 10] [--working 30]

It fails if a backup takes over two minutes while learners work, if the gradebook or start-up takes
more than twice as long, or if that backup does not restore the same marks and files.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import httpx

from stoplab.backup.files import digests
from stoplab_grader.limits import MIB
from stoplab_grader.runtime import Runtime

from bench.lesson import summary
from bench.page import Checked, Page
from bench.throwaway import MODULE, Throwaway, docker, throwaway
from bench.year_data import Marked, marked_programs, write_backup, write_database

BACKUP_SECONDS, MOST_TIMES, PAUSE_SECONDS = 120, 2, 45
Programs = Mapping[str, Sequence[Marked]]


def seconds(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def seed(lab: Throwaway, programs: Programs, options: argparse.Namespace, attempts: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        database, backup = Path(folder, "lab.sqlite"), Path(folder, "year.zip")
        learners = write_database(database, programs, options.classes, options.learners, attempts)
        write_backup(backup, database, programs, learners)
        lab.lab("restore", str(backup))
        size = database.stat().st_size / MIB
    print(f"\n{len(learners)} learners, {attempts} attempts, {size:.0f} MiB of data", flush=True)


def start_up(lab: Throwaway) -> float:
    """Return the seconds from starting the lab's container until it is healthy."""
    docker("stop", container := lab.container("lab"))
    began = time.monotonic()
    docker("start", container)
    while time.monotonic() - began < 600:
        with suppress(httpx.TransportError):
            if lab.http.get("/health").is_success:
                return time.monotonic() - began
        time.sleep(0.02)
    raise TimeoutError("The lab did not start")


def classes_of(lab: Throwaway) -> list[dict[str, str]]:
    return list(json.loads(lab.lab("class", "list", "--json")))


def quiet_times(lab: Throwaway, programs: Programs) -> dict[str, float]:
    """Return the median seconds of each thing that must not grow with the attempts."""
    lab.as_owner("POST", "/school/backups")  # Otherwise each start would catch up on one.
    times = {"Start-up": statistics.median(start_up(lab) for _ in range(5))}
    looks = [partial(lab.as_owner, "GET", f"/classes/{one['id']}") for one in classes_of(lab)]
    time.sleep(5)  # The lab reads the gradebooks ahead, just after it starts.
    looks.pop()()  # This one compiles the templates.
    times["Gradebook, at the first look"] = statistics.median(map(seconds, looks))
    times["Gradebook, again"] = statistics.median(map(seconds, looks * 20))
    with closing(Page(lab, classes_of(lab)[0]["code"], "newcomer")) as page:
        page.open(MODULE, Runtime.PYTHON)
        page.save(programs[MODULE][-1].source)
        after = [seconds(looks[0]) for _ in range(9) if page.check()]
    return times | {"Gradebook, after a new attempt": statistics.median(after)}


def back_up_in_a_lesson(lab: Throwaway, programs: Programs, working: int) -> float:
    """Have learners save and check, first by themselves and then during one backup after another.

    Return the seconds of the longest backup.
    """
    codes, ended = [one["code"] for one in classes_of(lab)], threading.Event()
    checks: list[tuple[float, float, Checked]] = []
    saves: list[tuple[float, float]] = []

    def learn(page: Page, chance: random.Random) -> None:
        """Save every few seconds, and check now and then."""
        while not ended.wait(chance.uniform(2, 8)):
            source = f"{chance.choice(programs[MODULE]).source}# {chance.random()}\n"
            saves.append((time.monotonic(), seconds(partial(page.save, source))))
            if chance.random() < 5 / PAUSE_SECONDS:
                began, checked = time.monotonic(), page.check()
                checks.append((began, time.monotonic(), checked))

    with ExitStack() as stack, ThreadPoolExecutor(working) as pool:
        stack.callback(ended.set)
        pages = [Page(lab, codes[n % len(codes)], f"worker{n}") for n in range(working)]
        for page in pages:
            stack.enter_context(closing(page)).open(MODULE, Runtime.PYTHON)
        learners = [pool.submit(learn, page, random.Random(n)) for n, page in enumerate(pages)]
        try:
            time.sleep(PAUSE_SECONDS)
            began, took = time.monotonic(), 0.0
            while (last := time.monotonic()) - began < PAUSE_SECONDS:
                made = lab.as_owner("POST", "/school/backups").json()
                took = max(took, time.monotonic() - last)
        finally:
            ended.set()
        for learner in learners:
            learner.result()
    print(f"  A backup while {working} learners work: {took:.0f} s, {made['bytes'] / MIB:.0f} MiB")
    assert not made["troubles"], made["troubles"]
    for title, is_during in (("with no backup", False), ("during backups", True)):
        own = [one for _began, end, one in checks if (end > began) == is_during]
        waits = {"Saving": [wait for at, wait in saves if (at + wait > began) == is_during]}
        waits |= {"Storing an attempt": [one.stored for one in own]}
        waits |= {"Its report": [one.waited for one in own]}
        for name, found in waits.items():
            print(f"    {name}, {title}, {len(found)}: {summary(found) if found[1:] else found}")
    return took


def contents(lab: Throwaway, backup: Path) -> object:
    """Make a backup, and return every class's marks and a digest of every file."""
    lab.lab("backup", str(backup))
    with zipfile.ZipFile(backup) as archive:
        files = {n: digests(archive.open(n)) for n in archive.namelist() if n.endswith(".tar")}
    return [
        lab.as_owner("GET", f"/classes/{one['id']}/marks").text for one in classes_of(lab)
    ], files


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name, usual in {"learners": 300, "attempts": 60_000, "classes": 10, "working": 30}.items():
        parser.add_argument(f"--{name}", type=int, default=usual)
    if not 2 <= (options := parser.parse_args()).classes <= options.learners:
        parser.error("give two classes or more, and a learner for each")
    programs = marked_programs()
    with throwaway() as lab:
        seed(lab, programs, options, options.attempts // 10)
        tenth = quiet_times(lab, programs)
    with tempfile.TemporaryDirectory() as folder:
        with throwaway() as lab:
            seed(lab, programs, options, options.attempts)
            times = {
                name: (took, took / tenth[name])
                for name, took in quiet_times(lab, programs).items()
            }
            for name, (took, ratio) in times.items():
                print(f"  {name}: {took:.3f} s, against {tenth[name]:.3f} s, or {ratio:.2f} times")
            took = back_up_in_a_lesson(lab, programs, options.working)
            before = contents(lab, backup := Path(folder, "before.zip"))
            one = seconds(partial(lab.lab, "restore", str(backup), "--learner", "Learner 0"))
            print(f"  Looking for what one learner lacks: {one:.0f} s", flush=True)
        with throwaway() as lab:
            print(f"  The restore: {seconds(partial(lab.lab, 'restore', str(backup))):.0f} s")
            is_same = contents(lab, Path(folder, "after.zip")) == before
            print(f"  The marks and files are {'the same' if is_same else 'NOT the same'}.")
    is_quick = took < BACKUP_SECONDS and all(ratio <= MOST_TIMES for _, ratio in times.values())
    sys.exit(0 if is_same and is_quick else 1)


if __name__ == "__main__":
    main()
