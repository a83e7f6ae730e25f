"""What is marked, and how its report is shown."""

import pytest
from playwright.sync_api import expect

from stoplab_grader.runtime import Runtime

from tests.tabs import (
    LAPTOP,
    button,
    check,
    command,
    editor_text,
    expect_saved,
    link,
    show_tab,
    solution,
    write,
    wrong_program,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]


def test_the_program_on_screen_is_the_one_that_is_run_and_marked(learner, module):
    page = learner(language="JavaScript")
    write(page, solution(module, None, Runtime.JAVASCRIPT))
    check(page, "20 of 20")
    show_tab(page, "Lesson")
    button(page, "Switch to Python").click()
    expect(page.locator("#file")).to_have_value("plan-and-stop/agent.py")
    expect(page.locator(".step.passed")).to_have_count(0)

    page.locator("#file").select_option("plan-and-stop/agent.js")
    check(page, "20 of 20")
    expect(page.locator("#report")).to_contain_text("File marked: agent.js")
    expect(page.locator("#lesson")).to_contain_text("console.log")
    page.locator("#run-program").click()
    expect(page.locator("#screen")).to_contain_text("Result: done")

    command(page, "echo '# In nano' >> agent.py")
    expect(page.locator("#file")).to_have_value("plan-and-stop/agent.py")
    expect(page.locator("#lesson")).not_to_contain_text("console.log")

    command(page, "rm agent.py")  # It was never checked, so the editor has the only copy.
    show_tab(page, "Lesson")
    for language in ("JavaScript", "Python"):
        button(page, f"Switch to {language}").click()
        expect(page.locator("#missing")).to_be_visible(visible=language == "Python")
    button(page, "Save what the editor shows").click()
    expect_saved(page)
    expect(command(page, "tail -1 agent.py")).to_contain_text("# In nano")


def test_an_earlier_report_never_stands_for_a_check_that_failed(learner, module):
    page = learner()
    full_marks = page.locator("#report").get_by_text("Full marks")
    write(page, solution(module))
    check(page, "20 of 20")
    command(page, "head -c 600K /dev/zero > big.txt")
    expect(page.locator("#stale")).to_be_hidden()
    write(page, 'open("big.txt")')
    expect(page.locator("#stale")).to_be_visible()
    button(page, "Check").click()
    expect(page.locator("#unchecked")).to_contain_text("big.txt is larger than 512 KiB")
    expect(full_marks).to_be_hidden()
    page.reload()
    show_tab(page, "Report")
    expect(page.locator("#stale")).to_be_visible()

    page.context.set_offline(True)
    write(page, "broken(")
    button(page, "Check").click()
    expect(page.locator("#unchecked")).to_contain_text("does not answer")
    expect(full_marks).to_be_hidden()
    button(page, "Check again").click()
    page.context.set_offline(False)
    expect(page.locator("#report .score strong")).to_have_text("0 of 20 points")


def test_the_editor_helps_and_a_laptop_shows_twenty_lines_beside_the_failure(learner, module):
    page = learner()
    write(page, "def budget_left(steps):\n    return 3 - steps\n\n")
    expect(page.locator(".cm-line .k").first).to_be_visible()
    expect(page.locator(".syntax-error")).to_have_count(0)
    page.keyboard.type("print(budg")
    page.get_by_role("option", name="budget_left").click()
    assert editor_text(page).endswith("print(budget_left)")
    page.keyboard.type(" 1 2")
    expect(page.locator(".syntax-error").first).to_be_visible()
    expect(page.locator("#syntax")).to_have_text("Syntax error near line 4")
    page.keyboard.press("Control+f")
    page.keyboard.type("steps")
    expect(page.locator(".cm-searchMatch")).to_have_count(2)
    page.keyboard.press("Escape")

    write(page, wrong_program(module, "budget-before-done"))
    button(page, "Check").click()
    expect(page.locator("#report")).to_contain_text("You have passed")
    button(page, "Check").click()
    for part in ("h3.wrong", ".mistake", ".got", ".rule", "[data-hint]", "[href='#failing-run']"):
        expect(page.locator("#report").locator(part)).to_be_in_viewport(ratio=1)
    write(page, "\n".join(f"line = {number}" for number in range(1, 21)))
    for height in (768, 625):  # The screen, and what a browser's own bars leave of it.
        page.set_viewport_size(LAPTOP | {"height": height})
        for line in page.locator(".cm-line").all():
            expect(line).to_be_in_viewport(ratio=1)


def test_a_report_follows_the_pages_language(learner, module):
    page = learner()
    write(page, wrong_program(module, "budget-before-done"))
    button(page, "Check").click()
    message = module.message_of("budget-before-done")
    expect(page.locator("#report .mistake")).to_contain_text(message.en)
    english = page.locator("#report :is(h3, .rule, .checks li li, .advice)").all_text_contents()
    link(page, "Español").click()
    expect(page.locator("#report .mistake")).to_contain_text(message.es)
    spanish = page.locator("#report :is(h3, .rule, .checks li li, .advice)").all_text_contents()
    assert len(english) == len(spanish) > 10
    assert not set(english) & set(spanish)
