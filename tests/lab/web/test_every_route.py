"""Walks every route as each role. A new route fails here until it says whom it lets in."""

import re
import uuid
from collections import defaultdict
from itertools import product

import pytest

from stoplab.store.base import Base

from tests.school import JSON, KEY, PASSWORD

LEARNERS = ("learner", "learner of another class")
OUTSIDERS = ("another instructor", "former substitute", "former teacher")
STAFF = ("assistant", "substitute", "co-teacher", "teacher", "owner")
ROLES = ("visitor", "leaver", *LEARNERS, *OUTSIDERS, *STAFF)
SIGNED_IN, INSTRUCTORS = set(ROLES[1:]), {*OUTSIDERS, *STAFF}
CLASS, MEMBER = "/classes/<class_id>", "/classes/<class_id>/learners/<member_id>"
LETS_IN = [
    (r"GET (/|/health|/certificate.*|/static/.*|/modules/<module>|/pages/<name>)", set(ROLES)),
    (r"\w+ (/sign-in|/sign-out|/join|/link/<token>(/add)?)", set(ROLES)),
    (r"\w+ /account(/name|/password|/data|/marks)?", SIGNED_IN),
    (r"GET /terminal", SIGNED_IN - {"leaver"}),
    (
        r"\w+ /modules/<module>/(start|progress|hints|solution|cells/.*|attempts/.*)",
        SIGNED_IN - {"leaver"},
    ),
    (r"\w+ /modules/<module>/(files.*|program|reset|history)", SIGNED_IN - {"leaver"}),
    (r"\w+ /classes|GET /modules/<module>/guide", INSTRUCTORS),
    (rf"GET {CLASS}(/history|/settings|/learners|/export|/marks|/assignments(/<\w+>)?)?", STAFF),
    (rf"GET {MEMBER}(/(marks|attempts)/<\w+>)?|POST {MEMBER}/.*/(comment|try)", STAFF),
    (rf"POST {CLASS}/(settings|staff|hand-over|delete)|POST {MEMBER}/delete", STAFF[2:]),
    (r"POST /modules/<module>/publish", STAFF[2:]),
    (rf"POST {CLASS}/(assignments.*|roster.*|links)|GET {CLASS}/links/<key>", STAFF[1:]),
    (rf"POST {MEMBER}/(details|leave|return|move|merge|unlink|reset)", STAFF[1:]),
    (rf"POST {MEMBER}/marks/<\w+>/(override|extension)|GET {MEMBER}/data", STAFF[1:]),
    (r"\w+ /account/comments.*", SIGNED_IN),
    (r"\w+ /modules/<module>/(hand|presence).*", SIGNED_IN - {"leaver"}),
    (rf"\w+ {CLASS}/live.*|\w+ {MEMBER}/attempts/.*", STAFF),
    (rf"GET {CLASS}/(code|reports).*|GET {MEMBER}/report", STAFF),
    (rf"POST {CLASS}/(archive|unarchive|copy)", STAFF[2:]),
    (rf"GET {CLASS}/roster/surnames", STAFF[1:]),
    (rf"GET {MEMBER}/totals|POST {MEMBER}/comments/remove", STAFF),
    (r"\w+ /uploads.*", INSTRUCTORS),
    (r"\w+ (/school.*|/probe/.*|/metrics)", {"owner"}),
    (r"\w+ /api/.*", set()),
]
MADE_UP = "/link/|/pages/|/certificate|/school/backups/|(/school)?/uploads/|.*/events$"
SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://localhost"}
PRIVATE = ("Ana Secreta", "Five minutes.", "{reply}", "anas-code")


