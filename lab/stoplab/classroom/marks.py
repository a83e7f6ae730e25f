"""The rule by which a learner's attempts become one mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope
from stoplab_ai.text import Text


class AttemptSummary(NamedTuple):
    """What a gradebook knows of an attempt, and of the result that counts for it."""

    id: str
    sent: datetime
    """When it was marked makes no difference."""
    status: str
    is_made_for_it: bool
    carried_at: datetime | None
    version: str | None
    steps_passed: int | None
    mistake: str | None
    steps: Sequence[tuple[str, int, int]] | None

    def steps_in(self, scope: Scope) -> Sequence[tuple[str, int, int]]:
        steps = self.steps or ()
        return steps if scope.is_whole else steps[: scope.steps_among([s[0] for s in steps])]

    def score_in(self, scope: Scope) -> tuple[int, int]:
        """The points earned, and their maximum under the version that marked it."""
        steps = self.steps_in(scope)
        return sum(step[1] for step in steps), sum(step[2] for step in steps)


class MarkByHand(NamedTuple):
    points: float
    comment: str
    by_name: str | None


@dataclass(frozen=True)
class Mark:
    terms: Terms
    """This learner's, with their extension."""
    attempts: tuple[AttemptSummary, ...]
    """Those that count, oldest first."""
    best: AttemptSummary | None
    earned: float | None
    """By the attempts alone."""
    by_hand: MarkByHand | None

    @property
    def points(self) -> float | None:
        """What goes in the gradebook. None until an attempt is marked or a mark is set by hand."""
        return self.by_hand.points if self.by_hand else self.earned

    @property
    def is_beaten(self) -> bool:
        return bool(self.by_hand and rounded(self.earned or 0) > self.by_hand.points)

    @property
    def days_late(self) -> int:
        return self.terms.days_late(self.best.sent) if self.best else 0

    @property
    def latest(self) -> AttemptSummary | None:
        """Which says where the learner is. A program that does not even start takes nobody back."""
        graded = [attempt for attempt in self.attempts if attempt.steps is not None]
        started = [attempt for attempt in graded if attempt.steps_passed] or graded
        return started[-1] if started else None

    @property
    def waiting(self) -> int:
        return sum(attempt.status == AttemptStatus.WAITING for attempt in self.attempts)

    @property
    def unmarked(self) -> int:
        return sum(attempt.status == AttemptStatus.ERROR for attempt in self.attempts)

    def has_finished(self, scope: Scope) -> bool:
        """Whether an attempt passed every step, whatever that was worth."""
        return any(
            attempt.steps and (attempt.steps_passed or 0) >= len(attempt.steps_in(scope))
            for attempt in self.attempts
        )


def mark_of(
    attempts: Sequence[AttemptSummary],
    scope: Scope,
    terms: Terms,
    by_hand: MarkByHand | None = None,
) -> Mark:
    """The best after its penalty. Of equals, the better program, and then the first.

    A result is its share of its own maximum, so no later edit of the module changes its worth.
    """
    out_of = scope.points

    def worth(attempt: AttemptSummary) -> tuple[float, float]:
        earned, most = attempt.score_in(scope)
        kept = 100 - terms.per_cent_lost(attempt.sent)
        return (earned * out_of * kept / (100 * most), earned / most) if most else (0, 0)

    counted = tuple(
        a for a in attempts if terms.counts(a.sent, a.carried_at, is_made_for_it=a.is_made_for_it)
    )
    best = max((one for one in counted if one.steps is not None), key=worth, default=None)
    return Mark(terms, counted, best, worth(best)[0] if best else None, by_hand)


def rounded(points: float) -> float:
    """To two decimals, with a half going up, as on paper."""
    return float(Decimal(f"{points:.8f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def in_figures(points: float | None) -> Text:
    figures = "—" if points is None else f"{rounded(points):.10g}"
    return Text(figures, figures.replace(".", ","))
