"""Where a learner stands in an assignment, how pressing that is, and how it is put to them.

Everything here is a pure function of its arguments.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from stoplab.api.schemas import AssignmentState, AttemptStatus
from stoplab.classroom.marks import Mark, rounded
from stoplab.classroom.scope import Scope
from stoplab.classroom.times import MINUTE, in_words, with_zone
from stoplab.messages import _
from stoplab_ai.text import Text

SOON = timedelta(days=2)
"""This long before a deadline, work is due soon. It takes in the whole of tomorrow."""

STATE_NAMES = {
    AssignmentState.UPCOMING: _("Not open yet"),
    AssignmentState.OPEN: _("To do"),
    AssignmentState.DUE_SOON: _("Due soon"),
    AssignmentState.OVERDUE: _("Overdue"),
    AssignmentState.MARKING: _("Being marked"),
    AssignmentState.FINISHED: _("Finished"),
    AssignmentState.FINISHED_LATE: _("Finished late"),
    AssignmentState.SET_BY_HAND: _("Marked"),
    AssignmentState.CLOSED: _("Closed"),
}


@dataclass(frozen=True)
class Standing:
    """One learner's mark in one assignment, seen at the time `at`."""

    mark: Mark
    scope: Scope
    at: datetime

    @cached_property
    def state(self) -> AssignmentState:
        mark, terms = self.mark, self.mark.terms
        on_time = tuple(one for one in mark.attempts if not terms.days_late(one.sent))
        if mark.has_finished(self.scope):
            is_late = not replace(mark, attempts=on_time).has_finished(self.scope)
            return AssignmentState.FINISHED_LATE if is_late else AssignmentState.FINISHED
        if mark.by_hand:
            return AssignmentState.SET_BY_HAND
        if not terms.has_opened(self.at):
            return AssignmentState.UPCOMING
        if not (terms.days_late(self.at) or terms.has_closed(self.at)):
            return AssignmentState.DUE_SOON if self._ends_soon else AssignmentState.OPEN
        # Work that came on time may be finished, for all we know until we have marked it.
        if any(one.status != AttemptStatus.GRADED for one in on_time):
            return AssignmentState.MARKING
        return AssignmentState.CLOSED if terms.has_closed(self.at) else AssignmentState.OVERDUE

    @property
    def urgency(self) -> tuple[int, ...]:
        """Return a key that sorts a learner's assignments with the most pressing first.

        1. Work that is due soon, or is overdue and closes soon, by that deadline.
        2. Other overdue work, the oldest first. Work that loses points each day leads.
        3. Other open work, by its deadline if it has one.
        4. Overdue work whose penalty has grown so far that no attempt can raise the mark.
        5. Work that has not opened, by its opening time.
        6. Everything else, with the latest deadline first.
        """
        terms, state = self.mark.terms, self.state
        deadline = _minutes(self._next_deadline)
        if state is AssignmentState.UPCOMING:
            return 5, _minutes(terms.opens), deadline
        if not state.is_to_do:
            return 6, -_minutes(terms.due or terms.closes or datetime.min)
        if not self._can_gain:
            return 4, _minutes(terms.due)
        if self._ends_soon:
            return 1, deadline
        if state is AssignmentState.OVERDUE:
            return 2, int(not terms.penalty), _minutes(terms.due)
        return 3, deadline

    def terms_in_words(self, zone: str, *, is_extended: bool) -> list[Text]:
        """Return the terms that still matter. Only the time that matters most names the zone."""
        terms, has_closed = self.mark.terms, self.mark.terms.has_closed(self.at)
        is_ahead = self.state.is_ahead
        chief = terms.closes if has_closed else terms.due or terms.closes or terms.opens

        def say(text: Text, time: datetime) -> Text:
            return text.format(when=(with_zone if time == chief else in_words)(time, zone))

        sentences = []
        if terms.opens and not terms.has_opened(self.at):
            sentences.append(say(_("Opens {when}."), terms.opens))
        elif terms.opens and is_ahead:
            sentences.append(say(_("Opened {when}."), terms.opens))
        if terms.due and not (has_closed and terms.due == terms.closes):
            sentences.append(say(_("Due {when}."), terms.due))
        elif is_ahead and not terms.closes:
            sentences.append(_("No due time."))
        if is_extended:
            sentences.append(_("You have an extension."))
        if is_ahead and terms.penalty and terms.due != terms.closes:
            sentences.append(self._penalty_in_words())
        if terms.closes and has_closed:
            closed = _("It closed on {when}, so new attempts do not count.")
            sentences.append(say(closed, terms.closes))
        elif terms.closes and terms.closes == terms.due:
            sentences.append(_("Later attempts do not count."))
        elif terms.closes:
            sentences.append(say(_("Closes {when}."), terms.closes))
        return sentences

    def _penalty_in_words(self) -> Text:
        terms = self.mark.terms
        if self.state is not AssignmentState.OVERDUE:
            return _("Later attempts lose {penalty}% a day.", penalty=terms.penalty)
        lost = terms.per_cent_lost(self.at)
        if not self._can_gain:
            return _("An attempt now loses {lost}%, so it cannot raise your mark.", lost=lost)
        text = _("An attempt now loses {lost}%, which is {penalty}% for each late day.")
        return text.format(lost=lost, penalty=terms.penalty)

    @property
    def _next_deadline(self) -> datetime | None:
        terms = self.mark.terms
        return terms.due if terms.due and not terms.days_late(self.at) else terms.closes

    @property
    def _ends_soon(self) -> bool:
        return self._next_deadline is not None and self._next_deadline - self.at <= SOON

    @property
    def _can_gain(self) -> bool:
        """Whether an attempt that passed everything now would raise the mark."""
        kept = 100 - self.mark.terms.per_cent_lost(self.at)
        return rounded(self.scope.points * kept / 100) > rounded(self.mark.points or 0)


def _minutes(time: datetime | None) -> int:
    """Turn a time into a number to sort by. No time at all sorts last."""
    return ((time or datetime.max) - datetime.min) // MINUTE
