from contextlib import closing

import pytest
from playwright.sync_api import expect

from stoplab.store.database import open_database

from tests.school import School
from tests.serving import served
from tests.tabs import button

pytestmark = pytest.mark.chromium


def test_keys_lead_between_attempts_except_while_a_comment_is_typed_beside_its_line(
    tmp_path, new_page
):
    with closing(open_database(tmp_path / "lab.sqlite")) as database:
        school, page = School(tmp_path, database), new_page()
        group = school.new_class()
        group.assign(), group.join("ana")
        first, _second = (school.attempt("ana", score) for score in (1, 3))
        with served(school.app) as port:
            page.goto(f"http://localhost:{port}{school.owners_link()}")
            expect(button(page, "Sign out")).to_be_visible()
            page.goto(f"http://localhost:{port}{group.learner('ana')}/attempts/{first}?names=1")
            with page.expect_navigation():
                page.keyboard.press("ArrowRight")
            page.locator(".line-number").click()
            page.keyboard.type("Wy?")
            for key in ("ArrowLeft", "ArrowLeft", "h"):
                page.keyboard.press(key)
            page.locator(".listing #new-comment button.primary").click()
            expect(page.locator(".line.commented + .thread")).to_contain_text("Why?")
            expect(page.get_by_text("Attempt 2 of 2")).to_be_visible()
            expect(page.locator("#new-comment textarea")).to_be_empty()
