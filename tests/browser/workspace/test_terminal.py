"""The terminal: stopping, pasting, scrolling and its size."""

import re

import pytest
from playwright.sync_api import expect

from tests.tabs import (
    PHONE,
    button,
    command,
    expect_saved,
    show_tab,
    type_command,
    write,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]
PROMPT = re.compile(r"[$#]\s*$")


def test_stop_ends_a_prompt_and_a_suspended_loop_and_keeps_the_shell(learner):
    page = learner()
    screen, count = page.locator("#screen"), "echo [$KEPT $(pgrep -fc 'pytho[n].*agent.py')]"
    type_command(page, "KEPT=yes; python3")
    expect(screen).to_contain_text(">>>")
    page.locator("#run-program").click()
    expect(page.locator("#toast")).to_contain_text("press Stop")
    page.locator("#stop").click()
    expect(screen).to_contain_text(PROMPT)

    write(page, "import time\nprint(6 * 7, 'on', flush=True)\nwhile True: time.sleep(0.1)")
    expect_saved(page)
    for start in ("lab run", "python agent.py"):
        type_command(page, f"clear; {start}")
        expect(screen).to_contain_text("42 on")
        page.keyboard.press("Control+z")
        expect(screen).to_contain_text(PROMPT)
        page.locator("#stop").click()
        expect(screen).to_contain_text("Hangup" if "python" in start else PROMPT)
        expect(command(page, count)).to_contain_text("[yes 0]")


def test_a_long_paste_arrives_whole_or_is_refused_aloud(learner):
    page, lines = learner(), "".join(f"{n:04} {'ñ' * 295}\n" for n in range(1000))
    paste = """(field, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    type_command(page, "stty -echo; echo $((2+2))ready; head -n 1000 | wc -lm; stty echo")
    expect(page.locator("#screen")).to_contain_text("4ready")
    page.locator("#screen textarea").evaluate(paste, lines * 2)
    expect(page.locator("#toast")).to_contain_text("nothing was pasted")
    page.locator("#screen textarea").evaluate(paste, lines)
    expect(page.locator("#screen")).to_contain_text(re.compile(rf"1000\s+{len(lines)}"))


def test_closing_the_tab_from_the_terminal_asks_first(learner):
    page = learner()
    type_command(page, "nano agent.py")
    expect(page.locator("#screen")).to_contain_text("GNU nano")
    with page.expect_event("dialog") as dialog:
        page.close(run_before_unload=True)
    assert dialog.value.type == "beforeunload"


def test_on_a_phone_the_terminal_shows_the_newest_output_and_a_finger_scrolls_it(learner):
    page = learner(viewport=PHONE, has_touch=True, is_mobile=True)
    rows = page.locator(".xterm-rows")
    show_tab(page, "Your lab")
    write(page, "print('fresh' + 'output')")
    command(page, "seq -f 'old%g.' 300")
    page.reload()
    show_tab(page, "Your lab")
    page.locator("#run-program").tap()
    expect(rows).to_contain_text("freshoutput")

    touch, box = page.context.new_cdp_session(page), page.locator("#screen").bounding_box()
    for kind, down in (("touchStart", 10), ("touchMove", 90), ("touchMove", 200)):
        points = [{"x": 100, "y": box["y"] + down}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(rows).not_to_contain_text("freshoutput")
    expect(rows).to_contain_text("old285.")


def test_the_terminal_grows_to_show_a_lessons_output_until_the_editor_is_used(learner):
    page = learner()
    write(page, "print('top' + 'line', *range(10), sep='\\n')")
    page.locator("[data-cell=first-reply] input").first.check()
    button(page, "Run lab run").first.click()
    expect(button(page, "Enlarge")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".xterm-rows")).to_contain_text(re.compile("topline.*9"))
    page.locator(".cm-content").click()
    expect(button(page, "Enlarge")).to_have_attribute("aria-pressed", "false")
