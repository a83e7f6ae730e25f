"""What all forms share: nothing typed is lost, and no address near a form is a dead end."""

import io
import re
from html import unescape

import pytest

from tests.school import JSON, words_of


def links_of(html):
    return [unescape(one) for one in re.findall(r'<a [^>]*href="(/[^"]*)"', html)]


def test_every_link_on_a_refused_form_leads_to_a_page(school):
    school_class = school.new_class()
    school_class.join("ana"), school_class.assign(due="2099-01-01")
    page = f"{school_class.mark('ana')}?names=1"
    form = {"points": "many", "comment": "Aloud", "from_page": page}
    refused = school.owner.post(f"{school_class.mark('ana')}/override?names=1", 400, **form).text
    assert {f"{page}&lang=es", school_class.mark("ana")} <= set(links_of(refused))
    for address in set(links_of(refused)):
        school.owner.get(address)


def test_a_refusal_fills_in_only_the_form_that_was_sent(school):
    ana = school.new_class().join("ana")
    form = {"name": "Not a name", "current": "wrong", "password": "x"}
    assert "Not a name" not in ana.post("/account/password", 400, **form).text
    assert f'value="{"x" * 500}"' in ana.post("/account/name", 400, name="x" * 500).text


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("/join/", "/join"),
        ("/join/?code=abcd-efgh", "/join?code=abcd-efgh"),
        ("/JOIN", "/join"),
        ("/Join.", "/join"),
        ("/join%20", "/join"),
        ("/Sign-in/", "/sign-in"),
        ("/link/ABCD-EFGH/", "/link/ABCD-EFGH"),
        ("/modules/echo/", "/modules/echo"),
        ("/certificate/", "/certificate"),
        ("/classes/", "/classes"),
    ],
)
def test_an_address_typed_from_paper_leads_to_its_page(school, typed, meant):
    assert school.visitor().get(typed, 302).location == meant


@pytest.mark.parametrize(
    "typed", ["/nothing/", "/%2Fother.test/", "/%5Cother.test/", "/api/modules/"]
)
def test_an_address_that_means_no_page_leads_nowhere_else(school, typed):
    school.visitor().get(typed, 404)


def test_opening_any_forms_address_leads_to_a_page_above_it(school):
    routes = school.app.url_map
    rules = [rule for rule in routes.iter_rules() if not rule.rule.startswith("/api/")]
    paths = {re.sub("<.*?>", "1", rule.rule) for rule in rules if "POST" in rule.methods}
    paths = [path for path in paths if not routes.bind("").test(path, "GET")]
    assert len(paths) > 30
    for path in paths:
        above, _, query = school.owner.get(f"{path}?names=1", 302).location.partition("?")
        assert path.startswith(above)
        assert (query, routes.bind("").test(above, "GET")) == ("names=1", True)
    school.owner.get("/sign-out", 405, headers=JSON)


def test_pasted_lines_beside_a_file_are_neither_ignored_nor_lost(school):
    school_class = school.new_class()
    form = {"file": (io.BytesIO(b"Lince"), "list.csv"), "lines": "Nutria\nZorro"}
    refused = school.owner.post(f"{school_class.path}/roster/preview", 400, **form).text
    assert "both a file and pasted lines" in refused
    assert "choose it again" in refused
    assert "Nutria\nZorro</textarea>" in refused


@pytest.mark.parametrize("status", [401, 403, 413])
def test_an_error_leads_back_to_the_form(school, status):
    browser = school.visitor() if status == 401 else school.owner
    form = {"from_page": "/classes?x=1", "name": "4B" * (10**7 if status == 413 else 1)}
    form |= {"csrf_token": "old" if status == 403 else browser.token()}
    headers = {"Referer": "http://localhost/classes?x=1"}
    answer = browser.client.post("/classes", data=form, headers=headers)
    assert answer.status_code == status
    assert 'href="/classes?x=1">Back to the form' in answer.text


def test_a_page_that_refreshes_itself_takes_no_message_and_sets_no_language(school):
    school_class = school.new_class()
    assert "is ready" not in school.owner.get(f"{school_class.path}?as=owner").text
    assert "is ready" in words_of(school.owner.get(school_class.path).text)
    assert "Notas" in school.owner.get(f"{school_class.path}?as=owner&lang=es").text
    assert "Gradebook" in school.owner.get(school_class.path).text
    school.visitor().get(f"{school_class.path}?as=owner", 401)
