"""The rule by which a learner's attempts become one mark."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import NamedTuple

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope
from stoplab_ai.text import Text


class AttemptSummary(NamedTuple):
    """What a gradebook needs to know about an attempt and the result that counts for it."""

    id: str
    sent: datetime
    """When the attempt arrived. The time at which it was marked never matters."""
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
        """Return the points earned, and their maximum under the version that marked it."""
        steps = self.steps_in(scope)
        return sum(step[1] for step in steps), sum(step[2] for step in steps)


class MarkByHand(NamedTuple):
    points: float
    comment: str
    by_name: str | None


@dataclass(frozen=True)
class Mark:
    terms: Terms
    """This learner's terms, including any extension."""
    attempts: tuple[AttemptSummary, ...]
    """The attempts that count, oldest first."""
    best: AttemptSummary | None
    earned: float | None
    """The points from the attempts alone, ignoring any mark set by hand."""
    by_hand: MarkByHand | None

    @property
    def points(self) -> float | None:
        """The mark for the gradebook. It is None until an attempt or a teacher gives one."""
        return self.by_hand.points if self.by_hand else self.earned

    @cached_property
    def shown(self) -> float | None:
        """The mark as people see it. Totals start from this, so they can be checked by hand."""
        return None if self.points is None else rounded(self.points)

    @property
    def is_beaten(self) -> bool:
        return bool(self.by_hand and rounded(self.earned or 0) > self.by_hand.points)

    @property
    def days_late(self) -> int:
        return self.terms.days_late(self.best.sent) if self.best else 0

    @property
    def latest(self) -> AttemptSummary | None:
        """The attempt that shows how far the learner has got, which is the latest marked one.

        An attempt that passed no step is ignored if another did, so a typing slip sets nobody back.
        """
        graded = [attempt for attempt in self.attempts if attempt.steps is not None]
        started = [attempt for attempt in graded if attempt.steps_passed] or graded
        return started[-1] if started else None

    @cached_property
    def versions(self) -> frozenset[str | None]:
        return frozenset(attempt.version for attempt in self.attempts)

    @cached_property
    def waiting(self) -> int:
        return sum(attempt.status == AttemptStatus.WAITING for attempt in self.attempts)

    @cached_property
    def unmarked(self) -> int:
        return sum(attempt.status == AttemptStatus.ERROR for attempt in self.attempts)

    def has_finished(self, scope: Scope) -> bool:
        """Return whether any attempt passed every step, whatever its penalty."""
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
    """Return the mark from the best attempt after its penalty.

    A tie goes to the better program, and then to the earlier attempt. Each result counts as a share
    of its own maximum, so editing the module later does not change what it is worth.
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
    """Round to two decimals, with a half going up as it does on paper."""
    return float(Decimal(f"{points:.8f}").quantize(Decimal("0.01"), ROUND_HALF_UP))


def in_figures(points: float | None) -> Text:
    figures = "—" if points is None else f"{rounded(points):.10g}"
    return Text(figures, figures.replace(".", ","))
