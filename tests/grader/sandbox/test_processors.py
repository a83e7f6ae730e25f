"""Who gets a processor next, and what a program that sleeps or spins does to the others."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from subprocess import Popen
from types import SimpleNamespace

import pytest

from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox import processors as processors_module
from stoplab_grader.sandbox.channel import Alive, End
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.sandbox.processors import LONG_SECONDS, Processors, Share, Work
from stoplab_grader.sandbox.program import Program
from stoplab_grader.sandbox.recording import Recording
from stoplab_grader.submission.model import Submission
from stoplab_grader.trace import Ending

from tests.labs import eventually


def order_of(processors, shares):
    """Let all the shares wait for the one processor, and return the order in which they get it."""
    order, holder = [], Share(processors)
    holder.take()

    def work(name):
        shares[name].take()
        order.append(name)
        shares[name].give_back()

    with ThreadPoolExecutor(len(shares)) as pool:
        pool.map(work, reversed(shares))
        eventually(lambda: len(processors.waiting) == len(shares))
        holder.give_back()
    return order


def test_short_work_goes_first_and_a_first_failure_before_anyones_remaining_cases():
    processors = Processors(1)
    shares = {name: Share(processors) for name in ("long", "spare", "failed", "older", "newer")}
    shares["long"].defer(Work.LONG)
    shares["spare"].defer(Work.SPARE_SANDBOX)
    for name in ("long", "failed"):
        shares[name].defer(Work.REMAINING_CASES)
    assert order_of(processors, shares) == ["older", "newer", "failed", "spare", "long"]
    assert (processors.free, processors.waiting) == (1, [])


def test_an_attempt_that_has_had_a_processor_for_long_goes_last(monkeypatch):
    time, processors = [0], Processors(1)
    monkeypatch.setattr(processors_module, "monotonic", lambda: time[0])
    shares = {"slow": Share(processors), "quick": Share(processors)}
    shares["slow"].take()
    time[0] += 2 * LONG_SECONDS
    shares["slow"].give_back()
    shares["quick"].defer(Work.REMAINING_CASES)
    assert order_of(processors, shares) == ["quick", "slow"]


def test_an_attempt_that_a_slow_machine_takes_just_past_that_time_keeps_its_turn(monkeypatch):
    time, processors = [0], Processors(1)
    monkeypatch.setattr(processors_module, "monotonic", lambda: time[0])
    (older := Share(processors)).take()
    time[0] += LONG_SECONDS + 0.1
    older.give_back()
    assert order_of(processors, {"newer": Share(processors), "older": older})[0] == "older"


@pytest.mark.parametrize(("own_seconds", "is_long"), [(0.01, False), (0.1, True)])
def test_waiting_for_a_busy_machine_does_not_make_a_run_long_work(own_seconds, is_long):
    ticks = [Alive(kind="alive", seconds=n * own_seconds, is_busy=True) for n in range(1, 9)]
    messages = iter([*ticks, End(kind="end", why="exited", code=0)])
    runner = SimpleNamespace(send=lambda *_, **__: None, receive=lambda timeout: next(messages))
    processors = Processors(1)
    share, later = Share(processors), Share(processors, Work.SPARE_SANDBOX)
    Recording(runner, Scenario(), Limits(), share).follow()
    assert (share.rank > later.rank) is is_long


def test_a_stream_of_new_attempts_keeps_nobody_waiting_for_ever(monkeypatch):
    time, processors = [0], Processors(1)
    monkeypatch.setattr(processors_module, "monotonic", lambda: time[0])
    old = Share(processors, Work.LONG)
    time[0] += Work.LONG + 1
    assert order_of(processors, {"old": old, "new": Share(processors)}) == ["old", "new"]


def test_an_attempt_keeps_its_processor_between_cases_unless_another_comes_first():
    processors = Processors(1)
    with processors.share() as first, processors.share() as second:
        first.take()
        (waiting := threading.Thread(target=second.take)).start()
        eventually(lambda: processors.waiting)
        assert first.take(wait=False)
        first.defer(Work.REMAINING_CASES)
        assert not first.take(wait=False)
        waiting.join()
    assert processors.free == 1


def run(processors, source, seconds=60):
    submission = Submission.of_source(Runtime.PYTHON, source)
    with (
        processors.share() as share,
        Program(submission, ProcessSandbox(), Limits(seconds=seconds), share) as program,
    ):
        return program.run(Scenario())


@pytest.mark.parametrize("wait", ["time.sleep(0.05)", "sum(range(10**5))"], ids=["sleeps", "spins"])
def test_a_program_that_goes_on_lets_another_use_the_only_processor(tmp_path, wait):
    processors, begun, done = Processors(1), tmp_path / "begun", tmp_path / "done"
    source = f"import os, time\nopen('{begun}', 'w')\nwhile not os.path.exists('{done}'): {wait}"
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(run, processors, source)
        eventually(begun.exists)
        assert run(processors, f"open('{done}', 'w')").exit_code == 0
        assert endless.result().ending is Ending.EXITED


@pytest.mark.slow
def test_a_program_that_spins_is_paused_for_short_work_and_that_time_is_not_its_own(tmp_path):
    processors, told = Processors(1), tmp_path / "told"
    source = f"""import os, time
print(os.getpid(), file=open('{told}', 'w'), flush=True)
while os.path.exists('{told}'): sum(range(10**5))
"""
    with ThreadPoolExecutor() as pool, processors.share() as short:
        spinning = pool.submit(run, processors, source, seconds=3)
        pid = eventually(lambda: told.exists() and told.read_text().strip())
        short.take()
        with open(f"/proc/{pid}/stat") as stat:
            eventually(lambda: stat.seek(0) or stat.read().split()[2] == "T")
        threading.Event().wait(3.5)
        short.give_back()
        threading.Event().wait(0.3)
        told.unlink()
        assert spinning.result().ending is Ending.EXITED


@pytest.mark.slow
def test_the_time_that_a_programs_child_waits_for_a_processor_does_not_count():
    spin = "import os, time\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    spin += "end = time.time() + {}\nwhile time.time() < end: pass"
    source = f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {spin.format(2)!r}])"
    submission, limits = Submission.of_source(Runtime.PYTHON, source), Limits(seconds=1.5)
    with Program(submission, ProcessSandbox(), limits) as program, ExitStack() as stack:
        for _rival in range(5):
            rival = Popen([sys.executable, "-c", spin.format(60)], start_new_session=True)
            stack.callback(stack.enter_context(rival).kill)
        assert program.run(Scenario()).ending is Ending.EXITED
