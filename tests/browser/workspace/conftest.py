"""One lab on Docker, in which each test has a new learner with a container of their own."""

import re
import uuid

import pytest

from tests.coding_agents import pack_stand_in
from tests.labs import remove_lab, shell_with_docker
from tests.school import PASSWORD
from tests.tabs import (
    LAPTOP,
    button,
    expect_saved,
)


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    name = f"stoplab-test-{uuid.uuid4().hex[:8]}"
    shell = shell_with_docker(tmp_path_factory.mktemp("school"), name)
    shell.address = f"http://localhost:{shell.environment['LAB_PORT']}"
    # `lab up` refuses this archive for its checksum, and so downloads nothing.
    shell.releases = pack_stand_in(archive := shell.folder / "stand-in.tgz")
    shell.environment |= {"LAB_OPENCODE": "yes", "LAB_OPENCODE_ARCHIVE": str(archive)}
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
