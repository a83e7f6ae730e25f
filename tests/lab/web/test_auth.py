from contextlib import closing
from datetime import timedelta

import pytest

from stoplab.accounts import sign_ins
from stoplab.accounts.tokens import hash_of
from stoplab.store.base import now
from stoplab.store.database import open_database
from stoplab.store.tables import OWNER, SignIn
from stoplab.web.access import SIGN_IN

from tests.releases import database_of_release
from tests.school import PASSWORD, School


def sign_in(school, username, password=PASSWORD, status=303, **form):
    browser = school.visitor()
    return browser, browser.post("/sign-in", status, username=username, password=password, **form)


def test_the_owners_link_survives_being_opened_and_works_once(school):
    link, browser = school.owners_link(), school.visitor()
    browser.get(link)
    browser.post(link)
    assert "Signed in as Owner Sign out" in browser.text("/")
    assert "lab link" in school.visitor().post(link, 404).text


def test_the_owners_sign_in_ends_their_other_links(school):
    printed = school.owners_link()
    school.visitor().post(school.owners_link())
    school.visitor().get(printed, 404)
    school.owner.post("/account/password", username="boss", password=PASSWORD)
    printed = school.owners_link()
    sign_in(school, "boss")
    school.visitor().get(printed, 404)


def test_the_lab_remembers_for_good_that_the_owner_has_signed_in(database):
    with database.begin() as session:
        sign_ins.new_link(session, OWNER)
        sign_ins.sign_out(session, "of a visitor")
        assert not sign_ins.owner_has_signed_in(session)
        sign_ins.sign_out(session, sign_ins.sign_in(session, OWNER, timedelta(days=-1)))
        assert sign_ins.owner_has_signed_in(session)


def test_so_it_does_for_an_owner_who_signed_in_under_an_older_release(database, tmp_path):
    with database.begin() as session:
        session.add(SignIn(token_hash=hash_of("old"), person_id=OWNER, expires_at=now()))
        sign_ins.sign_out(session, "old")
        assert sign_ins.owner_has_signed_in(session)
    old = open_database(database_of_release(tmp_path / "old.sqlite"))
    with closing(old), old.read() as session:
        assert sign_ins.owner_has_signed_in(session)


def test_the_log_names_people_by_their_ids_and_holds_no_secret(school, caplog):
    school_class = school.new_class()
    school_class.add("Ana")
    (link,) = school_class.browser.links(f"{school_class.path}/links")
    caplog.set_level("INFO", "stoplab.web.routes")
    school.visitor().post(link, username="ana", password=PASSWORD)
    browser = sign_in(school, "ana")[0]
    browser.post("/account/password", current=PASSWORD, username="ana", password="a new password")
    assert [line.replace(school.id_of("ana"), "ID") for line in caplog.messages] == [
        "Person ID signed in with a link, which is now used.",
        "Person ID signed in with their password.",
        "Person ID changed their password.",
    ]


def test_a_personal_link_can_be_typed_from_paper_and_outlives_a_refused_password(school):
    school_class = school.new_class()
    school_class.add("Name,Username\nAna Pérez,APerez")
    (link,) = school_class.browser.links(f"{school_class.path}/links")
    typed, browser = "/link/" + link[6:].upper().replace("-", ""), school.visitor()
    assert 'value="APerez"' in browser.get(typed).text
    assert "from 8 to" in browser.post(typed, 400, username="APerez", password="short").text
    browser.post(typed, username="APerez", password=PASSWORD)
    assert "Ana Pérez" in sign_in(school, " aperez ")[0].text("/")
    browser.get(link, 404)


def test_a_session_ends_with_the_browser_unless_they_ask_to_stay(school):
    school.new_class().join("ana")
    cookie = sign_in(school, "ana")[0].client.get_cookie("stoplab-session")
    assert (cookie.expires, cookie.http_only, cookie.secure) == (None, True, False)
    assert sign_in(school, "ana", stay="on")[0].client.get_cookie("stoplab-session").expires


def test_a_copy_of_the_cookie_is_worth_nothing_after_signing_out(school):
    browser, copy = school.new_class().join("ana"), school.visitor()
    copy.client.set_cookie("stoplab-session", browser.client.get_cookie("stoplab-session").value)
    copy.get("/account")
    browser.post("/sign-out")
    copy.get("/account", 302)


