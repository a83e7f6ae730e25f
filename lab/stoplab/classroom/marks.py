"""The rule by which a learner's attempts become one mark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from stoplab.classroom.clock import days_late
from stoplab.classroom.scope import Scope
from stoplab.views import AttemptStatus
from stoplab_ai.text import Text


class Summary(NamedTuple):
    """What a gradebook knows of an attempt."""

    id: str
    sent: datetime
    """On the class's clock. When it was marked makes no difference."""
    status: str
    points: Mapping[str, int] | None
    steps_passed: int | None
    mistake: str | None


@dataclass(frozen=True)
class Mark:
    points: float | None
    """What goes in the gradebook. None until there is a marked attempt or an override."""
    earned: float | None
    """By the attempts alone."""
    best: Summary | None
    days_late: int
    latest: Summary | None
    """Which says where the learner is."""
    attempts: int
    waiting: int
    unmarked: int
    due: datetime | None
    comment: str | None
    """An override's."""


def mark_of(
    attempts: Sequence[Summary],
    scope: Scope,
    due: datetime | None,
    penalty: int,
    override: tuple[float, str] | None = None,
) -> Mark:
    """The best after its penalty, and of equals the first. `attempts` come oldest first."""

    def worth(attempt: Summary) -> float:
        kept = max(0, 100 - penalty * days_late(attempt.sent, due))
        return points_in(attempt, scope) * kept / 100

    graded = [attempt for attempt in attempts if attempt.status == AttemptStatus.GRADED]
    best = max(graded, key=worth, default=None)
    earned = worth(best) if best else None
    return Mark(
        points=override[0] if override else earned,
        earned=earned,
        best=best,
        days_late=days_late(best.sent, due) if best else 0,
        latest=latest_of(graded),
        attempts=len(attempts),
        waiting=sum(attempt.status == AttemptStatus.WAITING for attempt in attempts),
        unmarked=sum(attempt.status == AttemptStatus.ERROR for attempt in attempts),
        due=due,
        comment=override[1] if override else None,
    )


def latest_of(graded: Sequence[Summary]) -> Summary | None:
    """A program that does not even start takes nobody back."""
    started = [attempt for attempt in graded if attempt.steps_passed] or graded
    return started[-1] if started else None


def points_in(attempt: Summary, scope: Scope) -> int:
    return sum(min(step.points, (attempt.points or {}).get(step.id, 0)) for step in scope.steps)


def rounded(points: float) -> float:
    """To two decimals, with a half going up, as on paper."""
    return float(Decimal(f"{points:.8f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def in_figures(points: float) -> Text:
    figures = f"{points:.10g}"
    return Text(figures, figures.replace(".", ","))
