import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from stoplab.guest.terminal_marks import AGENT_MARK
from stoplab.workspaces import terminals
from stoplab.workspaces.interface import PIECE_BYTES
from stoplab.workspaces.pace import Pace
from stoplab.workspaces.terminals import MAX_TERMINALS, Terminals, TerminalSession
from stoplab_grader.errors import InputError


def test_a_burst_is_free_and_comes_back_after_a_rest():
    time = [0]
    pace = Pace(burst=100, rate=10, clock=lambda: time[0])
    assert [pace.delay_after(50) for _ in range(3)] == [0, 0, 5]
    time[0] += 1000
    assert [pace.delay_after(100), pace.delay_after(10)] == [0, 1]


@pytest.mark.parametrize(("is_watched", "most"), [(True, 20_000), (False, 1000)])
def test_an_endless_printer_is_slowed_and_more_so_once_its_page_has_closed(
    monkeypatch, is_watched, most
):
    time, begin, read = [0.0], threading.Event(), []

    class Printer:
        def read(self):
            begin.wait()
            read.append(time[0])
            return b"x" * PIECE_BYTES if len(read) < 500 else b""

    def wait(seconds):
        time[0] += seconds

    monkeypatch.setattr(terminals, "Pace", lambda *limits: Pace(*limits, lambda: time[0]))
    session = TerminalSession(Printer())
    session._go_on = SimpleNamespace(wait=wait, set=lambda: None, clear=lambda: None)
    next(page := session.follow(60))
    if not is_watched:
        page.close()
    begin.set()
    with session._changed:
        session._changed.wait_for(lambda: session.has_ended)
    assert not is_watched or read[:30] == [0] * 30
    assert 400 * PIECE_BYTES / (read[499] - read[99]) < most


def test_one_terminal_too_many_is_refused_with_a_reason_until_another_closes(school):
    pages = Terminals(school.workspaces)
    with ExitStack() as others:
        for number in range(MAX_TERMINALS):
            others.enter_context(pages.watched(f"learner{number}", print))
        with pytest.raises(InputError, match="400 terminals"), pages.watched("late", print):
            pass
    with pages.watched("late", print):
        pass


@pytest.mark.parametrize(("then", "is_kept"), [(b"", True), (b"\x1b]7770;0;en;/\x07", False)])
def test_a_page_that_comes_late_learns_whether_an_agent_has_the_terminal(
    monkeypatch, then, is_kept
):
    monkeypatch.setattr(terminals, "_KEPT_BYTES", 100)
    pieces = iter([AGENT_MARK + then, *[b"x" * 60] * 5, b""])
    session = TerminalSession(SimpleNamespace(read=lambda: next(pieces)))
    list(session.follow(60))
    assert (AGENT_MARK in next(session.follow(60))) is is_kept
