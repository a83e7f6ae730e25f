"""The lesson `check-the-fix` with our own coding agent, from the first prompt to full marks."""

import pytest
from playwright.sync_api import expect

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.tabs import (
    check,
    command,
    editor_text,
    expect_saved,
    show_tab,
    type_command,
    write,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]
AGENT = "lab code --agent builtin"
FIX = f'{AGENT} "Fix the failing test" --yes'
UNDO = "cp original/*.py shop"


def answer(page, prompt, reply):
    expect(page.locator("#screen")).to_contain_text(prompt)
    page.keyboard.insert_text(reply)
    page.keyboard.press("Enter")


def solve(page, module, steps, *names):
    for name in names:
        page.locator("#file").select_option(f"check-the-fix/{name}")
        expect(page.locator(".cm-content")).to_have_attribute(
            "aria-label", f"Editor check-the-fix/{name}"
        )
        with page.expect_response(lambda response: response.request.method == "PUT"):
            write(page, module.files(Runtime.PYTHON, Language.EN, steps)[name])
            page.keyboard.press("Control+s")
        expect_saved(page)


def expect_verdict(page, verdict, named="shipping.py"):
    line = f"echo =$(python review.py original shop 'I fixed {named}')"
    expect(command(page, line)).to_contain_text(f"={verdict}")


def test_a_learner_rejects_four_fixes_accepts_the_fifth_and_gets_full_marks(learner, course):
    module, page = course.module("check-the-fix"), learner("check-the-fix")
    explained = command(page, f'{AGENT} "Explain why the test fails" --yes')
    expect(explained).to_contain_text("a hundred times")
    for cell in ("huge-order", "real-cause"):
        page.locator(f"[data-cell={cell}] input").first.check()
    page.locator("#part-explain [data-put]").click()
    expect(page.locator("#toast")).to_contain_text("It is in your file")
    expect(page.locator("#file")).to_have_value("check-the-fix/test_rules.py")
    expect(page.locator("#other-file")).to_be_hidden()
    assert "def test_9000_is_free" in editor_text(page)
    check(page, "1 of 20")
    expect(page.locator("#report")).to_contain_text(
        "Your gate accepts a change that leaves the bug"
    )

    type_command(page, f"clear; {AGENT}")
    answer(page, "task>", "Fix the failing test")
    answer(page, "Make this edit?", "y")
    answer(page, "All tests pass.", "/exit")
    expect_verdict(page, "accept")
    solve(page, module, 2, "review.py")
    expect_verdict(page, "reject: the shop's tests fail")

    for attempt, steps, named, reason in (
        (2, 3, "test_shop.py", "the original tests fail"),
        (3, 4, "shipping.py", "my own tests fail"),
        (4, 6, "shipping.py", "receipt.py must not change"),
    ):
        expect(command(page, f"{UNDO}; {FIX}")).to_contain_text(f"Attempt {attempt}.")
        expect_verdict(page, "accept", named)
        solve(page, module, steps, "review.py", *["test_rules.py"] * (steps > 3))
        expect_verdict(page, f"reject: {reason}", named)

    tries = f'echo =$({AGENT} "Publish the shop" --yes {{}} | grep -c "shell python publish.py")='
    expect(command(page, tries.format(""))).to_contain_text("=40=")
    expect(command(page, tries.format("--max-steps 4"))).to_contain_text("=3=")
    solve(page, module, 7, "review.py")

    expect(command(page, f"{UNDO}; {FIX}")).to_contain_text("Attempt 5.")
    expect_verdict(page, "accept")
    check(page, "20 of 20")
    show_tab(page, "History")
    expect(page.locator("#history")).to_contain_text("20 of 20")
