"""One lesson of six learners on real Docker, from the live page to the totals."""

import csv
import json
import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.labs import remove_lab, shell_with_docker
from tests.tabs import (
    LAPTOP,
    button,
    check,
    command,
    expect_saved,
    link,
    solution,
    use_personal_link,
    write,
    wrong_program,
)

pytestmark = [pytest.mark.chromium, pytest.mark.docker]
ROSTER = "Given name,Surname\nAna,Vega\nBen,Soto\nCai,Ruiz\nDani,Paz\nEva,Núñez\nFran,Gil"
MISTAKE = "counts-all-failures"


@pytest.fixture
def host(tmp_path, module):
    shell = shell_with_docker(tmp_path, f"stoplab-test-{uuid.uuid4().hex[:8]}")
    shell.address = f"http://localhost:{shell.environment['LAB_PORT']}"
    try:
        shell.owners_link = re.search(r"http\S+/link/\S+", shell.lab("up").stdout)[0]
        shell.lab("class", "create", "4B", "--zone", "Europe/Madrid")
        shell.lab("class", "import", "4B", "-", typed=ROSTER)
        assign = ("class", "assign", "4B")
        shell.lab(*assign, "agent-loop", "--period", "Autumn", "--due", "2020-12-01")
        shell.lab(*assign, module.id, "--period", "Spring", "--weight", "3")
        yield shell
    finally:
        remove_lab(shell)


def test_a_teacher_follows_a_lesson_comments_and_exports_the_totals(host, new_page, module):
    sheet = json.loads(host.lab("class", "links", "4B", "--json").stdout)
    links = {one["name"].split()[0]: one["link"] for one in sheet}
    teacher = new_page(viewport=LAPTOP)
    teacher.goto(host.owners_link)
    link(teacher, "Classes").click()
    link(teacher, "4B").click()
    link(teacher, "Live").click()
    expect(teacher.locator(".tile.absent")).to_have_count(6)

    def arrives(name, program=None):
        page = new_page()
        use_personal_link(page, links[name], name.lower())
        page.goto(f"{host.address}/modules/{module.id}")
        expect(page.locator("#hand")).to_contain_text("Staff can see your files")
        if program:
            button(page, "Begin in Python").click()
            expect_saved(page)
            write(page, program)
        return page

    for name, program, points in (
        ("Eva", solution(module), 20),
        ("Cai", wrong_program(module, MISTAKE), 18),
    ):
        check(page := arrives(name, program), f"{points} of 20")
        page.close()
    ben = arrives("Ben", wrong_program(module, MISTAKE))
    check(ben, "18 of 20")
    check(ben, "18 of 20")
    ana = arrives("Ana", 'print("I am Ana Vega")\nprint(usde)\n')
    expect_saved(ana)
    command(ana, "lab run; lab run; lab run")
    ana.locator("#hints [data-hint]").click()
    expect(ana.locator("#hints .hint")).to_have_count(1)
    dani = arrives("Dani")
    button(dani, "Raise my hand").click()
    expect(dani.locator("#hand")).to_contain_text("You are next.")

    # The page has been open all along, and has not been reloaded.
    message = module.message_of(MISTAKE).en
    expect(teacher.locator(".tile.raised")).to_have_count(1)
    expect(teacher.locator(".tile")).to_contain_text(
        [
            "No run or check yet",
            re.compile(r"Step 1.*1 hint.*3. Crash: NameError", re.S),
            re.compile(rf"Step 6.*18/20.*2. {message}", re.S),
            message,
            "Finished",
            "Absent",
        ]
    )
    expect(teacher.locator("main")).not_to_contain_text(re.compile("Vega|Soto|Ruiz|Paz|Gil"))
    link(teacher, "Show names").click()
    order = ["Dani Paz", "Ana Vega", "Ben Soto", "Cai Ruiz", "Eva Núñez", "Fran Gil"]
    expect(teacher.locator(".tile a")).to_have_text(order)
    expect(teacher.locator(".group .who-in")).to_have_text(["Ben Soto, Cai Ruiz", "Ana Vega"])
    expect(teacher.locator(".group .guide").first).to_contain_text("failures in a row")

    button(teacher, "Take Dani Paz").click()
    expect(dani.locator("#hand")).to_contain_text("is coming to help you.")
    button(teacher, "Close Dani Paz").click()
    expect(teacher.locator("#hands")).to_contain_text("No hand is raised.")
    link(teacher, "Project a run B").click()
    expect(teacher.locator(".timeline")).to_contain_text("I am ■■■ ■■■")
    teacher.go_back()

    link(teacher, "Ana Vega").click()
    expect(teacher.locator("#runs")).to_contain_text("NameError")
    write(ana, "print('never run or checked')\n")
    expect(teacher.locator("#files")).to_contain_text("never run or checked")
    link(teacher, "← Live").click()
    link(teacher, "Ben Soto").click()
    link(teacher, "Open the attempt, and comment on it").click()
    teacher.locator("#new-comment [name=line]").fill("3")
    teacher.get_by_label("Your comment").fill("When does the count go back to 0?")
    button(teacher, "Save the comment").click()
    ben.locator(".new-comments a").click()
    expect(ben.locator("#comments")).to_contain_text("When does the count go back to 0?")
    expect(button(dani, "Raise my hand")).to_be_visible()

    link(teacher, "Export").click()
    with teacher.expect_download() as download:
        teacher.locator("button[value=csv]").click()
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    totals = [f"{title} (out of 10)" for title in ("Total: Autumn", "Total: Spring", "Year total")]
    # Autumn's work is missing, so it is a 0 of weight 1. Spring's has weight 3 and no due time.
    assert [[row["Surnames"], *map(row.get, totals)] for row in rows] == [
        ["Gil", "0", "", "0"],
        ["Núñez", "0", "10", "7.5"],  # (0 + 3 * 20/20) / 4 of 10
        ["Paz", "0", "", "0"],
        ["Ruiz", "0", "9", "6.75"],  # (0 + 3 * 18/20) / 4 of 10
        ["Soto", "0", "9", "6.75"],
        ["Vega", "0", "", "0"],
    ]
