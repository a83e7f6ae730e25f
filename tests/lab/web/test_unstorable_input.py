"""No route fails on what PostgreSQL cannot hold: a NUL, half a character or a huge number."""

import base64
import io
import json
import re
import uuid
from contextlib import closing
from itertools import product
from urllib.parse import quote

import pytest

from stoplab.store.database import open_database

from bench.machines import postgresql_server
from tests.school import JSON, PASSWORD, School

NUL, HALF, HUGE = "a\0b", "a\ud800b", "9" * 30
QUERY = "as assignment code from id kind lang learner names next out_of part path program runtime"
QUERY += " seed steps to"
FORM = "account class closes code comment confirm current data due from_page language learner lines"
FORM += " module name once opens other password penalty points role row-1 runtime text to to_step"
FORM += " undo until username who zone"
HEADERS = (
    "Accept Accept-Language Authorization Content-Length Content-Type Cookie Host Origin Range"
)
HEADERS += " Referer X-CSRFToken X-Forwarded-For"
SUBMISSION = {"entry": "a.py", "files": {"a.py": "YQ=="}}
BODIES = {
    "api.start": {"runtime": "python"},
    "api.submit": {"module": "echo", "submission": SUBMISSION},
    "api.note_run": {
        "trace": {"events": [{"stream": "stdout", "text": "a"}], "exit_code": 0},
        "seed": 1,
    },
    "files.save": {"path": "echo/a.py", "text": "a", "base": ""},
    "files.upload": {"name": "a.py", "content": "YQ=="},
    "files.rename": {"path": "echo/a.py", "to": "echo/b.py"},
    "files.delete": {"path": "echo/b.py"},
    "files.choose": {"name": "a.py"},
    "files.reset": {"name": "a.py"},
    "files.restore": {"attempt": 1, "only": ["a.py"]},
    "workspace.fill_in": {"text": "a"},
}
pytestmark = pytest.mark.usefixtures("quick_hashes")


@pytest.fixture(scope="module")
def server():
    with postgresql_server("127.0.0.1") as url, closing(open_database(url)) as database:
        yield database


@pytest.fixture
def world(tmp_path, server):
    school = School(tmp_path, server)
    school_class = school.new_class(name=uuid.uuid4().hex)
    school_class.join(username := uuid.uuid4().hex)
    values = {
        "class_id": school_class.id,
        "member_id": school_class.place(username),
        "person_id": school.id_of(username),
        "assignment_id": school_class.assign(),
        "attempt_id": school.attempt(username, 1),
        "module": "echo",
        "number": "1",
    }
    school.attempt("owner", 1)
    api = {"Authorization": school.workspace("owner").environ_base["HTTP_AUTHORIZATION"]}
    failed, page = [], JSON | {"X-CSRFToken": school.owner.token()}

    def send(rule, method, changed=(), headers=(), **options):
        given = values | dict(changed)
        path = re.sub(r"<uuid:\w+>", str(uuid.uuid4()), rule.rule)
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda name: given.get(name[1], "none"), path)
        sent = (api if path.startswith("/api/") else page) | dict(headers)
        with school.owner.client.open(path, method=method, headers=sent, **options) as response:
            if response.status_code == 500:
                failed.append((method, rule.rule, changed, headers, options))
            return response.status_code

    rules = [rule for rule in school.app.url_map.iter_rules() if not rule.websocket]
    # These do slow work, and read nothing from their request.
    idle = r"/sign-out|/probe/.*|/school/(backups?|status)|/account/data|/metrics|/health"
    routes = [
        (rule, method)
        for rule in rules
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
        if not re.fullmatch(idle, rule.rule)
    ]
    assert len(routes) > 80
    yield send, routes
    assert failed == []
    school.owner.get("/account")  # Otherwise the routes were tried by a visitor.


