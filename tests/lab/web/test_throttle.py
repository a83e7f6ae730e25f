"""Guessing is limited, and locks nobody out, although every browser here has the same address."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import count, islice

import pytest

from stoplab.accounts import passwords
from stoplab.web import throttle
from stoplab.web.routes import auth
from stoplab.web.throttle import Allowance, Limit, Throttle
from stoplab_grader.errors import InputError

from tests.labs import eventually
from tests.school import PASSWORD

LIMITED, WRONG = "too many tries", "do not go together"
HOUR = 3600


class Clock:
    """The throttle's time, which passes only when a test says so."""

    def __init__(self, limiter):
        self.now, self._limiter = 0, limiter
        limiter._clock = lambda: self.now

    def advance(self, seconds):
        with self._limiter._lock:
            self.now += seconds
            for bucket in self._limiter._buckets.values():
                bucket.changed.notify_all()

    def let_all_through(self):
        self._limiter._clock = count(self.now, HOUR).__next__
        self.advance(0)

    def until_waiting(self, browser):
        def is_waiting():
            with self._limiter._lock:
                tries = [one for b in self._limiter._buckets.values() for one in b.waiting]
            return browser in [one.browser for one in tries]

        eventually(is_waiting, 30)


@pytest.fixture
def clock(school):
    return Clock(school.app.extensions["lab"].throttle)


@pytest.fixture
def threads(clock):
    with ThreadPoolExecutor(40) as pool:
        yield pool
        clock.let_all_through()


@pytest.fixture
def school_class(school, clock):
    school_class = school.new_class()
    school_class.join("ana")
    return school_class


@pytest.fixture
def checked(monkeypatch):
    """The passwords that were compared with a hash."""
    tried, real = [], auth.is_password
    monkeypatch.setattr(
        auth, "is_password", lambda one, hashed: tried.append(one) or real(one, hashed)
    )
    return tried


def with_limit(monkeypatch, name, **changes):
    monkeypatch.setattr(throttle, name, getattr(throttle, name)._replace(**changes))


def try_password(browser, password, username="ana"):
    response = browser.post("/sign-in", None, username=username, password=password)
    return "in" if response.status_code == 303 else LIMITED if LIMITED in response.text else WRONG


def opened(browser):
    """Open a form, and return the browser with its name in the throttle."""
    browser.token()
    return browser, int(browser.client.get_cookie("stoplab-browser").value.partition(".")[0])


def flood(school, threads, send, tries, waiting):
    """Send many tries at once, each from a new browser. Return once all but `waiting` are over."""
    sent = [threads.submit(send, school.visitor(), number) for number in range(tries)]
    return [one.result() for one in islice(as_completed(sent, 60), tries - waiting)]


def test_a_classmate_who_guesses_holds_up_only_that_browser_and_only_briefly(
    school, school_class, clock, checked, caplog
):
    shared = school.visitor()
    outcomes = [try_password(shared, f"guess {n}", "Ana " if n % 2 else "ana") for n in range(25)]
    assert outcomes == [WRONG] * 10 + [LIMITED] * 15
    assert (try_password(shared, PASSWORD), len(checked)) == (LIMITED, 10)
    assert try_password(school.visitor(), PASSWORD) == "in"
    clock.advance(30)
    assert try_password(shared, PASSWORD) == "in"
    assert caplog.messages == [
        f"Wrong passwords from one browser (person {school.id_of('ana')}) are being limited."
    ]


def test_a_script_that_drops_its_cookies_is_limited_and_the_victim_gets_the_next_turn(
    school, school_class, clock, threads, checked
):
    used_before = school.visitor().sign_in("ana")
    used_before.post("/sign-out")
    never_used, name = opened(school.visitor())
    checked.clear()
    outcomes = flood(school, threads, lambda b, n: try_password(b, f"guess {n}"), 30, waiting=2)
    assert (outcomes.count(WRONG), outcomes.count(LIMITED), len(checked)) == (20, 8, 20)
    assert try_password(used_before, PASSWORD) == "in"
    victim = threads.submit(try_password, never_used, PASSWORD)
    clock.until_waiting(name)
    assert len(checked) == 21
    clock.advance(15)
    assert (victim.result(30), checked[21]) == ("in", PASSWORD)


def test_a_victim_who_comes_in_the_middle_of_it_gets_in_at_the_second_try(
    school, school_class, clock, threads, checked, monkeypatch
):
    with_limit(monkeypatch, "PER_USERNAME", burst=1)
    flood(school, threads, lambda b, n: try_password(b, f"guess {n}"), 4, waiting=2)
    victim, name = opened(school.visitor())
    assert try_password(victim, PASSWORD) == LIMITED
    for turns in (2, 3):
        clock.advance(15)
        eventually(lambda turns=turns: len(checked) == turns)
    flood(school, threads, lambda b, n: try_password(b, f"later {n}"), 6, waiting=2)
    second = threads.submit(try_password, victim, PASSWORD)
    clock.until_waiting(name)
    clock.advance(15)
    assert second.result(30) == "in"


