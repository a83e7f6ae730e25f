"""Times a lesson in which a class checks mostly wrong programs, through the browser's routes.

    python -m bench.lesson [alone] [small] [class] [faults] [--machines]

`alone` marks each of the programs by itself. `small` is the lesson with six learners, and `class`
with all of them. `faults` repeats that while the lab and the grader are killed. Every mark must be
the one that its program got alone. `--machines` uses PostgreSQL and two graders from
docker/more-machines.yml.
"""

import argparse
import json
import random
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from itertools import cycle, islice

from bench.class_programs import SHARES, Handed, lesson_of
from bench.machines import on_more_machines
from bench.page import Checked, Page
from bench.processor_use import ProcessorUse
from bench.throwaway import Throwaway, docker, throwaway

PARTS = ("alone", "small", "class", "faults")
SMALL, CHECKS, PAUSE_SECONDS = 6, 4, 45


Found = list[tuple[Handed, Checked]]


def checked(page: Page, handed: Handed, at: float) -> Checked:
    """Save a program, and press Check a second later, but not before `at`."""
    time.sleep(max(0, at - 1 - time.monotonic()))
    page.save(handed.source)
    time.sleep(max(0, at - time.monotonic()))
    return page.check()


def page_seconds(page: Page) -> float:
    began = time.monotonic()
    page.load()
    return time.monotonic() - began


def watch(
    lab: Throwaway, class_id: str, pages: Sequence[Page], looks: list[float]
) -> Callable[[], None]:
    """Return a function that sends a fifth of the heartbeats, and times the teacher's live page."""
    in_turn = cycle(pages)

    def look() -> None:
        for page in islice(in_turn, len(pages) // 5):
            page.beat()
        began = time.monotonic()
        lab.as_owner("GET", f"/classes/{class_id}/live")
        looks.append(time.monotonic() - began)

    return look


def play(
    pages: Sequence[Page], lesson: Sequence[Sequence[Handed]], *meanwhile: Callable[[], object]
) -> Found:
    """Each learner checks at moments of their own, though never before their last report."""
    began = time.monotonic() + 1

    def learn(number: int) -> Found:
        chance, at, found = random.Random(number), began, []
        for index, handed in enumerate(lesson[number]):
            at += PAUSE_SECONDS * (chance.uniform(0.5, 1.5) if index else chance.random())
            found.append((handed, checked(pages[number], handed, at)))
        return found

    with ThreadPoolExecutor(len(lesson)) as pool:
        learners = [pool.submit(learn, number) for number in range(len(lesson))]
        while wait(learners, timeout=2).not_done:
            for each in meanwhile:
                each()
    return [each for learner in learners for each in learner.result()]


def summary(seconds: Sequence[float]) -> str:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {statistics.median(seconds):.3f} s, p95 {p95:.2f} s, most {max(seconds):.2f} s"


def show(title: str, found: Found) -> None:
    print(f"\n{title}: {len(found)} attempts")
    print(f"  Wait for a report: {summary([each.waited for _handed, each in found])}")
    print(f"  For the first failure: {summary([each.first_news for _handed, each in found])}")
    print(f"  Until it is stored: {summary([each.stored for _handed, each in found])}")
    for name in (*SHARES, "javascript"):
        group = [each.waited for handed, each in found if name in (handed.kind, handed.runtime)]
        if len(group) > 1:
            print(f"  {name}, {len(group)}: {summary(group)}", flush=True)


def kill_in_turn(lab: Throwaway) -> Callable[[], None]:
    """Return a function that kills and restarts the lab, and later a grader, once it is time."""
    began, victims = time.monotonic(), [(40, lab.container("lab")), (100, lab.grader())]

    def kill_if_due() -> None:
        if victims and time.monotonic() - began > victims[0][0]:
            docker("kill", container := victims.pop(0)[1])
            docker("start", container)

    return kill_if_due


def measure(lab: Throwaway, parts: Sequence[str], learners: int) -> int:
    """Print the figures, and return how many marks differed from those of a quiet run."""
    lesson, small = lesson_of(learners, CHECKS), lesson_of(SMALL, CHECKS)
    lab.lab("class", "create", "Bench")
    for module in dict.fromkeys(own[0].module for own in lesson):
        lab.lab("class", "assign", "Bench", module)
    (school_class,) = json.loads(lab.lab("class", "list", "--json"))
    marks: dict[Handed, str] = {}
    differing = 0
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        pages: list[Page] = []

        def seat(number: int) -> Page:
            page = stack.enter_context(closing(Page(lab, school_class["code"], f"learner{number}")))
            page.open(lesson[number][0].module, lesson[number][0].runtime)
            return page

        def finish(title: str, found: Found) -> None:
            nonlocal differing
            show(title, found)
            odd = [(h, each) for h, each in found if marks.get(h, each.points) != each.points]
            print(f"  Marks that differ from a quiet run's: {len(odd) if marks else 'not known'}")
            for handed, each in odd:
                print(f"{each.points}, not {marks[handed]}:\n{handed.source}")
            differing += len(odd)

        pages += pool.map(seat, range(SMALL))
        quiet = [page_seconds(pages[0]) for _ in range(21)]
        if "small" in parts:
            show(f"{SMALL} learners", play(pages, small))
        pages += pool.map(seat, range(SMALL, learners))
        if "alone" in parts:
            owners = {handed: pages[n] for n, own in enumerate(lesson) for handed in own}
            alone = {h: checked(page, h, time.monotonic() + 0.5) for h, page in owners.items()}
            marks = {handed: each.points for handed, each in alone.items()}
            show("Each alone", [(handed, alone[handed]) for own in lesson for handed in own])
        if "class" in parts:
            use, loads, began = ProcessorUse(lab), [], time.monotonic()
            look = watch(lab, school_class["id"], pages, looks := list[float]())
            found = play(pages, lesson, look, lambda: loads.append(page_seconds(pages[0])))
            seconds, cores = time.monotonic() - began, use.cores()
            finish(f"{learners} learners", found)
            print(f"  The lesson page: {summary(loads)}. When quiet: {summary(quiet)}")
            print(f"  The live page: {summary(looks)}")
            print(f"  It lasted {seconds:.0f} s. Processor time for each attempt:")
            for part, share in cores.items():
                print(f"    {part}: {share * seconds / len(found):.3f} s", flush=True)
        if "faults" in parts:
            finish("The lab and a grader are killed", play(pages, lesson, kill_in_turn(lab)))
    return differing


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--learners", type=int, default=60)
    parser.add_argument("--machines", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    with on_more_machines() if options.machines else throwaway() as lab:
        sys.exit(min(1, measure(lab, options.parts or PARTS, options.learners)))


if __name__ == "__main__":
    main()
