"""The assignment policy: which attempts count, and what a person may read, run, check and see.

Everything here is a pure function of its arguments.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from stoplab.classroom.times import MINUTE, local_time, with_zone
from stoplab.messages import _
from stoplab_ai.text import Text

NO_CLASS = _(
    "You are in no class now, so your lab is closed. Your files and marks are kept: you can "
    "download them from your account, and they come back when you join a class."
)


@dataclass(frozen=True)
class Terms:
    """An assignment's terms. Times are in UTC, and a due or closing minute lasts until its end."""

    opens: datetime | None = None
    due: datetime | None = None
    closes: datetime | None = None
    zone: str = "UTC"
    """The time zone in which late days are counted."""
    penalty: int = 0
    counts_practice: bool = True
    shows_solution: bool = False
    weight: float = 1
    """How much it counts in a total, beside the other assignments' weights."""
    period: str | None = None

    def extended(self, until: datetime | None) -> "Terms":
        """Return the terms with one learner's extension, which never makes a time earlier."""
        if until is None:
            return self
        due, closes = (time and max(time, until) for time in (self.due, self.closes))
        return replace(self, due=due, closes=closes)

    def has_opened(self, at: datetime) -> bool:
        return self.opens is None or self.opens <= at

    def has_closed(self, at: datetime) -> bool:
        return self.closes is not None and at >= self.closes + MINUTE

    def is_overdue(self, at: datetime) -> bool:
        """Return whether the due time has passed, or the closing time if nothing else is set."""
        deadline = self.due or self.closes
        return deadline is not None and at >= deadline + MINUTE

    def is_open(self, at: datetime) -> bool:
        return self.has_opened(at) and not self.has_closed(at)

    def counts(self, sent: datetime, carried_at: datetime | None, *, is_made_for_it: bool) -> bool:
        """Return whether an attempt counts towards the mark.

        `carried_at` is when a move brought it from another class. Such an attempt counts if the
        assignment had opened by the time of the move.
        """
        is_in_time = self.has_opened(carried_at or sent) and not self.has_closed(sent)
        return is_in_time and bool(
            is_made_for_it or carried_at or self.opens or self.counts_practice
        )

    def days_late(self, sent: datetime) -> int:
        """Count the late days that have begun. Each ends when the clock next shows the due time."""
        if self.due is None or sent < self.due + MINUTE:
            return 0
        late = local_time(sent, self.zone) - local_time(self.due, self.zone) - MINUTE
        return max(1, late.days + 1)

    def per_cent_lost(self, sent: datetime) -> int:
        return min(100, self.penalty * self.days_late(sent)) if self.penalty else 0

    def in_words(self, zone: str) -> Text:
        parts = [_("Opens {when}.", when=with_zone(self.opens, zone))] if self.opens else []
        due = self.due and _("Due {when}.", when=with_zone(self.due, zone))
        parts.append(due or _("No due time."))
        if self.penalty:
            parts.append(_("Later attempts lose {penalty}% a day.", penalty=self.penalty))
        if self.closes:
            parts.append(_("Closes {when}.", when=with_zone(self.closes, zone)))
        if not (self.opens or self.counts_practice):
            parts.append(_("Earlier practice does not count."))
        if self.shows_solution:
            parts.append(_("Learners may see the solution."))
        if self.weight != 1:
            weight = f"{self.weight:g}"
            parts.append(_("Weight: {weight}.", weight=Text(weight, weight.replace(".", ","))))
        if self.period:
            parts.append(_("Period: {period}.", period=self.period))
        return Text.join(*parts)


@dataclass(frozen=True)
class AssignedTerms:
    """One assignment of a module, with the terms that apply to one learner."""

    id: str
    class_id: str
    zone: str
    steps: int
    terms: Terms


@dataclass(frozen=True)
class Reader:
    is_staff: bool = False
    has_lab: bool = True
    only_assigned: bool = False
    """Whether one of their classes keeps modules closed until they are assigned."""


@dataclass(frozen=True)
class Access:
    may_read: bool
    closed: Text | None
    """Why they may not run, check or ask for hints, or None if they may."""
    solution_steps: int = 0
    """How many steps of the solution they may see."""
    made_for: tuple[AssignedTerms, ...] = ()
    """The assignments that a new attempt would be made for. If there are none, it is practice."""


def access_to(
    reader: Reader, assigned: Sequence[AssignedTerms], at: datetime, *, is_public: bool, steps: int
) -> Access:
    """Decide what a reader may do in one module, given its assignments in all their classes."""
    if reader.is_staff:
        return Access(True, None, steps)
    may_read = is_public or any(one.terms.has_opened(at) for one in assigned)
    is_open = tuple(one for one in assigned if one.terms.is_open(at))
    closed = None if is_open else _why_no_practice(reader, assigned, at, is_public=is_public)
    return Access(may_read, closed, min(steps, _solution_steps(assigned, at)), is_open)


def _why_no_practice(
    reader: Reader, assigned: Sequence[AssignedTerms], at: datetime, *, is_public: bool
) -> Text | None:
    if not reader.has_lab:
        return NO_CLASS
    if later := [(o, one.zone) for one in assigned if (o := one.terms.opens) and at < o]:
        return _("This module opens on {when}.", when=with_zone(*min(later)))
    if is_public and not reader.only_assigned:
        return None
    if ended := [(one.terms.closes, one.zone) for one in assigned if one.terms.closes]:
        return _("This module closed on {when}.", when=with_zone(*max(ended)))
    return _("Your instructor has not opened this module yet.")


def _solution_steps(assigned: Sequence[AssignedTerms], at: datetime) -> int:
    """Count the solution's steps to show. No class may reveal what another can still mark."""
    shown = dict.fromkeys((one.class_id for one in assigned), 0)
    for one in assigned:
        if one.terms.shows_solution and one.terms.has_opened(at):
            shown[one.class_id] = max(shown[one.class_id], one.steps)
    still_marking = (shown[one.class_id] for one in assigned if not one.terms.has_closed(at))
    return min(still_marking, default=max(shown.values(), default=0))
