import logging
import re

import pytest

from stoplab.logs import LineFormatter, RecentErrors
from stoplab.web.routes import auth

from tests.school import PASSWORD


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "stoplab")
    return lambda: [LineFormatter().format(record).split(" ", 1)[1] for record in caplog.records]


def record(message, at=0, level=logging.WARNING):
    fields = {"msg": message, "levelno": level, "levelname": logging.getLevelName(level)}
    return logging.makeLogRecord(fields | {"created": at})


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("a\n2027-01-01T00:00:00Z error b\r\x1b[2J", "a 2027-01-01T00:00:00Z error b \ufffd[2J"),
        ("GET /link/abcd-efgh-jkmn-pqrs failed", "GET /link/… failed"),
        ("postgresql://lab:p@ss@db/lab", "postgresql://…@db/lab"),
        ("Authorization: Bearer abc.def", "Authorization: Bearer …"),
        ("x" * 9999, "x" * 600),
    ],
    ids=range(5),
)
def test_a_record_is_one_line_with_its_time_and_no_secret(message, line):
    assert LineFormatter().format(record(message)) == f"1970-01-01T00:00:00Z warning {line}"


def test_a_fault_is_logged_by_its_route_and_place_and_quotes_nothing(school, lines, monkeypatch):
    def fail(_session, token):
        raise ValueError(f"print('anas-code') {token}")

    monkeypatch.setattr(auth.sign_ins, "find_by_link", fail)
    school.visitor().get("/link/the-secret", 500)
    assert lines()[-1].startswith("error GET /link/<token> failed (ValueError at ")
    assert "auth.py:" in lines()[-1]
    assert not [line for line in lines() if "secret" in line or "anas-code" in line]


def test_a_days_work_is_logged_by_ids_with_no_name_and_no_secret(school, lines):
    school_class = school.new_class()
    ana = school_class.join("anita", name="Ana Secreta")
    school_class.assign()
    ana.get("/"), school.visitor().sign_in("anita")
    (link,) = school.owner.links(f"{school_class.learner('anita')}/reset")
    school.owner.get(f"{school_class.learner('anita')}/data")
    log = "\n".join(lines())
    learner = school_class.learner("Ana Secreta")
    for sent in (
        f"POST {school_class.path}/assignments",
        f"POST {learner}/reset",
        f"GET {learner}/data",
    ):
        assert f"info Person owner sent {sent}" in lines()
    assert school.id_of("Ana Secreta") in log
    assert not [s for s in ("anita", "Secreta", PASSWORD, link[6:], school_class.code) if s in log]


def test_the_owner_can_look_up_whom_a_line_is_about(school, lines):
    school.new_class().join("anita", name="Ana Secreta")
    school.visitor().sign_in("anita")
    (person,) = re.findall(r"Person (\S+) signed in with their password", "\n".join(lines()))
    assert "Ana Secreta" in school.owner.text(f"/school/people/{person}")


def test_recent_errors_outlast_a_restart_and_a_repeated_one_pushes_out_no_other(tmp_path):
    errors = RecentErrors(tmp_path / "errors.log")
    errors.handle(record("The first"))
    for second in range(400):
        errors.handle(record("Again", second))
    later = RecentErrors(tmp_path / "errors.log")
    assert [line.split(" ", 2)[2] for line in later.lines] == ["The first", "Again", "Again"]
    for number in range(200):
        later.handle(record(f"Fault {number}"))
    assert len((tmp_path / "errors.log").read_text().splitlines()) == 100


def test_recent_errors_are_kept_when_their_file_cannot_be_written(tmp_path):
    (errors := RecentErrors(tmp_path / "no folder/errors.log")).handle(record("The disk is full"))
    assert errors.lines[0].endswith("The disk is full")
