"""The lesson beside the editor: its questions, its code and its runs."""

import re

import pytest
from playwright.sync_api import expect

from stoplab_ai.text import Language

from tests.tabs import (
    button,
    check,
    editor_text,
    show_tab,
    solution,
    write,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]


def test_a_lesson_keeps_its_answers_and_its_place_and_folds_what_follows_a_prediction(
    learner, module
):
    page = learner()
    step, choices = page.locator("#part-ask"), page.locator("[data-cell=first-reply]")
    expect(step.locator("[data-run]:visible")).to_have_count(0)
    choices.get_by_role("radio").first.check()
    reason = next(iter(module.lessons[Language.EN].cells["first-reply"].reasons.values()))
    expect(choices).to_contain_text(reason.replace("`", ""))
    expect(step.locator("[data-run]").first).to_be_visible()

    typed = page.locator("[data-cell=milk-price] input")
    with page.expect_response(re.compile("/cells/milk-price")):
        typed.press_sequentially("11")
    page.reload()
    expect(typed).to_have_value("11")
    expect(typed).to_be_in_viewport()

    page.locator(".cm-content").focus()
    for key in ("Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(step).to_be_focused()


def test_a_lessons_code_is_never_put_in_twice_or_in_a_wrong_place(learner, module):
    page = learner()
    put, toast = page.locator("#part-ask [data-put]"), page.locator("#toast")
    page.locator("[data-cell=first-reply] input").first.check()
    put.click()
    expect(toast).to_contain_text("It is in your file")
    write(page, own := editor_text(page).replace("reply = ask(", "reply  = ask("))
    put.click()
    expect(toast).to_contain_text("has changed in your file")
    assert editor_text(page) == own
    check(page, "1 of 20")
    show_tab(page, "Lesson")
    put.click()
    expect(toast).to_contain_text("already passed this step")
    assert editor_text(page) == own


def test_a_run_fits_its_lesson_and_its_gauges_tell_the_truth(learner, course):
    module, page = course.module("agent-loop"), learner("agent-loop")
    write(page, solution(module, 1))
    page.locator("#run-program").click()
    expect(page.locator("#screen")).to_contain_text("Result: done")
    expect(page.locator("#screen")).not_to_contain_text("rule")
    show_tab(page, "Last run")
    expect(page.locator("#run")).to_contain_text("tokens")

    endless = "for _ in range(250):\n    ask([{'role': 'user', 'content': 'Hello'}])\n"
    write(page, solution(module, 0) + endless)
    page.locator("#run-program").click()
    expect(page.locator("#run .gauges")).to_contain_text("250 of 5")
    expect(page.locator("#run .timeline")).to_contain_text("left out")


def test_every_choice_can_be_read_signed_out_and_on_paper(host, new_page, learner, module):
    choices = module.lessons[Language.EN].cells["rice-decision"].choices
    for page in (new_page(), learner()):
        page.goto(f"{host.address}/modules/{module.id}")
        button(page, "Reading").click()
        page.get_by_role("radio", name="Largest").check()
        button(page, "Done").click()
        if button(page, "Sign out").count():
            page.emulate_media(media="print")
        shown = page.locator("[data-cell=rice-decision] :is(label, .on-paper span):visible")
        expect(shown).to_have_text([choice.replace("`", "") for choice in choices])
        expect(page.locator("#part-ask .commands").last).to_be_visible()
        page.emulate_media(media="print")
        expect(page.locator("body")).to_have_css("font-size", "19.25px")
