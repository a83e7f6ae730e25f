"""A page belongs to the person it was opened for, and what it has done is not done again."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.school import JSON, PASSWORD, fields_of

SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://localhost"}


@pytest.fixture
def school_class(school):
    school_class = school.new_class()
    school_class.add("Zorro\nLince")
    return school_class


def test_once_someone_else_is_signed_in_a_page_reads_nothing_and_can_still_sign_out(
    school, school_class
):
    school_class.join("ben")
    browser = school_class.join("ana")
    page = browser.get("/").text
    ana = re.search('data-person="(.+?)"', page)[1]
    browser.call("GET", f"/modules/echo/progress?as={ana}")
    browser.sign_in("ben")
    for path in ("/modules/echo/progress", "/modules/echo/files", "/account/data", "/"):
        browser.call("GET", f"{path}?path=a&as={ana}", 409)
    browser.get(f"/terminal?as={ana}", 409, headers=SOCKET)
    assert browser.client.post("/sign-out", data=fields_of(page, "/sign-out")).status_code == 303
    browser.get("/account", 302)


@pytest.mark.slow
@pytest.mark.parametrize("action", ["/reset", "/links", "/instructors", "/people/reset"])
def test_a_sheet_of_links_outlives_a_reload_and_its_form_acts_once(school, school_class, action):
    source = {
        "/reset": f"{school_class.learner('Zorro')}?names=1",
        "/links": f"{school_class.path}/learners",
        "/instructors": "/school",
        "/people/reset": f"/school/people/{school.id_of('Zorro')}",
    }[action]
    page, ending = school.owner.get(source).text, action.removeprefix("/people")
    path = re.search(rf'action="([^"]*{ending}[^"]*)"', page)[1]
    form = fields_of(page, ending) | {"name": "Otto", "replace": "yes"}
    sheet = school.owner.post(path, **form).location

    def links(query=""):
        return re.findall(r"/link/[\w-]{19}", school.owner.get(sheet + query).text)

    first, *others = made = links()
    assert links() == links("?lang=es") == made
    school.visitor().post(first, username="new", password=PASSWORD)
    assert school.owner.post(path, **form).location == sheet
    assert links("?lang=en") == others
    school.visitor().sign_in("new")
    assert school.owner.text("/school").count("Otto") == (action == "/instructors")


def test_a_sheet_shows_its_links_only_to_whoever_made_it(school_class):
    colleague = school_class.hire("otto", "teacher")
    sheet = school_class.browser.post(f"{school_class.path}/links").location
    assert "/link/" in school_class.browser.get(sheet).text
    assert "/link/" not in colleague.get(sheet).text


def test_a_form_that_is_sent_twice_at_once_acts_once(school):
    form = fields_of(school.owner.get("/school").text, "/instructors") | {"name": "Otto"}
    cookie = school.owner.client.get_cookie("stoplab-session").value

    def send(_number):
        client = school.app.test_client()
        client.set_cookie("stoplab-session", cookie)
        return client.post("/school/instructors", data=form).location

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(send, range(4)))) == 1
    assert school.owner.text("/school").count("Otto") == 1


def test_a_form_that_is_corrected_and_sent_again_is_acted_on(school):
    form = fields_of(school.owner.get("/account").text, "/account/name")
    for name in ("Marta", "Marta Gil"):
        school.owner.post("/account/name", name=name, **form)
    assert "Signed in as Marta Gil" in school.owner.text("/")


def test_a_refused_form_can_be_sent_again_and_its_page_leads_nowhere_wrong(school, school_class):
    path = f"{school_class.path}/assignments"
    form = fields_of(school.owner.get(path).text, "/assignments") | {"module": "echo"}
    refused = school.owner.post(path, 400, due="soon", **form).text
    assert f'href="{path}?lang=es"' in refused
    school.owner.post(path, **form)
    assert len(school_class.facts("assignments")) == 1


def test_the_owners_new_password_ends_every_link_that_was_printed(school):
    printed = [school.owners_link() for _ in range(2)]
    school.owner.post("/account/password", username="head", password=PASSWORD)
    for link in printed:
        school.visitor().post(link, 404)


def test_a_reset_ends_a_copy_of_the_workspaces_token(school, school_class):
    school_class.join("ana")
    copy = school.workspace("ana")
    school_class.browser.links(f"{school_class.learner('ana')}/reset")
    assert copy.get("/api/modules", headers=JSON).status_code == 401
    assert school.workspace("ana").get("/api/modules").status_code == 200
