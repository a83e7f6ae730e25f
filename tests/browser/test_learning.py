"""One learner in Chromium, on the Compose stack and with no Docker."""

import re
import uuid

import pytest
from playwright.sync_api import expect

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime

from tests.labs import eventually, remove_lab, shell_with_docker, shell_without_docker
from tests.tabs import (
    begin,
    button,
    check,
    expect_saved,
    link,
    show_tab,
    type_command,
    write,
    wrong_program,
)

FILES = re.compile(r"/files\?")
pytestmark = pytest.mark.chromium
without_docker = pytest.mark.parametrize("host", ["local"], indirect=True)


@pytest.fixture(scope="module", params=["local", pytest.param("compose", marks=pytest.mark.docker)])
def host(request, tmp_path_factory):
    folder, on_docker = tmp_path_factory.mktemp("host"), request.param == "compose"
    name = f"stoplab-test-{uuid.uuid4().hex[:8]}"
    shell = shell_with_docker(folder, name) if on_docker else shell_without_docker(folder)
    try:
        shell.first_link = re.search(r"http\S+/link/\S+", shell.lab("up").stdout)[0]
        yield shell
    finally:
        remove_lab(shell) if on_docker else shell.lab("down")


def open_lab(host, page, module):
    page.goto(address := host.lab("link").stdout.strip())
    expect(button(page, "Sign out")).to_be_visible()
    page.goto(f"{address.partition('/link/')[0]}/modules/{module}")
    if button(page, "Begin in Python").count():
        button(page, "Begin in Python").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    # The shell is the one of the test before, and may still be busy in another module's folder.
    expect(page.locator("#screen")).to_contain_text(re.compile(rf"/{module} [$#]\s*$"))
    return page


def test_from_the_sign_in_link_through_a_named_mistake_to_full_marks(host, new_page, module):
    page, asked = new_page(), set()
    page.on("request", lambda request: asked.add(request.url.split("/")[2]))
    page.goto(host.first_link)
    begin(page)
    screen, report = page.locator("#screen"), page.locator("#report")

    page.get_by_role("radio", name="a list of the three products").check()
    expect(page.locator("[data-cell=first-reply]")).to_contain_text("Right")
    button(page, "Put it in my file").first.click()
    button(page, "Run lab run").first.click()
    expect(screen).to_contain_text('The model says: ["bread", "milk", "kiwi"]')
    page.get_by_role("tab", name="Last run").click()
    expect(page.locator("#run .timeline")).to_contain_text("kiwi")

    show_tab(page, "Lesson")
    button(page, "Run lab check").first.click()
    expect(report.get_by_text("1 of 20 points")).to_be_visible()
    expect(report.locator(".wrong:visible")).to_have_count(0)
    page.get_by_role("link", name="Go on to step 2").click()
    expect(page.locator("#part-ask .tick")).to_be_visible()
    page.locator("#part-run").get_by_role("button", name="Get a hint").click()
    expect(page.locator("#part-run .hint")).to_have_count(1)

    write(page, wrong_program(module, "budget-before-done"))
    button(page, "Check").click()
    message = next(m.message.en for m in module.mistakes if m.id == "budget-before-done")
    expect(report.locator(".mistake")).to_contain_text(message)
    expect(report.locator(".rule")).to_contain_text("on the last allowed step is done, not budget")
    expect(report).to_contain_text("agent.py")
    expect(report.locator(".gauges")).to_contain_text("3 of 3")
    expect(report.locator(".parts")).to_contain_text("Result: budget after 3 steps")
    expect(page.locator("#announcer")).to_contain_text("You have passed step")

    write(page, module.program(Runtime.PYTHON, Language.EN))
    check(page, "20 of 20")
    expect(page.locator(".step.passed")).to_have_count(7)
    expect(report.get_by_role("link", name="Next module: The agent loop")).to_be_visible()
    type_command(page, "clear; lab list | grep Best")
    expect(screen).to_contain_text("Best mark: 20 of 20")
    assert asked == {host.first_link.split("/")[2]}


