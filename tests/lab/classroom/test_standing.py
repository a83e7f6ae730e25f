"""An assignment's state, its terms in words and its place in the list, for any terms and times."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stoplab.api.schemas import AssignmentState as State
from stoplab.classroom.marks import AttemptSummary, MarkByHand, mark_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope, Step
from stoplab.classroom.standing import STATE_NAMES, Standing
from stoplab_ai.text import Text

NOW, DAY, MINUTE = datetime(2027, 3, 27, 12), timedelta(days=1), timedelta(minutes=1)
TITLE = Text("Echo", "Eco")
STEPS = (Step(id="ask", title=TITLE, points=1), Step(id="echo", title=TITLE, points=2))
SCOPE = Scope(module_title=TITLE, steps=STEPS, is_whole=True)
BY_HAND = MarkByHand(2, "Aloud", "Otto")


def attempt(sent, passed):
    """Make an attempt that passed that many steps, or with None one that is not marked yet."""
    if passed is None:
        return AttemptSummary("a", sent, "waiting", True, None, None, None, None, None)
    steps = [(one.id, one.points * (n < passed), one.points) for n, one in enumerate(STEPS)]
    return AttemptSummary("a", sent, "graded", True, None, "v", passed, None, steps)


def standing(terms, *attempts, by_hand=None, at=NOW):
    return Standing(mark_of(attempts, SCOPE, terms, by_hand), SCOPE, at)


def words(one):
    return Text.join(*one.terms_in_words("UTC", is_extended=False)).en


def days(penalty=0, **times):
    return Terms(penalty=penalty, **{name: NOW + n * DAY for name, n in times.items()})


@pytest.mark.parametrize(
    ("one", "state"),
    [
        (standing(Terms()), State.OPEN),
        (standing(days(opens=1, due=1)), State.UPCOMING),
        (standing(days(due=3)), State.OPEN),
        (standing(days(due=2)), State.DUE_SOON),
        (standing(days(closes=1)), State.DUE_SOON),
        (standing(days(due=0), at=NOW + timedelta(seconds=59)), State.DUE_SOON),
        (standing(days(due=0), at=NOW + MINUTE), State.OVERDUE),
        (standing(days(due=-2, closes=-1)), State.CLOSED),
        (standing(days(due=-1), attempt(NOW - 2 * DAY, 2), attempt(NOW, 2)), State.FINISHED),
        (standing(days(due=-1), attempt(NOW - 2 * DAY, 1), attempt(NOW, 2)), State.FINISHED_LATE),
        (standing(days(due=-1), by_hand=BY_HAND), State.SET_BY_HAND),
        (standing(days(due=-1), attempt(NOW - 2 * DAY, None)), State.MARKING),
        (standing(days(closes=-1), attempt(NOW - 2 * DAY, None)), State.MARKING),
        (standing(days(due=-1), attempt(NOW, None)), State.OVERDUE),
    ],
)
def test_the_state(one, state):
    assert one.state is state


def test_every_state_has_a_name_of_its_own_in_both_languages():
    names = [STATE_NAMES[state] for state in State]
    assert len({name.en for name in names}) == len({name.es for name in names}) == len(State)


def test_the_order_from_the_most_pressing_to_the_least():
    in_order = [
        standing(days(due=-9, closes=0.5)),
        standing(days(due=1)),
        standing(days(due=-3, penalty=10)),
        standing(days(due=-1, penalty=10)),
        standing(days(due=-30)),
        standing(days(closes=3)),
        standing(days(due=4, closes=5)),
        standing(Terms()),
        standing(days(due=-30, penalty=10)),
        standing(days(opens=1, due=9)),
        standing(days(opens=2, due=3)),
        standing(days(due=1), attempt(NOW, 2)),
        standing(days(closes=-1)),
        standing(Terms(), by_hand=BY_HAND),
    ]
    keys = [one.urgency for one in in_order]
    assert keys == sorted(set(keys))


@pytest.mark.parametrize(
    ("one", "said"),
    [
        (standing(Terms()), "No due time."),
        (
            standing(days(opens=1, due=2, closes=3, penalty=10)),
            "Opens Sun 28 Mar 2027, 12:00. Due Mon 29 Mar 2027, 12:00 (UTC). "
            "Later attempts lose 10% a day. Closes Tue 30 Mar 2027, 12:00.",
        ),
        (
            standing(days(due=1, closes=1, penalty=10)),
            "Due Sun 28 Mar 2027, 12:00 (UTC). Later attempts do not count.",
        ),
        (
            standing(days(opens=-3, due=-2, penalty=10)),
            "Opened Wed 24 Mar 2027, 12:00. Due Thu 25 Mar 2027, 12:00 (UTC). "
            "An attempt now loses 20%, which is 10% for each late day.",
        ),
        (
            standing(days(due=-1, penalty=70), attempt(NOW - 2 * DAY, 1)),
            "Due Fri 26 Mar 2027, 12:00 (UTC). "
            "An attempt now loses 70%, so it cannot raise your mark.",
        ),
        (standing(days(due=-1, penalty=10), attempt(NOW, 2)), "Due Fri 26 Mar 2027, 12:00 (UTC)."),
        (
            standing(days(due=-1, closes=-1)),
            "It closed on Fri 26 Mar 2027, 12:00 (UTC), so new attempts do not count.",
        ),
    ],
)
def test_the_terms_in_words(one, said):
    assert words(one) == said


# Whole days and single minutes, so that times often meet and fall on either side of a limit.
TIMES = st.builds(lambda d, m: NOW + d * DAY + m * MINUTE, st.integers(-5, 5), st.integers(-1, 1))


@st.composite
def learners(draw):
    """Draw terms that a teacher could set, and one learner's attempts and mark set by hand."""
    times = sorted(draw(st.tuples(TIMES, TIMES, TIMES)))
    opens, due, closes = (draw(st.sampled_from([time, None])) for time in times)
    penalty = draw(st.sampled_from([0, 10, 40, 100])) if due else 0
    terms = Terms(opens, due, closes, draw(st.sampled_from(["UTC", "Europe/Madrid"])), penalty)
    made = st.builds(attempt, TIMES, st.sampled_from([0, 1, 2, None]))
    attempts = [one for one in draw(st.lists(made, max_size=2)) if one.sent <= NOW]
    by_hand = draw(st.sampled_from([None, None, None, BY_HAND]))
    return standing(terms.extended(draw(st.none() | TIMES)), *attempts, by_hand=by_hand)


