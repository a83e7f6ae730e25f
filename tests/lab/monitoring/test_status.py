"""The status page, the owner's warnings, `/health` and `/metrics`."""

import logging
import re
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from stoplab.hosting.ports import free_ports
from stoplab.monitoring.health import Health, answers, storage_trouble
from stoplab.store.base import now
from stoplab.store.tables import Attempt, Person, Result
from stoplab.tls.authority import own_certificates
from stoplab.tls.certificate import SERVED_FILE, Issuer, Served
from stoplab_ai.text import Text

from tests.school import School

GIB = 2**30
DOWN = Text("Docker is <b>down</b>.", "Docker está caído.")


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    usage = SimpleNamespace(total=500 * GIB, free=100 * GIB)
    monkeypatch.setattr(shutil, "disk_usage", lambda _folder: usage)
    monkeypatch.setattr("stoplab.monitoring.health._FRESH_SECONDS", -1)
    return usage


def with_health(school, **parts):
    school.app.extensions["lab"] = replace(school.app.extensions["lab"], health=Health(**parts))
    return school.app.extensions["lab"].health


def told(school):
    return school.owner.call("GET", "/school/status")


def metrics(response):
    families = text_string_to_metric_families(response.text)
    return {(s.name, *s.labels.values()): s.value for one in families for s in one.samples}


def serve(school, issuer, days, authority=""):
    school.settings.tls_folder.mkdir(exist_ok=True)
    expires = datetime.now(UTC) + timedelta(days=days)
    served = Served(issuer=issuer, expires=expires, authority=authority)
    (school.settings.tls_folder / SERVED_FILE).write_text(served.model_dump_json())
    return served


def test_the_queue_and_its_waits_are_those_of_the_stored_attempts(school):
    school.new_class().join("ana", name="Ana Secreta")
    school.attempt("ana", None), school.attempt("ana", at=now() - timedelta(minutes=10))
    waits = {school.attempt("ana", 1): seconds for seconds in (1, 2, 30)}
    waits[school.attempt("ana", 1, at=now() - timedelta(days=2))] = 999
    with school.database.begin() as session:
        for attempt, seconds in waits.items():
            ready = session.get(Attempt, attempt).created_at + timedelta(seconds=seconds)
            session.execute(update(Result).filter_by(attempt_id=attempt).values(created_at=ready))
    page = school.owner.text("/school/status")
    assert "Attempts waiting: 1. The oldest has waited 10 min." in page
    assert "to be tried again: 1." in page
    assert "24 hours: 3. Half had their report within 2.0 s, and 95% within 30 s." in page
    assert "2,0 s" in school.owner.text("/school/status?lang=es")
    found = metrics(response := school.owner.get("/metrics"))
    assert (found["stoplab_attempts_stored",], found["stoplab_attempts_waiting",]) == (6, 1)
    assert found["stoplab_report_wait_seconds", "95"] == 30
    assert found["stoplab_disk_free_bytes", "database"] == 100 * GIB
    assert school.id_of("ana") not in response.text


def test_the_token_for_metrics_opens_them_and_nothing_else(school):
    token = re.search(r"<code>([\w-]{39})</code>", school.owner.get("/school/status").text)[1]
    visitor, headers = school.visitor(), {"Authorization": f"Bearer {token}"}
    assert metrics(visitor.get("/metrics", headers=headers))["stoplab_marking_up",] == 1
    visitor.get("/school/status", 302, headers=headers)
    for wrong in ("", "Bearer ", f"Bearer {token[:-1]}", "Bearer ñ"):
        visitor.get("/metrics", 401, headers={"Authorization": wrong})


def test_health_fails_when_no_grader_can_mark_and_only_the_owner_learns_why(school):
    graders = {"http://name:word@a:5000": DOWN, "http://b:5000": None}
    with_health(school, graders=lambda: dict(graders))
    assert school.visitor().get("/health").json == {"status": "ok"}
    assert told(school)["warnings"] == [f"http://…@a:5000: {DOWN.en}"]
    graders["http://b:5000"] = DOWN
    failing = school.visitor().get("/health", 503).json
    assert failing == {"status": "failing", "reason": "No grader can run programs."}
    assert "Docker is &lt;b&gt;down" in school.owner.get("/school/status").text
    assert metrics(school.owner.get("/metrics"))["stoplab_marking_up",] == 0