def spoiled(value):
    """Yield each copy of some JSON in which one text or number is one that cannot be stored."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: one} for one in spoiled(inner))
            yield from (value | {bad: inner} for bad in (NUL, HALF))
    elif isinstance(value, list):
        yield from ([one] for inner in value for one in spoiled(inner))
    else:
        yield from (f"{NUL}.py", f"{HALF}.py") if isinstance(value, str) else (2**31, int(HUGE))


def in_an_address(text):
    return quote(text, errors="surrogatepass")


@pytest.mark.postgresql
def test_in_a_path_or_a_query(world):
    send, routes = world
    for (rule, method), bad in product(routes, map(in_an_address, (NUL, HALF, HUGE))):
        for name in rule.arguments:
            send(rule, method, {name: bad})
        if method == "GET":
            for names in (QUERY.split()[1:], ("steps", "from"), ("seed", "to", "assignment")):
                query = {"id": "done", "path": "a"} | dict.fromkeys(names, bad)
                send(rule, method, query_string="&".join(map("=".join, query.items())))


@pytest.mark.postgresql
def test_in_a_form_or_in_json(world):
    send, routes = world
    for rule, method in routes:
        for body in spoiled(BODIES.get(rule.endpoint, {})):
            send(rule, method, data=json.dumps(body), content_type="application/json")
        for bad in map(in_an_address, (NUL, HALF, HUGE)) if method == "POST" else ():
            form = "&".join(f"{name}={bad}" for name in FORM.split())
            send(rule, method, data=form, content_type="application/x-www-form-urlencoded")


@pytest.mark.postgresql
def test_in_a_header_a_cookie_or_a_token(world):
    send, routes = world
    some = [one for one in routes if one[0].rule in ("/", "/join", "/api/modules", "/classes")]
    for (rule, method), name, bad in product(
        some, HEADERS.split(), (NUL, "\xed\xa0\x80", HUGE, "[")
    ):
        send(rule, method, headers={name: bad})
    for (rule, method), bad in product(some, (NUL, f"owner{NUL}.a", HUGE)):
        cookies = ("lang", "reading", "stoplab-browser", "stoplab-session")
        send(rule, method, headers={"Cookie": "; ".join(f"{name}={bad}" for name in cookies)})
        assert send(rule, method, headers={"Authorization": f"Bearer {bad}"}) in (200, 400, 401)


@pytest.mark.postgresql
def test_in_a_class_list(world):
    send, routes = world
    ((rule, method),) = [one for one in routes if one[0].endpoint == "roster.save"]
    for content in (b"Name,Username\nAna\0 Gil,a\0b", b"Name\nAna \xed\xa0\x80"):
        send(rule, method, data={"file": (io.BytesIO(content), f"{NUL}.csv")})


def test_the_refusal_says_what_is_wrong(school):
    school.owner.get("/classes/a%00b", 404)
    assert "NUL" in school.owner.get("/?code=a%00b", 400).text
    assert "NUL" in school.visitor().post("/sign-in", 400, username=NUL, password=PASSWORD).text


@pytest.mark.postgresql
def test_a_learners_file_and_output_may_hold_any_bytes(tmp_path, server):
    school, content = School(tmp_path, server), b"print('\0')  # \xed\xa0\x80"
    saving = {"path": "echo/a.py", "text": NUL, "base": ""}
    school.owner.call("PUT", "/modules/echo/files", json=saving)
    assert (school.settings.project / "echo/a.py").read_text() == NUL
    files, client = {"a.py": base64.urlsafe_b64encode(content).decode()}, school.workspace("owner")
    attempt = {"module": "echo", "submission": {"entry": "a.py", "files": files}}
    assert client.put(f"/api/attempts/{uuid.uuid4()}", json=attempt).status_code == 202
    number = client.get("/api/modules/echo/history").json["attempts"][-1]["number"]
    assert client.get(f"/api/modules/echo/history/{number}").json["files"] == files
    run = {"trace": {"events": [{"stream": "stderr", "text": NUL}], "exit_code": 1}}
    assert client.put("/api/modules/echo/run", json=run).status_code == 200
