"""A class on real Docker, under a school's host name. Each test goes on from the one before."""

import csv
import io
import json
import re
import tarfile
import uuid
import zipfile

import pytest
from playwright.sync_api import expect

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.engine import engine

from tests.labs import eventually, remove_lab, shell_with_docker
from tests.releases import RELEASE, expect_exports_of_release
from tests.school import PASSWORD
from tests.tabs import (
    SCHOOL,
    begin,
    button,
    check,
    command,
    link,
    sign_in,
    type_command,
    use_personal_link,
    write,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]
NAME = f"stoplab-test-{uuid.uuid4().hex[:8]}"
ROSTER = """Nombre;Apellido(s);Dirección de correo
Inés;Muñoz;ines@example.org
Tom;Li;tom@example.org"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    shell = shell_with_docker(tmp_path_factory.mktemp("school"), NAME)
    shell.environment |= {"LAB_BIND": "127.0.0.1", "LAB_WORKSPACE_MIB": "20"}
    shell.address = f"http://{SCHOOL}:{shell.environment['LAB_PORT']}"
    try:
        assert f"{shell.address}/link/" in shell.lab("up", "--url", shell.address).stdout
        yield shell
    finally:
        remove_lab(shell)


def workspaces():
    """Return the workspaces that are running."""
    with engine() as api:
        found = api.containers(filters={"label": f"stoplab.workspace={NAME}"})
        return [api.inspect_container(one["Id"]) for one in found]


def inside(host, workspace, script, **options):
    return host.run("docker", "exec", workspace["Id"], "bash", "-c", script, **options)


def files_in(backup):
    with zipfile.ZipFile(backup) as archive:
        tars = {n: archive.read(n) for n in archive.namelist() if n.endswith(".tar")}
    found = {}
    for name, content in tars.items():
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            found |= {(name, m.name): tar.extractfile(m).read() for m in tar if m.isfile()}
    return found


def test_an_instructor_assigns_a_module_and_two_learners_earn_their_marks(host, new_page, module):
    owner, teacher = new_page(), new_page(timezone_id="Europe/Madrid")
    owner.goto(host.lab("link").stdout.strip())
    link(owner, "School").click()
    owner.get_by_label("Name").fill("Teacher")
    button(owner, "Add an instructor").click()
    use_personal_link(teacher, owner.locator(".slips code").inner_text(), "teacher")

    link(teacher, "Classes").click()
    teacher.get_by_label("Name of the class").fill("4B")
    expect(teacher.get_by_label("Time zone")).to_have_value("Europe/Madrid")
    button(teacher, "Make the class").click()
    file = {"name": "list.csv", "mimeType": "text/csv", "buffer": ROSTER.encode("cp1252")}
    teacher.get_by_label("A file").set_input_files(file)
    button(teacher, "See what is read").click()
    expect(teacher.get_by_role("rowheader")).to_have_text(["Inés Muñoz", "Tom Li"])
    button(teacher, "Save this list").click()
    expect(teacher.get_by_text("New learners: 2.")).to_be_visible()
    teacher.go_back()
    button(teacher, "Make their personal links").click()
    expect(teacher.locator(".slips code")).to_have_count(2)
    links = teacher.locator(".slips code").all_inner_texts()
    teacher.reload(), teacher.go_back(), teacher.go_forward(), link(teacher, "Español").click()
    link(teacher, "English").click()
    expect(teacher.locator(".slips code")).to_have_text(links)
    link(teacher, "← Back").click()
    link(teacher, "Assignments").click()
    teacher.locator("[name=due]").fill("2099-03-15T23:59")
    button(teacher, "Assign").click()
    link(teacher, "Gradebook").click()
    link(teacher, "Show names").click()

    for address, name, steps, points in zip(links, ("tom", "ines"), (2, 7), (5, 20), strict=True):
        assert address.startswith(f"{host.address}/link/")
        learner = new_page()
        use_personal_link(learner, address, name)
        expect(learner.locator(".assignments")).to_contain_text(
            "15 Mar 2099, 23:59 (Europe/Madrid)"
        )
        begin(learner)
        write(learner, module.program(Runtime.PYTHON, Language.EN, steps))
        type_command(learner, f"echo {name} > ~/project/private-{name}; lab run; echo $(ls ..).")
        expect(learner.locator("#screen")).to_contain_text(f"plan-and-stop private-{name}.")
        check(learner, f"{points} of 20")
        learner.close()

    expect(teacher.locator(".gradebook .points")).to_have_text(["5", "20"])
    link(teacher, "5").click()
    link(teacher, "Open the best attempt").click()
    expect(teacher.locator("main")).to_contain_text("def price")
    link(teacher, "Export").click()
    teacher.get_by_label("Out of").fill("10")
    with teacher.expect_download() as download:
        button(teacher, "Download for Moodle").click()
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert rows[1:] == [
        ["tom@example.org", "Tom Li", "2.5"],
        ["ines@example.org", "Inés Muñoz", "10"],
    ]


def test_a_workspace_reaches_the_mock_and_its_own_marks_and_not_the_other_learner(host):
    ines, tom = sorted(workspaces(), key=lambda w: inside(host, w, "ls private-*").stdout)
    listen = "nohup python -m http.server 8765 >/dev/null 2>&1 &"
    inside(host, ines, f'{listen} curl -s $TOOLS_URL/refunds -d \'{{"order": 1, "cents": 777}}\'')
    eventually(
        lambda: "private" in inside(host, ines, "curl -s localhost:8765", status=None).stdout
    )

    assert "Best mark: 5 of 20" in inside(host, tom, "lab list").stdout
    assert "costs 110" in inside(host, tom, "python plan-and-stop/agent.py").stdout
    assert "777" in inside(host, ines, "curl -s $TOOLS_URL/refunds").stdout
    assert "777" not in inside(host, tom, "curl -s $TOOLS_URL/refunds").stdout
    inside(host, tom, "curl -s localhost:8765", status=7)
    assert inside(host, tom, "ls /sys/class/net").stdout.split() == ["lo"]
    assert "http.server" not in inside(host, tom, "ps -eo args").stdout
    seen = inside(host, tom, "find /home /run /tmp -name 'private-*' -o -type s", status=None)
    assert seen.stdout.split() == ["/home/node/project/private-tom"]
    assert "not opened this solution" in inside(host, tom, "lab solution", status=2).stderr
    inside(host, tom, "lab read --teacher", status=2)
    limits = tom["HostConfig"]
    assert all(limits[name] for name in ("Memory", "NanoCpus", "PidsLimit", "ReadonlyRootfs"))


def test_a_backup_restored_into_an_empty_installation_gives_the_same_marks_and_files(host):
    host.lab("class", "override", "4B", "tom", "plan-and-stop", "7,5", "--comment", "Aloud")
    marks = host.lab("class", "export", "4B").stdout
    assert "tom,7.5" in marks
    host.lab("backup", "before.zip")
    remove_lab(host)
    assert host.address in host.lab("up").stdout
    assert host.lab("class", "list", "--json").stdout == "[]\n"
    host.lab("restore", "before.zip")
    assert host.lab("class", "export", "4B").stdout == marks
    host.lab("backup", "after.zip")
    before, after = (files_in(host.folder / name) for name in ("before.zip", "after.zip"))
    assert before == after
    assert {b"ines\n", b"tom\n"} < set(after.values())
    assert workspaces() == []


def test_a_lab_that_fills_its_disk_is_stopped_until_files_are_deleted(host, new_page):
    page = new_page()
    made = json.loads(host.lab("class", "links", "4B", "tom", "--json").stdout)
    use_personal_link(page, made[0]["link"], "tom")
    link(page, "Continue").click()
    type_command(page, "for n in 1 2 3 4; do head -c 20M /dev/zero > big$n; done")
    button(page, "Open it again").click()
    expect(page.locator("#screen")).to_contain_text("Your files take more room")
    expect(command(page, "echo more > note")).to_contain_text("File too large")
    type_command(page, "rm big?; exit")
    button(page, "Open it again").click()
    type_command(page, "echo $((3*3))again > note && cat note")
    expect(page.locator("#screen")).to_contain_text("9again")


def running(host, login):
    shown = json.loads(host.lab("class", "show", "4B", "--json").stdout)
    (person,) = (
        m["person_id"] for m in shown["learners"] + shown["leavers"] if m["login"] == login
    )
    return next((one for one in workspaces() if one["Name"].endswith(person)), None)


def volumes(host):
    return host.run(
        "docker", "volume", "ls", "-q", "-f", f"label=stoplab.workspace={NAME}"
    ).stdout.split()


def at_work(host, page, line, shown):
    page.goto(f"{host.address}/modules/plan-and-stop")
    type_command(page, line)
    expect(page.locator("#screen")).to_contain_text(shown)


def test_a_lesson_that_is_left_open_shows_the_next_learner_nothing_and_takes_nothing(
    host, new_page
):
    first = sign_in(new_page(), host.address, "tom")
    at_work(host, first, "cat ../private-*", "tom")
    expect(first.locator("#saving")).to_have_text("Saved")
    second = first.context.new_page()  # It tells no other tab, so only the lab's refusal can help.
    second.add_init_script("BroadcastChannel.prototype.postMessage = () => {}")
    sign_in(second, host.address, "ines")
    answers = []
    first.on("response", lambda answer: answers.append(answer.status))
    first.evaluate("dispatchEvent(new Event('focus'))")
    expect(first.get_by_role("heading", name="This page is closed")).to_be_visible()
    expect(first.locator("#workspace")).to_be_hidden()
    assert (set(answers), first.evaluate("sessionStorage.length")) == ({409}, 0)

    third = first.context.new_page()
    third.goto(f"{host.address}/")
    sign_in(first.context.new_page(), host.address, "tom")
    expect(third.get_by_role("heading", name="This page is closed")).to_be_visible()
    button(first, "Sign out").click()
    expect(first.get_by_text("You have signed out.")).to_be_visible()
    second.goto(f"{host.address}/account")
    expect(second).to_have_url(re.compile("/sign-in"))


def test_a_reset_ends_the_terminal_and_all_that_runs_and_keeps_the_files(host, new_page):
    old = sign_in(new_page(), host.address, "tom")
    at_work(host, old, "nohup sleep 9999 & echo $((6*7))left", "42left")
    token = inside(host, running(host, "tom"), "echo $LAB_TOKEN").stdout
    made = json.loads(host.lab("class", "links", "4B", "tom", "--json").stdout)
    expect(button(old, "Open it again")).to_be_visible()
    assert running(host, "tom") is None
    use_personal_link(new := new_page(), made[0]["link"], "tom")
    at_work(host, new, "lab list > /dev/null && echo $(cat ../private-*)$(pgrep -c sleep)", "tom0")
    assert inside(host, running(host, "tom"), "echo $LAB_TOKEN").stdout != token


def test_a_merge_brings_the_files_over_and_undoing_it_takes_them_back(host, new_page):
    old = sign_in(new_page(), host.address, "ines")
    at_work(host, old, "cat ../private-*", "ines")
    new, shown = new_page(), json.loads(host.lab("class", "show", "4B", "--json").stdout)
    new.goto(shown["join"])
    for label, text in (
        ("Username", "ines2"),
        ("Name (optional)", "Ines Muñoz"),
        ("New password", PASSWORD),
    ):
        new.get_by_label(label).fill(text)
    button(new, "Make my account").click()
    begin(new)

    teacher = sign_in(new_page(), host.address, "teacher")
    teacher.goto(f"{host.address}/classes/{shown['id']}/learners?names=1")
    button(teacher, "Yes, it is them").click()
    button(teacher, "Yes, do it").click()
    expect(teacher.get_by_text("files are in the folder merged-")).to_be_visible()
    expect(button(old, "Open it again")).to_be_visible()
    assert (len(workspaces()), len(volumes(host))) == (2, 3)
    type_command(new, "cd ../merged-* && echo mine > new && echo $(cat private-*)$((2*4))")
    expect(new.locator("#screen")).to_contain_text("ines8")
    assert "ines@example.org,,ines2,20" in host.lab("class", "export", "4B").stdout

    host.lab("class", "unlink", "4B", "ines2")
    left = inside(host, running(host, "ines2"), "find merged-* -type f").stdout
    assert re.fullmatch(r"merged-\w+/new\n", left)
    at_work(host, sign_in(old, host.address, "ines"), "echo $(cat ../private-*)$((3*5))", "ines15")


def test_a_leavers_lab_stops_and_keeps_its_files_until_they_are_erased(host, new_page):
    page = sign_in(new_page(), host.address, "tom")
    at_work(host, page, "echo $((5*5))here", "25here")
    host.lab("class", "remove", "4B", "tom")
    expect(button(page, "Open it again")).to_be_visible()
    page.reload()
    expect(page.get_by_text("You are in no class now")).to_be_visible()
    assert (running(host, "tom"), len(volumes(host))) == (None, 3)

    host.lab("class", "readmit", "4B", "tom")
    at_work(host, page, "echo $(cat ../private-*)$((3*4))", "tom12")
    host.lab("class", "delete", "4B", "tom", "--yes")
    expect(button(page, "Open it again")).to_be_visible()
    button(page, "Open it again").click()
    page.goto(f"{host.address}/account")
    expect(page).to_have_url(re.compile("/sign-in"))
    assert (len(workspaces()), len(volumes(host))) == (2, 2)


def test_erasing_the_class_with_its_accounts_takes_their_containers_and_volumes(host):
    assert "Inés Muñoz" in host.lab("class", "delete", "4B", "--accounts", "--yes").stdout
    assert (workspaces(), volumes(host)) == ([], [])


def test_the_last_releases_backup_restores_with_its_marks_files_password_and_module(host, new_page):
    remove_lab(host)
    host.lab("up")
    host.lab("restore", RELEASE / "backup.zip")
    expect_exports_of_release(host)
    host.lab("backup", "upgraded.zip")
    assert files_in(host.folder / "upgraded.zip") == files_in(RELEASE / "backup.zip") != {}
    page = sign_in(new_page(), host.address, "ana", "term-2027-pass")
    expect(page.locator(".assignments")).to_contain_text("Your mark: 20 of 20")
    module = host.folder / f"data/{NAME}/course/exam-retry"
    host.lab("verify", module)
    assert "5 of 5" in host.lab("grade", "exam-retry", module / "solution").stdout
    regraded = host.lab("class", "regrade", "AI101-B", "plan-and-stop").stdout
    assert "Marks that would move: 0" in regraded
