"""A class on real Docker, under a school's host name. Each test goes on from the one before."""

import csv
import io
import json
import tarfile
import uuid
import zipfile

import pytest
from playwright.sync_api import expect

from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.engine import engine

from tests.labs import eventually, remove_lab, shell_with_docker
from tests.tabs import SCHOOL, begin, button, check, link, type_command, use_personal_link, write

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
    """The running ones."""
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
    button(teacher, "Make the class").click()
    file = {"name": "list.csv", "mimeType": "text/csv", "buffer": ROSTER.encode("cp1252")}
    teacher.get_by_label("A file").set_input_files(file)
    button(teacher, "See what is read").click()
    expect(teacher.get_by_role("rowheader")).to_have_text(["Inés Muñoz", "Tom Li"])
    button(teacher, "Save this list").click()
    button(teacher, "Make their personal links").click()
    expect(teacher.locator(".slips code")).to_have_count(2)
    links = teacher.locator(".slips code").all_inner_texts()
    link(teacher, "← Back").click()
    link(teacher, "Assignments").click()
    teacher.get_by_label("Due").fill("2099-03-15T23:59")
    button(teacher, "Assign").click()
    link(teacher, "Gradebook").click()
    link(teacher, "Show names").click()

    for address, name, steps, points in zip(links, ("ines", "tom"), (7, 2), (20, 5), strict=True):
        assert address.startswith(f"{host.address}/link/")
        learner = new_page()
        use_personal_link(learner, address, name)
        expect(learner.locator(".modules")).to_contain_text("15 Mar 2099, 23:59 (Europe/Madrid)")
        begin(learner)
        write(learner, module.program(Runtime.PYTHON, Language.EN, steps))
        type_command(learner, f"echo {name} > ~/project/private-{name}; lab run; echo $(ls ..).")
        expect(learner.locator("#screen")).to_contain_text(f"plan-and-stop private-{name}.")
        check(learner, f"{points} of 20")
        learner.close()

    expect(teacher.locator(".gradebook .points")).to_have_text(["20", "5"])
    link(teacher, "5").click()
    expect(teacher.locator("main")).to_contain_text("def price")
    link(teacher, "Export").click()
    teacher.get_by_label("Out of").fill("10")
    with teacher.expect_download() as download:
        button(teacher, "Download for Moodle").click()
    rows = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert rows[1:] == [
        ["ines@example.org", "Inés Muñoz", "10"],
        ["tom@example.org", "Tom Li", "2.5"],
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
    type_command(page, "rm big?; exit")
    button(page, "Open it again").click()
    type_command(page, "echo $((3*3))again > note && cat note")
    expect(page.locator("#screen")).to_contain_text("9again")


def test_deleting_the_class_takes_its_containers_and_volumes(host):
    assert len(workspaces()) == 1
    host.lab("class", "delete", "4B", "--yes")
    volumes = host.run("docker", "volume", "ls", "-q", "-f", f"label=stoplab.workspace={NAME}")
    assert (workspaces(), volumes.stdout) == ([], "")
