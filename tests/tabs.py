"""What a person does in a real browser."""

import re
import uuid

from playwright.sync_api import expect

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.school import PASSWORD

SCHOOL = "lab.school.test"
"""The browser resolves this name to the loopback address."""
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
PATIENCE_MS = 120_000
"""This only stops a failing test from hanging."""
expect.set_options(timeout=PATIENCE_MS)


def solution(module, steps=None, runtime=Runtime.PYTHON):
    return module.program(runtime, Language.EN, steps)


def wrong_program(module, mistake):
    edit = next(one for one in module.mistakes if one.id == mistake).edits[0]
    steps = module.steps.index(edit.step) + 1 if edit.step else None
    return module.program(Runtime.PYTHON, Language.EN, steps).replace(edit.old, edit.new)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def use_personal_link(page, address, username):
    page.goto(address)
    page.get_by_label("Username").fill(username)
    page.get_by_label("New password").fill(PASSWORD)
    button(page, "Save and sign in").click()
    expect(button(page, "Sign out")).to_be_visible()


def sign_in(page, address, username, password=PASSWORD):
    page.goto(f"{address}/sign-in")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    button(page, "Sign in").click()
    expect(page).to_have_url(f"{address}/")
    return page


def begin(page):
    """Go from the course page into the lab."""
    link(page, "Begin").click()
    button(page, "Begin in Python").click()
    expect_saved(page)


def expect_saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def show_tab(page, name):
    page.get_by_role("tab", name=name).click()


def editor_text(page):
    """All of it. The page holds only the lines that are in sight."""
    return page.evaluate("""async () => {
      const script = document.querySelector("script[src$='lesson.js']").src;
      return (await import(new URL("editor.js", script))).text();
    }""")


def write(page, source):
    page.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)


def type_command(page, command, folder="~/project/"):
    """Wait for a prompt in the folder. To type sooner would keep the page from going there."""
    expect(page.locator("#line")).to_be_hidden()
    prompt = re.compile(rf"lab\s*{re.escape(folder)}\S*\s*[$#]")
    expect(page.locator("#screen")).to_contain_text(prompt)
    page.locator("#screen").click()
    page.keyboard.insert_text(command)
    page.keyboard.press("Enter")


def command(page, line, folder="~/project/"):
    """Type a command, and wait for the prompt after it."""
    ended = uuid.uuid4().hex[:6]
    type_command(page, f"clear; {line}; echo {ended}$((1+1))", folder)
    expect(page.locator("#screen")).to_contain_text(re.compile(rf"{ended}2.*[$#]\s*$"))
    return page.locator("#screen")


def check(page, points):
    button(page, "Check").click()
    expect(page.locator("#report .score strong:visible")).to_have_text(f"{points} points")