def gain(one, when):
    """Ask the mark rule what a perfect attempt at that time would add."""
    mark = one.mark
    then = mark_of([*mark.attempts, attempt(when, 2)], SCOPE, mark.terms, mark.by_hand)
    return round((then.points or 0) - (mark.points or 0), 2)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(learners())
def test_what_is_said_agrees_with_what_an_attempt_would_earn(one):
    said, terms, points = words(one), one.mark.terms, one.mark.points or 0
    is_worth_trying = one.state.is_to_do and "cannot raise" not in said
    if one.state is not State.MARKING:
        assert is_worth_trying == (gain(one, NOW) > 0)
    if one.state in (State.OPEN, State.DUE_SOON):
        assert points + gain(one, NOW) == 3
    if "for each late day" in said:
        lost = round(100 - (points + gain(one, NOW)) / 3 * 100)
        assert f"now loses {lost}%" in said
    if "Later attempts lose" in said:
        assert terms.counts(terms.due + MINUTE, None, is_made_for_it=True)
    assert ("Opens" in said, "It closed" in said) == (
        not terms.has_opened(NOW),
        terms.has_closed(NOW),
    )
    if one.state.is_ahead:
        assert ("Due" in said, "Open" in said) == (bool(terms.due), bool(terms.opens))
    assert ("(UTC)" in said) == ("2027" in said)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(learners(), min_size=2, max_size=6))
def test_work_that_can_earn_points_comes_first_and_earlier_deadlines_lead(everyone):
    in_order = sorted(everyone, key=lambda one: one.urgency)
    to_do = [(one.state.is_to_do, one.state.is_to_do and gain(one, NOW) > 0) for one in in_order]
    assert to_do == sorted(to_do, reverse=True)
    on_time = [one.mark.terms for one in in_order if one.state in (State.OPEN, State.DUE_SOON)]
    deadlines = [terms.due or terms.closes or datetime.max for terms in on_time]
    assert deadlines == sorted(deadlines)
