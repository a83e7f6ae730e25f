"""A learner's files: saving them, managing them and getting them back."""

import re

import pytest
from playwright.sync_api import expect

from stoplab_grader.runtime import Runtime

from tests.labs import eventually
from tests.tabs import (
    button,
    check,
    command,
    editor_text,
    expect_saved,
    show_tab,
    sign_in,
    solution,
    write,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]


def from_menu(page, name):
    button(page, "Files").click()
    button(page, name).click()


def test_a_later_module_finished_in_javascript_comes_back_after_its_folder_is_deleted(
    learner, course
):
    module, page = course.module("write-safely"), learner("write-safely", "JavaScript")
    full, source = (
        f"{module.max_score} of {module.max_score}",
        solution(module, None, Runtime.JAVASCRIPT),
    )
    write(page, source)
    check(page, full)

    command(page, "rm -rf ~/project/write-safely")
    expect(page.locator("#saving")).to_have_text("Not saved")
    assert editor_text(page) == source
    page.locator("#run-program").click()
    expect(page.locator("#toast")).to_have_text("agent.js is no longer in your folder.")

    page = page.context.new_page()  # Nothing that the first tab remembers can help.
    page.goto(page.context.pages[0].url)
    expect(page.locator("#missing")).to_be_visible()
    assert editor_text(page) == ""
    button(page, "Bring it back from my last attempt").click()
    expect_saved(page)
    assert editor_text(page) == source
    page.locator("#run-program").click()
    expect(page.locator("#screen")).to_contain_text("Result: ")
    check(page, full)
    show_tab(page, "History")
    expect(page.locator(".attempts strong")).to_have_text(
        [f"Attempt {number} · {full} points" for number in (2, 1)]
    )


def test_earlier_versions_are_compared_and_restored_and_undo_survives_a_reload(learner, module):
    page, good = learner(), solution(module, 3)
    write(page, good)
    button(page, "Check").click()
    expect(page.locator("#report")).to_contain_text("You have passed step 3")
    write(page, broken := good.replace("after {used}", "after {usde}"))
    button(page, "Check").click()
    page.locator("#report .traceback a").last.click()
    expect(page.locator(".marked-line")).to_contain_text("usde")
    expect(page.locator("#report h3.wrong")).to_contain_text("Step 4")
    expect(page.locator("#part-" + module.steps[3]).locator("#hints")).to_be_attached()

    show_tab(page, "History")
    expect(page.locator(".changes del")).to_contain_text("{used}")
    expect(page.locator(".changes ins")).to_contain_text("{usde}")
    page.locator("#compare-from").select_option("2")
    expect(page.locator("#history")).to_contain_text("Nothing has changed.")
    button(page, "Restore Attempt 1").click()
    expect(page.locator(".changes del")).to_contain_text("{usde}")
    expect(page.locator("#toast")).to_contain_text("agent.py.1.bak")
    assert editor_text(page) == good
    page.locator("#compare-from").select_option("1")
    expect(page.locator("#history")).to_contain_text("Nothing has changed.")
    expect(command(page, "grep usde agent.py.1.bak")).to_contain_text("after {usde}")

    button(page, "Start again from the starter").click()
    expect(page.locator(".step.passed")).to_have_count(0)
    assert editor_text(page) == solution(module, 0)
    page.reload()
    expect_saved(page)
    page.locator(".cm-content").click()
    for earlier in (good, broken):
        page.keyboard.press("Control+z")
        assert editor_text(page) == earlier


def test_files_are_made_renamed_uploaded_downloaded_and_deleted(learner):
    page = learner()
    for name in ("notes.txt", "año <b>.txt"):
        from_menu(page, "New file")
        expect(page.locator("#new-file input")).to_have_value("")
        page.locator("#new-file input").fill(name)
        button(page, "Make it").click()
        expect(page.locator("#file")).to_have_value(f"plan-and-stop/{name}")
    expect(page.locator("#other-file")).to_contain_text("use agent.py")
    write(page, "mine")
    for name, then in (("notes.txt", "#toast"), ("data.bin", "#file")):
        from_menu(page, "Rename this file")
        page.locator("#rename-file input").fill(name)
        button(page, "Rename it").click()
        expect(page.locator(then)).to_contain_text(name)

    content = bytes(range(256))
    upload = {"name": "data.bin", "mimeType": "application/octet-stream", "buffer": content}
    page.locator("#uploaded").set_input_files(upload)
    expect(page.locator("#toast")).to_contain_text("kept in data.bin.1.bak")
    with page.expect_download() as download:
        from_menu(page, "Download this file")
    assert download.value.path().read_bytes() == content
    held = []  # On a slow network nothing seems to happen, so they delete it again.
    page.route(re.compile(r"/files\?lang"), lambda route: held.append(route), times=1)
    for _twice in range(2):
        from_menu(page, "Delete this file")
        button(page, "Delete it").click()
    held[0].continue_()
    expect(page.locator("#toast")).to_contain_text("data.bin is not there")
    expect(page.locator("#file option")).to_have_text(["agent.py", "data.bin.1.bak", "notes.txt"])
    expect(command(page, "cat data.bin.1.bak")).to_contain_text("mine")


def test_a_file_or_folder_without_permissions_is_named_with_the_command_that_mends_it(learner):
    page = learner()
    for target, mend in (("agent.py", r"u\+rw \S+/agent.py"), (".", r"u\+rwx \S+/plan-and-stop")):
        command(page, f"chmod 000 {target}")
        expect(page.locator("#trouble")).to_contain_text(re.compile(f"chmod {mend}"))
        advice = re.search("chmod .*", page.locator("#trouble span").inner_text())[0]
        button(page, "Check").click()
        expect(page.locator("#unchecked")).to_contain_text(advice)
        expect(command(page, "lab run plan-and-stop", "~/project")).to_contain_text("chmod")
        command(page, advice, "~/project")
        expect_saved(page)


def test_saving_goes_on_once_the_learner_has_signed_in_again_in_another_tab(host, learner):
    page = learner()
    page.context.clear_cookies()
    write(page, "# after the bell")
    expect(page.locator("#trouble")).to_contain_text("Sign in again")
    expect(page.locator("#saving.wrong")).to_have_text("Not saved")
    sign_in(page.context.new_page(), host.address, page.username)
    expect_saved(page)
    expect(page.locator("#trouble")).to_be_hidden()
    page.reload()
    expect(command(page, "cat agent.py")).to_contain_text("# after the bell")


def test_a_reload_during_a_slow_save_is_no_clash(learner):
    page, held = learner(), []

    def hold_the_answer(route):
        held.append(route.fetch())

    page.route(re.compile(r"/files\?lang"), hold_the_answer, times=1)
    write(page, "# one")
    eventually(lambda: page.wait_for_timeout(50) or held)
    page.keyboard.insert_text(" two")
    page.reload()
    expect_saved(page)
    expect(page.locator("#clash")).to_be_hidden()
    expect(command(page, "cat agent.py*")).to_contain_text("# one two")