def test_the_terminal_is_a_real_one_that_can_be_stopped_and_outlives_a_reload(host, new_page):
    page = open_lab(host, new_page(), "agent-loop")
    screen = page.locator("#screen")
    type_command(page, "clear; KEPT=año; printf '\\e[31m%s\\e[0m\\n' \"<b>${KEPT^^}</b>\"")
    expect(screen.locator(".xterm-fg-1")).to_have_text("<b>AÑO</b>")

    keyboard = page.context.new_cdp_session(page)
    page.keyboard.type("echo $((6*7))caf")
    keyboard.send(
        "Input.imeSetComposition", {"text": "\u00b4", "selectionStart": 1, "selectionEnd": 1}
    )
    keyboard.send("Input.insertText", {"text": "é"})
    expect(screen).to_contain_text("))café")
    page.keyboard.press("Enter")
    expect(screen).to_contain_text("42café")

    type_command(page, "clear; echo $((1+1))flood; while :; do echo; echo $((2+2))more; done")
    expect(screen).to_contain_text("4more")
    page.locator("#run-program").click()
    expect(page.locator("#toast")).to_contain_text("still running")
    page.locator("#stop").click()
    expect(screen).to_contain_text(re.compile(r"agent-loop [$#]\s*$"))

    page.set_viewport_size({"width": 1366, "height": 1100})
    page.reload()
    rows = page.locator(".xterm-rows > div")
    type_command(page, 'clear; echo "[$KEPT $(stty size)]"')
    expect(screen).to_contain_text(f"[año {rows.count()} ")

    type_command(page, "clear; trap '' INT; echo $((3+3))deaf; while :; do sleep 999; done")
    expect(screen).to_contain_text("6deaf")
    page.locator("#stop").click()
    button(page, "■ Force").click()
    expect(screen).not_to_contain_text("6deaf")
    type_command(page, "echo $((4+4))new; ps -o args -u $(id -u) | grep -c '^sleep 99[9]'")
    expect(screen).to_contain_text(re.compile(r"8new\s*0"))


@without_docker
def test_a_waiting_page_is_told_of_its_progress_and_catches_up_after_a_break(
    host, new_page, module
):
    page, asked, slow = open_lab(host, new_page(), "plan-and-stop"), [], host.folder / "slow"
    report, events = page.locator("#report"), re.compile("/events")
    slow.touch()
    pause = f"import os, time\ntime.sleep(os.path.exists({str(slow)!r}))\n"
    write(page, pause + module.program(Runtime.PYTHON, Language.EN))
    button(page, "Check").click()
    expect(report).to_contain_text(re.compile(r"Case \d of"))
    page.on("request", lambda request: asked.append(request.url))
    expect(report).to_contain_text(re.compile(r"Case [5-9] of"))
    assert asked == []

    page.route(events, lambda route: route.abort(), times=1)
    with page.expect_response(events) as followed:
        page.reload()
    assert followed.value.ok
    slow.unlink()
    expect(report.locator(".score strong")).to_have_text("20 of 20 points")


@without_docker
def test_a_page_goes_on_listening_after_it_has_fetched_the_first_failure(host, new_page, module):
    page, answers, go = open_lab(host, new_page(), "plan-and-stop"), [], host.folder / "go"
    page.on("response", lambda one: "/events" in one.url and answers.append(one.status))
    # A run pauses once the first failure is known, which is after ten cases at the most.
    pause = f"""import os, time
with open({str(host.folder / "runs")!r}, 'a') as runs:
    runs.write('.')
    time.sleep(runs.tell() > 10 and not os.path.exists({str(go)!r}))
"""
    write(page, pause + module.program(Runtime.PYTHON, Language.EN).replace("Step {", "Stp {"))
    with page.expect_response(re.compile("/events")):
        button(page, "Check").click()
    expect(page.locator("#report")).to_contain_text(re.compile(r"Case (1[3-9]|[2-9]\d) of"))
    go.touch()
    expect(page.locator("#report .score strong")).to_contain_text("of 20 points")
    assert answers == [200]


