"""A school's server on real Docker: HTTPS from `lab up` alone, and a return from nothing."""

import json
import re
import ssl
import uuid
from datetime import UTC, datetime

import httpx
import pytest
from playwright.sync_api import expect

from stoplab.hosting.ports import free_ports
from stoplab.tls.authority import own_certificates

from tests.labs import eventually, remove_lab, shell_with_docker
from tests.school import PASSWORD
from tests.tabs import SCHOOL, button, check, command, expect_saved, sign_in, solution, write

pytestmark = [pytest.mark.chromium, pytest.mark.docker]
FILES = "cd ~/project; find . -type f ! -path '*/deep/*' ! -name '*.pyc' | sort | xargs md5sum"
ODD_FILES = (
    "echo año > ~/project/notes.txt; (mkdir deep; cd deep; python -c "
    "\"import os; [(os.mkdir('d'), os.chdir('d')) for _ in range(1500)]\")"
)


@pytest.fixture
def host(tmp_path):
    shell = shell_with_docker(tmp_path, f"stoplab-test-{uuid.uuid4().hex[:8]}")
    shell.environment["LAB_BIND"] = "127.0.0.1"  # A test opens nothing to the network.
    shell.port = free_ports(1)[0]
    shell.address = f"https://{SCHOOL}:{shell.port}"
    yield shell
    remove_lab(shell)


def fetch(host, path, authority=None):
    """Ask by the lab's name. With an authority, its signature and that name are checked."""
    trust = ssl.create_default_context(cadata=authority) if authority else False
    with httpx.Client(verify=trust, trust_env=False) as client:
        url, headers = f"https://127.0.0.1:{host.port}{path}", {"Host": f"{SCHOOL}:{host.port}"}
        return client.get(url, headers=headers, extensions={"sni_hostname": SCHOOL})


def digest_of_files(page):
    screen = command(page, f"({FILES}) | md5sum | sed s/^/sum=/").inner_text()
    return re.search(r"sum=([0-9a-f]{32})", screen)[1]


def test_a_school_works_over_https_and_comes_back_from_its_automatic_backup(host, new_page, module):
    name, backups = host.environment["LAB_NAME"], host.folder / "data"
    said = host.lab("up", "--url", host.address).stdout
    authority = fetch(host, "/certificate.crt").text
    fingerprint = re.search(r"([0-9A-F]{2} ){31}[0-9A-F]{2}", said)[0]
    assert fingerprint in fetch(host, "/certificate", authority).text
    plain = httpx.get(f"http://127.0.0.1:{host.port}/join", trust_env=False)
    assert plain.headers["Location"].startswith("https://")

    owner = new_page(ignore_https_errors=True)
    owner.goto(re.search(rf"{host.address}/link/\S+", said)[0])
    expect(owner.locator(".who")).to_be_visible()
    zone = "Europe/Madrid" if datetime.now(UTC).hour > 5 else "Asia/Tokyo"  # where it is not 03:00
    created = host.lab("class", "create", "4B", "--zone", zone).stdout
    host.lab("class", "assign", "4B", module.id)
    page = new_page(ignore_https_errors=True)
    page.goto(f"{host.address}/join?code={re.search(r'code=([a-zA-Z0-9-]+)', created)[1]}")
    page.locator("[name=username]").fill("nutria")
    page.locator("[name=password]").fill(PASSWORD)
    with page.expect_navigation():
        page.locator("form[action*='/join'] button").first.click()
    assert {cookie["secure"] for cookie in page.context.cookies()} == {True}
    page.goto(lesson := f"{host.address}/modules/{module.id}")
    button(page, "Begin in Python").click()
    expect_saved(page)
    write(page, solution(module, 2))
    check(page, "5 of 20")
    expect(command(page, "echo $((6*7))th")).to_contain_text("42th")
    command(page, ODD_FILES)
    files, marks = digest_of_files(page), host.lab("class", "export", "4B").stdout
    assert re.search(r"nutria.*\b5\b", marks)
    page.close()

    log = host.lab("logs").stdout
    assert re.search(rf"lab +info Attempt .* at {module.id} is marked", log)
    assert not re.findall(rf"/link/\w|{PASSWORD}|nutria|import ", log)

    # A night cannot be waited for, but a lab that has missed its backup makes it when it starts.
    lab = host.run("docker", "ps", "-qf", f"name={name}.lab.1").stdout.strip()
    host.run("docker", "restart", lab)
    eventually(lambda: list(backups.rglob("*-nightly.zip")))
    assert host.run("docker", "logs", lab).stdout.count("/link/") == 1, "Only the first is logged."
    status = json.loads(host.lab("status", "--json", status=None).stdout)
    assert (status["queue"]["attempts"], status["marking_trouble"]) == (1, None)
    assert "deep" in status["backup"]["troubles"][0]["en"]

    host.lab("down")
    host.lab("uninstall", "--yes", "--keep-images")
    for kind in (("ps", "-a"), ("volume", "ls")):
        assert name not in host.run("docker", *kind).stdout

    # The new server is given the school's own certificate, in a file that only its owner can read.
    root, _server = own_certificates(host.folder, SCHOOL, datetime.now(UTC))
    host.lab("up", "--url", host.address, LAB_CERTIFICATE=f"{SCHOOL}.pem")
    assert fetch(host, "/certificate", root.chain_pem).status_code == 404
    host.lab("restore")
    assert host.lab("class", "export", "4B").stdout == marks
    page = sign_in(new_page(ignore_https_errors=True), host.address, "nutria")
    page.goto(lesson)
    expect(page.locator("#report .score strong").first).to_have_text("5 of 20 points")
    assert digest_of_files(page) == files