def test_no_password_link_or_session_is_stored_as_it_is(school, tmp_path):
    school_class = school.new_class()
    with school_class.join("ana").client.session_transaction() as cookie:
        token = cookie[SIGN_IN]
    school_class.add("Ben")
    (link,) = school_class.browser.links(f"{school_class.path}/links")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("lab.sqlite*"))
    assert b"scrypt:" in stored
    secrets = (PASSWORD, token, link[6:], link[6:].replace("-", ""))
    assert not [secret for secret in secrets if secret.encode() in stored]


def test_a_reset_ends_the_old_password_and_its_sessions(school):
    school_class = school.new_class()
    old = school_class.join("ana")
    (link,) = school_class.browser.links(f"{school_class.learner('ana')}/reset")
    old.get("/account", 302)
    sign_in(school, "ana", status=400)
    school.visitor().post(link, username="ana", password="another password")
    sign_in(school, "ana", "another password")


def test_changing_a_password_needs_the_old_one_and_signs_other_browsers_out(school):
    here, there = school.new_class().join("ana"), sign_in(school, "ana")[0]
    new = {"username": "ana", "password": "another password"}
    here.post("/account/password", 400, current="a guess", **new)
    here.post("/account/password", current=PASSWORD, **new)
    here.get("/account"), there.get("/account", 302)


def test_free_sign_up_is_off_until_the_owner_turns_it_on(school):
    school.visitor().post("/join", 400, username="ana", password=PASSWORD)
    school.owner.post("/school/sign-up", allowed="on")
    school.visitor().post("/join", username="ana", password=PASSWORD)
    school.owner.post("/school/sign-up")
    school.visitor().post("/join", 400, username="ben", password=PASSWORD)
    assert "ana" in school.owner.text("/school")


def test_a_refused_form_keeps_what_was_typed_but_the_password(school):
    school_class = school.new_class()
    school_class.join("ana")
    form = {"code": school_class.code, "username": "ANA", "name": '"><b>', "password": PASSWORD}
    page = school.visitor().post("/join", 400, **form).text
    assert ("is taken" in page, school_class.code in page, PASSWORD in page) == (True, True, False)
    assert 'value="&#34;&gt;&lt;b&gt;"' in page


def test_a_code_that_is_turned_off_lets_nobody_in_and_comes_back_as_another(school):
    school_class = school.new_class()
    old = school_class.code
    school_class.browser.post(f"{school_class.path}/settings", name="4B", zone="UTC")
    for code in (old, ""):
        school.visitor().post("/join", 400, code=code, username="ana", password=PASSWORD)
    school_class.browser.post(f"{school_class.path}/settings", name="4B", zone="UTC", has_code="on")
    assert school_class.code not in (old, None)


def test_an_instructor_cannot_become_a_learner_whom_another_could_reset(school):
    school_class = school.new_class()
    school.instructor("ines").post("/join", 400, code=school_class.code)
    assert school_class.facts("learners") == []


@pytest.mark.parametrize(
    ("url", "is_secure"),
    [("https://lab.school.test", True), ("http://lab.school.test:8000", False)],
)
@pytest.mark.usefixtures("quick_hashes")
def test_a_schools_address_sets_the_host_the_links_and_the_cookie(
    tmp_path, database, url, is_secure
):
    school = School(tmp_path, database, LAB_PUBLIC_URL=url)
    page = school.visitor().get("/sign-in", headers={"Host": url.partition("//")[2]})
    assert ["Secure" in cookie for cookie in page.headers.getlist("Set-Cookie")] == [is_secure] * 2
    assert (
        f"{url}/link/"
        in school.owner.get(school.owner.post("/school/instructors", name="Inés").location).text
    )


def test_an_open_tab_goes_on_working_when_the_same_person_signs_in_again(school):
    school_class = school.new_class()
    browser = school_class.join("ana")
    school_class.join("ben")
    form = {"csrf_token": browser.token(), "name": "Ana"}
    for username, status in (("ana", 303), ("ben", 403)):
        browser.post("/sign-in", username=username, password=PASSWORD)
        assert browser.client.post("/account/name", data=form).status_code == status
