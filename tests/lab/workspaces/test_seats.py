import pytest

from stoplab.workspaces.seats import AWAY_SECONDS, Seats
from stoplab_grader.errors import InputError


@pytest.fixture
def time():
    return [0]


@pytest.fixture
def seats(time):
    """All three are taken, and Ana has been idle longest."""
    seats = Seats(3, lambda: time[0])
    for person in ("ana", "ben", "cai"):
        assert seats.take(person) is None
        time[0] += 1
    return seats


def test_the_next_class_takes_the_seats_of_those_who_have_been_idle_longest(seats):
    seats.note_use("ana")
    assert [seats.take(person) for person in ("ben", "dan")] == [None, "cai"]
    assert ("cai" in seats, "dan" in seats) == (False, True)


def test_whoever_has_left_gives_way_before_anyone_whose_page_is_open(seats, time):
    time[0] += 10 * AWAY_SECONDS
    with seats.held("ana"), seats.held("ben"):
        assert seats.take("dan") == "cai"


def test_a_learner_at_work_keeps_their_seat_and_one_who_is_away_does_not(seats, time):
    with seats.held("ana"), seats.held("ben"), seats.held("cai"):
        with pytest.raises(InputError, match="LAB_MAX_WORKSPACES"):
            seats.take("dan")
        assert seats.take("ana") is None
        time[0] += AWAY_SECONDS + 1
        assert seats.take("dan") == "ben"
