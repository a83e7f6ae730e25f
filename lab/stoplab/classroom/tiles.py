"""What the live page says of each learner, and who comes first. These are pure functions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import count
from string import ascii_uppercase
from typing import NamedTuple

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.presence import BREAK, Visit
from stoplab.classroom.times import MINUTE

IDLE_AFTER, ABSENT_AFTER = timedelta(minutes=5), timedelta(minutes=10)
TODAY = timedelta(hours=12)
"""A run or a check that is older than this only tells which step a learner is on."""
_MINUTES_A_POINT, _POINTS_OF_THE_STUCK = 10, 3


class State(StrEnum):
    WORKING = "working"
    IDLE = "idle"
    ELSEWHERE = "elsewhere"
    """They are in another module."""
    FINISHED = "finished"
    ABSENT = "absent"


class Trouble(NamedTuple):
    """Either a named mistake or a kind of crash."""

    mistake: str | None = None
    crash: str | None = None

    @classmethod
    def of(cls, mistake: str | None, crash: str | None) -> "Trouble | None":
        """A mistake may show itself as a crash, and then it says more than the crash does."""
        return cls(mistake=mistake) if mistake else cls(crash=crash) if crash else None


class Event(NamedTuple):
    """A run or a check. A check has a status, and a score once it is marked."""

    at: datetime
    crash: str | None = None
    has_failed: bool = False
    """It is a run that crashed, had to be stopped or failed its case."""
    status: str | None = None
    mistake: str | None = None
    steps_passed: int | None = None
    score: int | None = None
    max_score: int | None = None

    @property
    def trouble(self) -> Trouble | None:
        return Trouble.of(self.mistake, self.crash)


@dataclass(frozen=True)
class Activity:
    """What is known of one learner in the module of an assignment."""

    member: str
    events: Sequence[Event] = ()
    """Oldest first. They go back at least to the check that set the learner's step."""
    hints: Mapping[int, int] = field(default_factory=dict)
    """How many hints they have opened, by the step's index."""
    has_finished: bool = False
    visit: Visit | None = None
    raised_at: datetime | None = None
    """When they raised the hand that they still have up."""


@dataclass(frozen=True)
class Tile:
    activity: Activity
    state: State
    step: int
    """The index of the step that they are on."""
    minutes: int
    """How long they have been on it since their last break."""
    last: Event | None
    failures: int
    """How many runs and checks have gone wrong in that time."""
    trouble: Trouble | None
    repeats: int
    """How many of those had this same trouble."""

    @property
    def hints(self) -> int:
        return self.activity.hints.get(self.step, 0)

    @property
    def is_at_work(self) -> bool:
        return self.state in (State.WORKING, State.IDLE)

    @property
    def points(self) -> int:
        """How much they need help."""
        points = self.failures + self.hints + self.minutes // _MINUTES_A_POINT
        return points if self.is_at_work else 0

    @property
    def is_stuck(self) -> bool:
        return self.points >= _POINTS_OF_THE_STUCK


def tile_of(activity: Activity, module: str, steps: int, now: datetime) -> Tile:
    """Describe a learner in an assignment of the first `steps` steps of a module."""
    visit = activity.visit
    here = visit if visit and visit.module == module else None
    began = _began(activity.events, here, now)
    passed, since, recent, failed = 0, began, list[Event](), list[Event]()
    for event in activity.events:
        before, passed = passed, _passed_after(event, passed)
        if event.at < began:
            continue
        if passed != before:
            since, failed = event.at, []
        # Whoever goes step by step fails the next one only because they have not written it yet.
        is_on_course = before > 0 and passed == before + 1
        recent.append(event._replace(mistake=None, crash=None) if is_on_course else event)
        is_no_further = event.steps_passed is not None and passed <= before
        if event.has_failed or recent[-1].trouble or is_no_further:
            failed.append(event)
    last = recent[-1] if recent else None
    trouble = None if activity.has_finished else _trouble_after(recent)
    return Tile(
        activity,
        _state(activity, module, last, now),
        step=min(passed, steps - 1),
        minutes=max(0, (now - since) // MINUTE),
        last=last,
        failures=len(failed),
        trouble=trouble,
        repeats=sum(event.trouble == trouble for event in failed) if trouble else 0,
    )


def _began(events: Sequence[Event], visit: Visit | None, now: datetime) -> datetime:
    """Return when the learner's latest stretch of work began, which is after their last break."""
    spans = [(event.at, event.at) for event in events]
    spans += [(visit.began, visit.acted)] if visit else []
    began = None
    for start, end in sorted(spans, key=lambda span: span[1], reverse=True):
        if now - end > TODAY or (began and began - end > BREAK):
            break
        began = min(began or start, start)
    return began or now


def _passed_after(event: Event, passed: int) -> int:
    """As on the learner's own page, a check that crashes or passes no step sets nobody back."""
    if not event.steps_passed:
        return passed
    return max(passed, event.steps_passed) if event.crash else event.steps_passed


def _trouble_after(events: Sequence[Event]) -> Trouble | None:
    """Return the crash of the latest run, or else the trouble of the latest marked check.

    A run tries one case, so it disproves a check's crash only if that check passed no step.
    """
    has_run_well = False
    for event in reversed(events):
        if event.status == AttemptStatus.GRADED:
            is_mended = has_run_well and event.crash and not event.steps_passed
            return None if is_mended else event.trouble
        if not event.status:
            if event.crash and not has_run_well:
                return event.trouble
            has_run_well = True
    return None


def is_present(visit: Visit | None, now: datetime) -> bool:
    return bool(visit and now - visit.seen <= ABSENT_AFTER and now - visit.acted <= BREAK)


def _state(activity: Activity, module: str, last: Event | None, now: datetime) -> State:
    visit = activity.visit
    if not (visit and is_present(visit, now)):
        return State.ABSENT
    if activity.has_finished:
        return State.FINISHED
    if visit.module not in (None, module) and not (last and now - last.at <= ABSENT_AFTER):
        return State.ELSEWHERE
    return State.IDLE if now - visit.acted > IDLE_AFTER else State.WORKING


def in_order(tiles: Iterable[Tile]) -> list[Tile]:
    """Put first those who most need help. `docs/live.md` states this rule. Ties keep order."""
    later = (State.ELSEWHERE, State.FINISHED, State.ABSENT)

    def rank(tile: Tile) -> tuple[datetime, int, int]:
        group = 0 if tile.is_at_work else 1 + later.index(tile.state)
        return tile.activity.raised_at or datetime.max, group, -tile.points

    return sorted(tiles, key=rank)


def groups_of(tiles: Iterable[Tile]) -> dict[Trouble, list[Tile]]:
    """Group by their trouble the learners who are at work, with the largest group first."""
    groups = defaultdict(list)
    for tile in tiles:
        if tile.trouble and tile.is_at_work:
            groups[tile.trouble].append(tile)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def letters_for(troubles: Iterable[Trouble], old: Mapping[Trouble, str]) -> dict[Trouble, str]:
    """Name each group. It keeps its letter for as long as it lasts, so a teacher can call it."""
    kept = {trouble: old.get(trouble) for trouble in troubles}
    every = (letter * size for size in count(1) for letter in ascii_uppercase)
    free = (letter for letter in every if letter not in old.values())
    return {trouble: letter or next(free) for trouble, letter in kept.items()}