@without_docker
def test_an_edit_from_the_terminal_or_another_tab_is_never_overwritten(host, new_page):
    page = open_lab(host, new_page(), "spot-the-loop")
    file = host.folder / "project/spot-the-loop/agent.py"
    type_command(page, "echo '# from the terminal' > agent.py")
    expect(page.locator(".cm-content")).to_have_text("# from the terminal")
    page.route(
        re.compile(r"/files\?path"), lambda route: route.abort()
    )  # So it learns nothing by itself.
    file.write_text("# from another tab")
    write(page, "# from this tab")
    expect(page.locator("#clash")).to_be_visible()
    assert file.read_text() == "# from another tab"
    write(page, "# from the terminal\n")  # The text that was last saved is still not the file's.
    expect(page.locator("#saving")).to_have_text("Not saved")
    write(page, "# from this tab")
    button(page, "The one in this editor").click()
    expect(page.locator("#saving")).to_have_text("Saved")
    assert [path.read_text() for path in sorted(file.parent.glob("agent.py*"))] == [
        "# from this tab",
        "# from another tab",
    ]


@without_docker
def test_what_is_typed_while_the_network_is_down_survives_even_a_reload(host, new_page):
    page = open_lab(host, new_page(), "call-apis")
    page.route(FILES, lambda route: route.abort())
    write(page, "# on a poor network")
    expect(page.locator("#trouble")).to_contain_text("still here")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.unroute(FILES)
    eventually(
        lambda: (host.folder / "project/call-apis/agent.py").read_text() == "# on a poor network"
    )


@without_docker
def test_a_page_that_lost_one_of_its_files_says_so_and_loads_again(host, new_page):
    page = open_lab(host, new_page(), "call-apis")
    expect(page.locator("#incomplete")).to_be_hidden()
    # One of each kind: a style sheet, a page's own script, one that it imports, and a late import.
    for name in ("workspace.css", "page.js", "dom.js", "terminal.js"):
        page.route(f"**/{name}", lambda route: route.abort(), times=1)
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("did not arrive")
        with page.expect_navigation():
            link(page, "Load the page again").click()
        expect_saved(page)
        expect(page.locator("#incomplete")).to_be_hidden()


@without_docker
def test_the_keyboard_gets_out_of_the_editor_and_the_terminal(host, new_page):
    page = open_lab(host, new_page(), "authenticate")
    page.locator(".cm-content").focus()
    for key in ("Escape", "Tab"):
        page.keyboard.press(key)
    expect(link(page, "Back to my step")).to_be_focused()
    for key in ("Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#screen textarea")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(button(page, "Enlarge")).to_be_focused()


@without_docker
def test_preferences_and_language_reach_the_editor_and_the_terminal(host, new_page):
    page = open_lab(host, new_page(), "write-safely")
    button(page, "Reading").click()
    for choice in ("High contrast", "Largest", "On"):
        page.get_by_role("radio", name=choice, exact=True).check()
    button(page, "Done").click()
    for _before_and_after_a_new_page in range(2):
        for part in (".cm-content", ".xterm-rows"):
            expect(page.locator(part)).to_have_css("font-size", "19.25px")
            expect(page.locator(part)).to_have_css("color", "rgb(255, 255, 255)")
        expect(page.locator(".xterm-accessibility")).to_be_attached()
        page.goto(page.url.partition("?")[0] + "?lang=es")
    button(page, "▶ Ejecutar").click()
    expect(page.locator("#screen")).to_contain_text("LAB_LANG=es")


@without_docker
def test_signing_out_in_one_tab_closes_the_terminal_in_another(host, new_page):
    page = open_lab(host, new_page(), "read-a-database")
    type_command(page, "while sleep 0.2; do echo $((5+5))on; done")
    expect(page.locator("#screen")).to_contain_text("10on")
    other = page.context.new_page()
    other.goto(page.url.partition("/modules")[0])
    button(other, "Sign out").click()
    expect(page.locator("#line")).to_contain_text("has closed")