def test_spraying_many_usernames_is_limited_and_none_of_them_is_logged(
    school, school_class, clock, threads, checked, monkeypatch, caplog
):
    with_limit(monkeypatch, "ALL_USERNAMES", burst=5, waiting=2)
    used_before, (never_used, name) = school_class.join("ben"), opened(school.visitor())
    flood(school, threads, lambda b, n: try_password(b, "password", f"secret{n}"), 12, waiting=2)
    assert len(checked) == 5
    assert try_password(used_before, PASSWORD, "ben") == "in"
    victim = threads.submit(try_password, never_used, PASSWORD)
    clock.until_waiting(name)
    clock.advance(2)
    assert victim.result(30) == "in"
    assert caplog.messages == ["Wrong passwords in the whole lab are being limited."]


def test_a_right_password_never_counts_on_any_page(school, school_class, monkeypatch):
    for name in ("PER_BROWSER", "PER_USERNAME", "ALL_USERNAMES"):
        with_limit(monkeypatch, name, burst=1, waiting=0)
    other = school.new_class(name="4C")
    other.add("Ana")
    (link,) = other.browser.links(f"{other.path}/links")
    for _ in range(3):
        browser = school.visitor().sign_in("ana")
        form = {"current": PASSWORD, "username": "ana", "password": "short"}
        assert "from 8 to" in browser.post("/account/password", 400, **form).text
    school.visitor().post(f"{link}/add", account="ana", password=PASSWORD)
    school.visitor().sign_in("ana")


def test_a_wrong_one_counts_on_every_page_and_a_right_one_forgives_none(school, school_class):
    other = school.new_class(name="4C")
    other.add("Ana")
    (link,) = other.browser.links(f"{other.path}/links")
    browser, form = school.visitor().sign_in("ana"), {"username": "ana", "password": PASSWORD}
    for _ in range(5):
        browser.sign_in("ana").post("/account/password", 400, current="a guess", **form)
        browser.post(f"{link}/add", 400, account="ana", password="a guess")
    assert LIMITED in browser.post("/account/password", 400, current=PASSWORD, **form).text


def test_a_cookie_cannot_be_made_older_or_known_and_a_reset_ends_what_it_knew(
    school, school_class, monkeypatch
):
    with_limit(monkeypatch, "PER_USERNAME", burst=1, waiting=0)
    known, forger = school.visitor().sign_in("ana"), school_class.join("ben")
    known.post("/sign-out")
    _seen, signature, mark = known.client.get_cookie("stoplab-browser").value.split(".")
    own = forger.client.get_cookie("stoplab-browser").value
    assert try_password(school.visitor(), "a guess") == WRONG
    for forged in (f"1.{signature}.{mark}", f"{own}.{mark}", "", "x", "9" * 3000):
        forger.client.set_cookie("stoplab-browser", forged)
        assert try_password(forger, PASSWORD) == LIMITED
    school_class.admit("ana", "ana")
    assert try_password(school.visitor(), "a guess") == WRONG
    assert try_password(known, PASSWORD) == LIMITED


@pytest.mark.parametrize("limit", ["WRONG_CODES", "NEW_ACCOUNTS"])
def test_a_script_at_the_join_page_is_limited_and_a_newcomer_gets_the_next_turn(
    school, school_class, clock, threads, monkeypatch, limit
):
    def join(browser, name, code):
        return browser.post("/join", None, code=code, username=name, password=PASSWORD)

    with_limit(monkeypatch, limit, burst=3, waiting=2)
    code, (newcomer, name) = school_class.code, opened(school.visitor())
    used = "wrong" if limit == "WRONG_CODES" else code
    answers = flood(school, threads, lambda b, n: join(b, f"fake{n}", used), 8, waiting=2)
    assert [LIMITED in answer.text for answer in answers].count(True) == 3
    joining = threads.submit(join, newcomer, "ben", code)
    clock.until_waiting(name)
    clock.advance(1)
    assert joining.result(30).status_code == 303


def test_an_old_browser_goes_to_the_back_once_it_has_guessed():
    clock, order = Clock(limiter := Throttle()), []
    allowance, old, new = Allowance(Limit("Tries", 1, 10, waiting=2)), 1, 2
    limiter.count(old, allowance)
    with ThreadPoolExecutor() as pool:
        for browser in (old, new):
            pool.submit(limiter.guess, browser, lambda b=browser: order.append(b), allowance)
            clock.until_waiting(browser)
        clock.advance(10)
        eventually(lambda: order)
        clock.advance(10)
    assert order == [new, old]


def test_a_day_of_guessing_gets_the_stated_number_of_tries_and_leaves_nothing_behind():
    clock, tries = Clock(limiter := Throttle()), []
    allowance = Allowance(throttle.PER_USERNAME._replace(waiting=0))
    for browser in range(24 * HOUR // 5):
        with suppress(InputError):
            limiter.guess(browser, lambda: tries.append(1), allowance)
        clock.advance(5)
    assert len(tries) == 20 + 5760 - 1
    clock.advance(HOUR)
    assert limiter.guess(0, lambda: "right") == "right"
    assert limiter._buckets == {}


def test_hashing_takes_only_some_of_the_servers_threads(school, school_class, monkeypatch):
    monkeypatch.setattr(passwords, "_PLACES", places := threading.Semaphore(0))
    with_limit(monkeypatch, "PER_BROWSER", burst=1)
    browser = school.visitor()
    assert "Very many" in browser.post("/sign-in", 400, username="ana", password=PASSWORD).text
    places.release()
    browser.sign_in("ana").sign_in("ana")