@pytest.fixture
def world(school):
    school_class = school.new_class(instructor := school.instructor("ines"))
    other = school.new_class(stranger := school.instructor("otto"))
    learner, leaver = school_class.join("ben"), school_class.join("ian")
    (
        school_class.join("ana", name="Ana Secreta"),
        instructor.post(f"{school_class.learner('ian')}/leave"),
    )
    browsers = (
        *(school.visitor(), leaver, learner, other.join("eva"), stranger),
        school_class.hire("old", "substitute", until="2020-01-01"),
        school_class.hire("gone", "teacher"),
        school_class.hire("tom", "assistant"),
        school_class.hire("sol", "substitute", until="2099-01-01"),
        *(school_class.hire("marta", "teacher"), instructor, school.owner),
    )
    instructor.post(f"{school_class.path}/staff", who="gone")
    values = {
        "class_id": school_class.path.rpartition("/")[2],
        "member_id": school_class.learner("ana").rpartition("/")[2],
        "assignment_id": school_class.assign(),
        "attempt_id": school.attempt("ana", 1),
        "person_id": school.id_of("ana"),
        "key": "none",
        "comment_id": "none",
        "number": "1",
        **{
            "module": "echo",
            "cell": "none",
            "token": "none",
            "fingerprint": "a",
            "name": "icon.svg",
        },
    }
    return dict(zip(ROLES, browsers, strict=True)), values, other


def requests_of(app, values):
    """Yield a request for each route and method. Withdrawing and signing out come last."""
    for rule in sorted(
        app.url_map.iter_rules(), key=lambda r: ("sign-out" in r.rule, "withdraw" in r.rule)
    ):
        path = re.sub(r"<uuid:\w+>", str(uuid.uuid4()), rule.rule)
        path = re.sub(r"<(?:path:|int:)?(\w+)>", lambda name: values[name[1]], path)
        for method in rule.methods - {"OPTIONS", "HEAD"}:
            route = f"{method} {rule.rule}"
            yield rule, method, path, next(w for p, w in LETS_IN if re.fullmatch(p, route))


def everything_stored(school):
    with school.database.read() as session:
        return {t.name: session.execute(t.select()).all() for t in Base.metadata.sorted_tables}


def slow_except(quick, values):
    slow = pytest.mark.slow
    return [value if value in quick else pytest.param(value, marks=slow) for value in values]


@pytest.mark.parametrize("role", slow_except(("learner", "assistant"), ROLES))
def test_each_route_lets_in_exactly_those_whom_it_is_for(school, world, role):
    browsers, values, _other = world
    browser, walked = browsers[role], 0
    headers = JSON | {"X-CSRFToken": browser.token()}
    for rule, method, path, allowed in requests_of(school.app, values):
        if rule.websocket and role in allowed:
            continue  # The tests in a real browser open it.
        before = everything_stored(school)
        sent = headers | SOCKET if rule.websocket else headers
        with browser.client.open(f"{path}?names=1", method=method, headers=sent) as response:
            status, body = response.status_code, response.data.decode(errors="replace")
        walked += 1
        if role in allowed:
            is_made_up = re.match(MADE_UP, rule.rule)
            assert status not in (401, 403, 500, 0 if is_made_up else 404), (method, path, body)
        else:
            assert status in (401, 403, 404), (method, path)
            assert everything_stored(school) == before, (method, path)
        if role not in STAFF and not (role in INSTRUCTORS and "/modules/" in path):
            assert not [text for text in PRIVATE if text in body], (method, path)
    assert walked > 80


@pytest.mark.slow
@pytest.mark.parametrize("module", ["exam", "echo"], ids=["private", "built-in"])
@pytest.mark.parametrize("terms", [None, {"opens": "2099-01-01", "shows_solution": "on"}])
def test_no_route_lets_a_learner_work_on_a_closed_module_or_read_a_private_one(
    school, module, terms
):
    school.edit(
        ("lesson.en.md", "Ask it.", "The test."), ("module.toml", "Echo", "Final"), name="exam"
    )
    school_class = school.new_class()
    school_class.browser.post(
        f"{school_class.path}/settings", name="4B", zone="UTC", only_assigned="on", has_code="on"
    )
    ana, workspace = school_class.join("ana"), school.workspace("ana")
    if terms:
        school_class.assign(module, **terms)
    headers = {"X-CSRFToken": ana.token()}
    bodies = [
        {"json": {"runtime": "python"}},
        {"data": {"runtime": "python"}},
        {"json": {"text": "x"}},
        {"json": {"trace": {"events": [], "exit_code": 0}, "seed": 1, "case": "done"}},
        {"json": {"module": module, "submission": {"entry": "a.py", "files": {"a.py": "YQ=="}}}},
    ]
    before, values = everything_stored(school), defaultdict(lambda: "none", module=module)
    hidden = ["urlopen", "One.", "Five minutes.", "scenario", "The test.", "Final"]
    hidden += ["exam"] * (module != "exam")
    for rule, method, path, _allowed in requests_of(school.app, values):
        if rule.websocket or rule.rule == "/sign-out":
            continue
        clients = [workspace] if path.startswith("/api/") else [ana.client, school.visitor().client]
        for client, body in product(clients, bodies if method != "GET" else [{}]):
            query = f"{path}?id=done&path=a&part=all"
            with client.open(query, method=method, headers=headers, **body) as response:
                text = response.data.decode(errors="replace")
            assert response.status_code != 500, (method, path)
            assert not [one for one in hidden if re.search(rf"\b{one}(?!\w)", text)], (method, path)
    assert everything_stored(school) == before


