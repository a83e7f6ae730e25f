"""Accidents in a learner's own container, and the ways back. Each test has a new learner."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.labs import eventually, remove_lab, shell_with_docker
from tests.school import PASSWORD
from tests.tabs import (
    button,
    check,
    editor_text,
    expect_saved,
    link,
    show_tab,
    sign_in,
    type_command,
    write,
    wrong_program,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
PROMPT = re.compile(r"[$#]\s*$")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    name = f"stoplab-test-{uuid.uuid4().hex[:8]}"
    shell = shell_with_docker(tmp_path_factory.mktemp("school"), name)
    shell.address = f"http://localhost:{shell.environment['LAB_PORT']}"
    try:
        shell.lab("up")
        created = shell.lab("class", "create", "4B", "--zone", "Europe/Madrid").stdout
        shell.code = re.search(r"code=([\w-]+)", created)[1]
        yield shell
    finally:
        remove_lab(shell)


@pytest.fixture
def learner(host, new_page):
    def begin(module="plan-and-stop", language="Python", **options):
        page = new_page(**{"viewport": LAPTOP} | options)
        page.on("dialog", lambda dialog: dialog.accept())
        page.username = uuid.uuid4().hex[:12]
        page.goto(f"{host.address}/join?code={host.code}")
        page.locator("[name=username]").fill(page.username)
        page.locator("[name=password]").fill(PASSWORD)
        with page.expect_navigation():
            page.locator("form[action*='/join'] button").first.click()
        page.goto(f"{host.address}/modules/{module}")
        button(page, f"Begin in {language}").click()
        expect_saved(page)
        return page

    return begin


def solution(module, steps=None, runtime=Runtime.PYTHON):
    return module.program(runtime, Language.EN, steps)


def command(page, line, folder="~/project/"):
    """Type a command, and wait for the prompt after it."""
    ended = uuid.uuid4().hex[:6]
    type_command(page, f"clear; {line}; echo {ended}$((1+1))", folder)
    expect(page.locator("#screen")).to_contain_text(re.compile(rf"{ended}2.*[$#]\s*$"))
    return page.locator("#screen")


def from_menu(page, name):
    button(page, "Files").click()
    button(page, name).click()


def test_a_later_module_finished_in_javascript_comes_back_after_its_folder_is_deleted(
    learner, course
):
    module, page = course.module("write-safely"), learner("write-safely", "JavaScript")
    full, source = f"{module.max_score} of {module.max_score}", solution(module, None, "javascript")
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


def test_the_terminal_grows_to_show_a_lessons_output_until_the_editor_is_used(learner):
    page = learner()
    write(page, "print('top' + 'line', *range(10), sep='\\n')")
    page.locator("[data-cell=first-reply] input").first.check()
    button(page, "Run lab run").first.click()
    expect(button(page, "Enlarge")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".xterm-rows")).to_contain_text(re.compile("topline.*9"))
    page.locator(".cm-content").click()
    expect(button(page, "Enlarge")).to_have_attribute("aria-pressed", "false")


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
