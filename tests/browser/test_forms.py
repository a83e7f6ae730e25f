"""What any page does with typed text and with its live parts. The lab runs in this process."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from stoplab.store.database import open_database
from stoplab.store.tables import SignIn

from tests.school import PASSWORD, School
from tests.serving import served
from tests.tabs import button, link, sign_in

pytestmark = pytest.mark.chromium


@pytest.fixture
def lesson(tmp_path, new_page):
    school = School(tmp_path, open_database(tmp_path / "lab.sqlite"))
    school_class = school.new_class(school.instructor("ines"))
    school_class.add("Ana"), school_class.assign(due="2099-01-01")
    with served(school.app) as port:
        page = sign_in(new_page(base_url=(address := f"http://localhost:{port}")), address, "ines")
        yield school, school_class, page
        page.close()
    school.database.engine.dispose()


def end_sign_ins(school):
    with school.database.begin() as session:
        session.execute(delete(SignIn))


def sign_in_again(page):
    page.get_by_label("Username").fill("ines")
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()


def test_typed_text_stays_until_its_own_form_is_accepted(lesson):
    school, school_class, page = lesson
    page.goto(f"{school_class.mark('Ana')}?names=1")
    points, unsent = page.locator("[name=points]"), page.locator(".unsent")
    points.fill("many")
    page.locator("[name=until]").fill("2099-02-01T10:00")
    button(page, "Save the extension").click()
    expect(page.locator(".note.good")).to_contain_text("extended")
    expect(page.locator("form:has(.unsent) [name=points]")).to_have_value("many")
    expect(unsent).to_have_count(1)

    page.locator("[name=comment]").fill("Aloud")
    button(page, "Save the mark").click()
    expect(page.locator("[role=alert]:visible")).to_contain_text("Mark")
    link(page, "Español").click()
    expect(unsent).to_contain_text("no se ha enviado")
    expect(points).to_have_value("many")
    link(page, "English").click()
    expect(unsent).to_contain_text("has not been sent")
    link(page, "Hide names").click()
    expect(points).to_have_value("many")
    expect(page.locator("[name=comment]")).to_have_value("")
    link(page, "Show names").click()
    expect(page.locator("[name=comment]")).to_have_value("Aloud")

    points.fill("2")
    end_sign_ins(school)
    button(page, "Save the mark").click()
    link(page, "Back to the form").click()
    sign_in_again(page)
    expect(points).to_have_value("2")
    button(page, "Save the mark").click()
    expect(page.locator(".note.good")).to_contain_text("set by hand")
    assert page.evaluate("Object.keys(sessionStorage).filter(key => /^form/.test(key))") == []

    points.fill("1")
    page.reload()
    button(page, "Discard it").click()
    expect(points).to_have_value("2")
    points.fill("1")
    button(page, "Sign out").click()
    expect(page.get_by_text("You have signed out.")).to_be_visible()
    assert "points" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_a_page_that_has_stopped_updating_says_why(lesson):
    school, school_class, page = lesson
    page.goto(school_class.path)
    notice, box = page.locator("#out-of-date"), page.locator("#live")

    def expect_notice(words):
        page.evaluate("dispatchEvent(new Event('online'))")
        expect(notice).to_be_visible(visible=bool(words))
        expect(notice).to_contain_text(words, use_inner_text=True)

    box.uncheck()
    expect_notice("You have paused it.")
    page.route("**/classes/*", lambda route: route.abort())
    box.check()
    expect_notice("The lab does not answer.")
    school.attempt("Ana", 3)
    page.unroute("**/classes/*")
    expect_notice("")
    expect(page.locator(".gradebook .points").first).to_have_text("3")
    end_sign_ins(school)
    expect_notice("You have been signed out.")
    expect(box).to_be_checked(indeterminate=True)
    notice.get_by_role("link", name="Sign in").click()
    sign_in_again(page)
    expect(box).to_be_checked()
    expect(notice).to_be_hidden()