def test_an_instructor_cannot_reach_another_classs_rows_through_their_own(school, world):
    browsers, values, other = world
    browser, own = browsers["another instructor"], other.path.rpartition("/")[2]
    headers, before = JSON | {"X-CSRFToken": browser.token()}, everything_stored(school)
    form = {"points": "3", "until": "", "text": "x", "confirm": "x"}
    requests = requests_of(school.app, values | {"class_id": own})
    about_rows = [one for one in requests if {"member_id", "assignment_id"} & one[0].arguments]
    assert len(about_rows) > 20
    for _rule, method, path, _allowed in about_rows:
        response = browser.client.open(path, method=method, headers=headers, data=form)
        assert response.status_code == 404, (method, path)
    browser.get(f"{other.learner('eva')}/attempts/{values['attempt_id']}", 404)
    browser.post(f"{other.learner('eva')}/marks/{values['assignment_id']}/override", 404, **form)
    browser.post(f"{other.learner('eva')}/merge", 404, other=values["member_id"])
    browser.get(f"{other.path}/marks?assignment={values['assignment_id']}", 404)
    assert everything_stored(school) == before


def test_nothing_is_changed_without_the_pages_token_or_from_another_site(school, world):
    token, before = school.owner.token(), everything_stored(school)
    for _rule, method, path, allowed in requests_of(school.app, world[1]):
        if method != "GET" and allowed:
            foreign = {"X-CSRFToken": token, "Origin": "http://localhost:9"}
            for headers in [foreign] if path == "/sign-out" else [{}, foreign]:
                response = school.owner.client.open(path, method=method, headers=headers)
                assert response.status_code == 403, (method, path)
    assert everything_stored(school) == before


def test_a_workspaces_token_opens_only_the_api_and_the_owners_key_does_not_open_that(school, world):
    client = school.workspace("owner")
    for rule, method, path, allowed in requests_of(school.app, world[1]):
        if rule.rule.startswith("/api/"):
            for token in (KEY, "owner.guess", f"{school.id_of('ana')}.", ""):
                headers = {"Authorization": f"Bearer {token}"}
                assert client.open(path, method=method, headers=headers).status_code == 401
        elif "visitor" not in allowed and not rule.websocket:
            assert client.open(path, method=method, headers=JSON).status_code == 401, path


@pytest.mark.parametrize("origin", [None, "null", "http://localhost:9", "https://school.test"])
def test_another_site_does_not_reach_the_terminal(school, origin):
    headers = {name: value for name, value in (SOCKET | {"Origin": origin}).items() if value}
    school.owner.get("/terminal", 403, headers=headers)


def test_a_name_that_is_not_the_labs_is_refused_with_the_fix(school):
    assert "lab up --url" in school.visitor().get("/", 400, headers={"Host": "other.test"}).text


@pytest.mark.parametrize("wanted", ["//other.test", "/\\other.test", "https://other.test", "/\t/x"])
def test_signing_in_leads_to_no_other_site(school, wanted):
    school.new_class().join("ana")
    browser = school.visitor()
    form = {"username": "ana", "password": PASSWORD, "csrf_token": browser.token()}
    assert browser.client.post("/sign-in", query_string={"next": wanted}, data=form).location == "/"
