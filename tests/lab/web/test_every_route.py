"""Walks every route as each role. A new route fails here until it says whom it lets in."""

import re
import uuid

import pytest

from stoplab.store.base import Table

from tests.school import JSON, KEY, PASSWORD

ROLES = (
    "visitor",
    "learner",
    "learner of another class",
    "another instructor",
    "instructor",
    "owner",
)
SIGNED_IN, TEACHING = set(ROLES[1:]), set(ROLES[3:])
LETS_IN = [
    (r"/|/health|/static/.*|/modules/<module>|/pages/<name>", set(ROLES)),
    (r"/sign-in|/sign-out|/join|/link/<token>", set(ROLES)),
    (r"/account(/name|/password|/data)?|/terminal", SIGNED_IN),
    (r"/modules/<module>/(start|files|progress|hints|solution|cells/.*|attempts/.*)", SIGNED_IN),
    (r"/classes|/modules/<module>/guide", TEACHING),
    (r"/classes/<class_id>.*", {"instructor", "owner"}),
    (r"/school.*", {"owner"}),
    (r"/api/.*", set()),
]
SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://localhost"}
PRIVATE = ("Ana Secreta", "Five minutes.", "{reply}", "anas-code")


@pytest.fixture
def world(school):
    group = school.group(instructor := school.instructor("ines"))
    other = school.group(stranger := school.instructor("otto"))
    learner = group.join("ben")
    group.join("ana", name="Ana Secreta")
    browsers = (school.visitor(), learner, other.join("eva"), stranger, instructor, school.owner)
    values = {
        "class_id": group.path.rpartition("/")[2],
        "member_id": group.learner("ana").rpartition("/")[2],
        "assignment_id": group.assign(),
        "attempt_id": school.attempt("ana", 1),
        "person_id": school.id_of("ana"),
        **{"module": "echo", "cell": "none", "token": "none", "edition": "any", "name": "icon.svg"},
    }
    return dict(zip(ROLES, browsers, strict=True)), values, other


def requests_of(app, values):
    """Those that sign out or delete come last."""
    for rule in sorted(
        app.url_map.iter_rules(), key=lambda r: ("sign-out" in r.rule, "withdraw" in r.rule)
    ):
        path = re.sub(r"<uuid:\w+>", str(uuid.uuid4()), rule.rule)
        path = re.sub(r"<(?:path:)?(\w+)>", lambda name: values[name[1]], path)
        allowed = next(who for pattern, who in LETS_IN if re.fullmatch(pattern, rule.rule))
        for method in rule.methods - {"OPTIONS", "HEAD"}:
            yield rule, method, path, allowed


def everything_stored(school):
    with school.database.read() as session:
        return {t.name: session.execute(t.select()).all() for t in Table.metadata.sorted_tables}


@pytest.mark.parametrize("role", ROLES)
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
            is_made_up = rule.rule.startswith(("/link/", "/pages/"))
            assert status not in (401, 403, 500, 0 if is_made_up else 404), (method, path)
        else:
            assert status in (401, 403, 404), (method, path)
            assert everything_stored(school) == before, (method, path)
        if role not in TEACHING:
            assert not [text for text in PRIVATE if text in body], (method, path)
    assert walked > 60


def test_an_instructor_cannot_reach_another_classs_rows_through_their_own(school, world):
    browsers, values, other = world
    browser, own = browsers["another instructor"], other.path.rpartition("/")[2]
    headers, before = JSON | {"X-CSRFToken": browser.token()}, everything_stored(school)
    form = {"assignment": values["assignment_id"], "points": "3", "until": "", "confirm": "x"}
    for rule, method, path, _allowed in requests_of(school.app, values | {"class_id": own}):
        if {"member_id", "assignment_id"} & rule.arguments:
            response = browser.client.open(path, method=method, headers=headers, data=form)
            assert response.status_code == 404, (method, path)
    browser.get(f"{other.learner('eva')}/attempts/{values['attempt_id']}", 404)
    browser.post(f"{other.learner('eva')}/override", 404, **form)
    browser.get(f"{other.path}/marks?assignment={values['assignment_id']}", 404)
    assert everything_stored(school) == before


def test_nothing_is_changed_without_the_pages_token_or_from_another_site(school, world):
    token, before = school.owner.token(), everything_stored(school)
    for _rule, method, path, allowed in requests_of(school.app, world[1]):
        if method != "GET" and allowed:
            for headers in ({}, {"X-CSRFToken": token, "Origin": "http://localhost:9"}):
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
    school.group().join("ana")
    browser = school.visitor()
    form = {"username": "ana", "password": PASSWORD, "csrf_token": browser.token()}
    assert browser.client.post("/sign-in", query_string={"next": wanted}, data=form).location == "/"