def test_health_fails_with_a_stalled_queue_a_full_disk_or_no_database(school, disk):
    with_health(school, queue=lambda: DOWN)
    school.visitor().get("/health", 503)
    with_health(school, storage=lambda: storage_trouble(school.database, school.settings.data))
    school.visitor().get("/health")
    disk.free = 4096
    assert "disk is full" in school.visitor().get("/health", 503).text
    with school.database.engine.begin() as connection:
        connection.exec_driver_sql("ALTER TABLE people RENAME TO gone")
    assert "database" in school.visitor().get("/health", 503).text


def test_a_trouble_that_lasts_is_logged_once_and_shown_until_it_ends(school, caplog):
    caplog.set_level(logging.INFO, "stoplab.monitoring")
    health, earlier, shown = with_health(school), None, []
    for trouble in (DOWN, None, DOWN, DOWN, DOWN, None):
        earlier = health.note(earlier, trouble)
        shown.append("cannot be marked" in school.owner.text("/"))
    assert shown == [False, False, False, True, True, False]
    assert caplog.messages == [f"Marking does not work. {DOWN.en}", "Marking works again"]


@pytest.mark.parametrize(
    ("total", "free", "warns"),
    [
        (1, 0.9, False),
        (10, 1.5, True),
        (10, 3, False),
        (100, 9, True),
        (2000, 19, True),
        (2000, 50, False),
    ],
)
def test_the_owner_alone_is_warned_that_the_disk_is_filling(school, disk, total, free, warns):
    teacher = school.instructor("ines")
    disk.total, disk.free = total * GIB, int(free * GIB)
    for path in ("/", "/classes", "/school", "/school/status"):
        assert school.owner.text(path).count("A disk is filling") == warns
    assert "filling" not in teacher.text("/") + school.owner.text("/modules/echo")


def test_the_owner_is_warned_of_an_old_backup_until_there_is_a_good_one(school):
    with school.database.begin() as session:
        session.execute(update(Person).values(created_at=now() - timedelta(days=3)))
    assert told(school)["warnings"] == [], "An empty lab has nothing to lose."
    school.new_class()
    assert "no backup from the last two days" in school.owner.text("/classes")
    school.settings.backups.write_text("A file stands where the folder should be.")
    school.owner.script("/school/backups", 503)
    assert "No backup was made" in school.owner.text("/classes")
    school.settings.backups.unlink()
    name = school.owner.script("/school/backups")["name"]
    assert (told(school)["warnings"], told(school)["figures"]["backup"]["file"]) == ([], name)
    made = metrics(school.owner.get("/metrics"))["stoplab_backup_timestamp_seconds",]
    assert datetime.fromtimestamp(made, UTC).strftime("%Y-%m-%d-%H%M%S") in name


@pytest.mark.parametrize(
    ("issuer", "days", "said"),
    [
        ("school", 20, "Renew its file"),
        ("school", 30, ""),
        ("public", 20, ""),
        ("public", 5, "why"),
    ],
)
def test_the_owner_is_warned_before_a_certificate_ends(school, issuer, days, said):
    serve(school, Issuer(issuer), days)
    assert [said in one for one in told(school)["warnings"]] == [True] * bool(said)


def test_only_the_labs_own_authority_is_offered_for_installing(tmp_path, database):
    school = School(tmp_path, database, LAB_PUBLIC_URL="https://localhost")
    school.visitor().get("/certificate", 404)
    serve(school, Issuer.PUBLIC, 60)
    school.visitor().get("/certificate.crt", 404)
    assert "/certificate" not in school.visitor().get("/sign-in").text
    root, _server = own_certificates(tmp_path, "localhost", datetime.now(UTC))
    served = serve(school, Issuer.LAB, 300, root.chain_pem)
    assert school.visitor().get("/certificate.crt").text == root.chain_pem
    assert served.fingerprint in school.visitor().text("/certificate")
    assert "/certificate" in school.visitor().get("/sign-in").text


def test_the_owner_is_told_when_the_mock_or_the_way_in_has_stopped(tmp_path, database):
    school = School(tmp_path, database, LAB_PUBLIC_URL="https://localhost", LAB_PROXY="lab")
    with_health(school, ai_answers=lambda: answers(f"http://127.0.0.1:{free_ports(1)[0]}"))
    assert [warning.split()[0] for warning in told(school)["warnings"]] == ["ai", "https"]
    serve(school, Issuer.LAB, 300)
    assert told(school)["warnings"] == ["ai is not running. Run `lab up`."]
