"""A running lab with a class at work in it, and a walk through every page that it has."""

import re
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from playwright.sync_api import expect
from sqlalchemy import select

from stoplab.api.schemas import NewAttempt
from stoplab.bundle import course_folder
from stoplab.classroom.module_access import ModuleAccess
from stoplab.learning.progress import submit
from stoplab.queue.jobs import Job, store_report
from stoplab.settings import PublicUrl, read_settings
from stoplab.store.class_tables import Member
from stoplab.store.database import open_database
from stoplab.tls import caddy
from stoplab.tls.certificate import SERVED_FILE
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.grading.grade import grade
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.process import ProcessSandbox
from stoplab_grader.submission.model import Submission

from tests.labs import shell_without_docker
from tests.school import PASSWORD
from tests.tabs import write, wrong_program
from tests.walks import classes, feedback, live, term, uploads

WALKS = (live, feedback, term, classes, uploads)
ROSTER = "Name,Email\n" + "\n".join(
    f"{alias},{alias.lower()}@example.org" * (n > 0) or f"{alias},"
    for n, alias in enumerate(("Tejón", "Lince", "Nutria", "Zorro", "Mirlo", "Erizo", "Garza"))
)


@contextmanager
def showroom(folder, module, language="en"):
    shell = shell_without_docker(folder)
    shell.address = f"http://localhost:{shell.environment['LAB_PORT']}"
    try:
        shell.lab("up")
        shell.lab("class", "create", "4B", "--zone", "Europe/Madrid")
        shell.lab("class", "import", "4B", "-", typed=ROSTER)
        shell.lab("class", "assign", "4B", module.id, "--due", "2026-03-10", "--penalty", "10")
        shell.lab("class", "assign", "4B", "agent-loop", "--to-step", "3", "--due", "2099-03-10")
        _add_attempts(shell, module, language)
        shell.lab("class", "override", "4B", "Zorro", module.id, "9", "--comment", "Oral")
        shell.lab("class", "comment", "4B", "Zorro", module.id, "MAX_STEPS?")
        shell.lab("class", "remove", "4B", "Erizo")
        shell.lab("class", "create", "4C", "--zone", "Europe/Madrid")
        yield shell
    finally:
        shell.lab("down")


def _add_attempts(shell, module, language):
    """Store and mark attempts directly, since a lab without Docker runs no learner's code."""
    sources = (wrong_program(module, "budget-before-done"), module.program(Runtime.PYTHON, "en"))
    programs = [Submission.of_source(Runtime.PYTHON, source) for source in sources]
    reports = [grade(module, one, ProcessSandbox(), 1, Language(language)) for one in programs]
    database = open_database(read_settings(shell.environment).data / "lab.sqlite")
    course = load_course(course_folder())
    with database.begin() as session:
        for n, member in enumerate(session.scalars(select(Member).order_by(Member.name)).all()[2:]):
            new = NewAttempt(module=module.id, submission=programs[n % 2])
            module_access = ModuleAccess(
                session, member.person, course, datetime(2026, 3, 8 + n, 10)
            )
            attempt = submit(module_access, uuid.uuid4().hex, new, language)
            store_report(session, Job(attempt.id, 0), reports[n % 2], is_last=True)
    database.engine.dispose()


def _serve_own_certificate(shell):
    """Write what the `https` service would, which a lab without Docker lacks."""
    (folder := read_settings(shell.environment).tls_folder).mkdir(exist_ok=True)
    served, _pair = caddy.choose(
        PublicUrl.parse("https://localhost"), None, folder, datetime.now(UTC)
    )
    (folder / SERVED_FILE).write_text(served.model_dump_json())


@dataclass
class Tour:
    """Opens the showroom's pages. No wording is relied on, so any language works."""

    shell: Any
    page: Any
    module: Any
    class_path: str = ""

    def go(self, path):
        self.page.goto(f"{self.shell.address}{path}")
        return path.strip("/").replace("/", "-") or "front"

    def send(self, form):
        self.follow(f"form[action*='{form}'] button")

    def follow(self, selector):
        with self.page.expect_navigation():
            self.page.locator(selector).first.click()


def every_page(shell, page, module, language="en"):
    """Open each page in turn and yield its name."""
    tour = Tour(shell, page, module)
    go, send, follow = tour.go, tour.send, tour.follow
    go(f"/?lang={language}")
    yield from map(go, ("/", f"/modules/{module.id}", "/sign-in", "/join", "/nothing"))
    page.locator("[data-opens=reading]").click()
    yield "preferences"
    page.goto(shell.lab("link").stdout.strip())
    expect(page.locator(".who")).to_be_visible()
    go(f"/modules/{module.id}")
    yield "lesson-unbegun"
    send("/start")
    expect(page.locator("#file option")).to_have_count(1)
    expect(page.locator(".cm-line").nth(5)).to_be_attached()
    page.locator("[data-cell=first-reply] input").first.check()
    page.locator("[data-hint]").click()
    expect(page.locator(".hint")).to_be_visible()
    yield "lesson"
    page.locator("[popovertarget]").click()
    yield "file-menu"
    page.locator("[data-opens=delete-file]").click()
    yield "delete-file"
    page.keyboard.press("Escape")
    write(page, "def broken(:\n    pri")
    page.keyboard.press("Control+f")
    expect(page.locator("#syntax")).to_be_visible()
    yield "search"
    page.keyboard.press("Escape")
    write(page, wrong_program(module, "budget-before-done"))
    page.locator("#run-program").click()
    expect(page.locator("#run .timeline")).to_be_attached()
    yield "terminal"
    page.locator("#run-tab").click()
    yield "run"
    page.locator("#check").click()
    expect(page.locator("#report .mistake")).to_be_visible()
    yield "report"
    write(page, "print(usde)")
    expect(page.locator("#stale")).to_be_visible()
    page.locator("#history-tab").click()
    expect(page.locator(".changes ins")).to_be_visible()
    yield "earlier-versions"
    page.locator("#check").click()
    page.locator("#report [data-line]").first.click()
    expect(page.locator(".marked-line")).to_be_visible()
    yield "crash"
    paths = (f"/modules/{module.id}/guide", f"/modules/{module.id}/solution", "/account", "/school")
    yield from map(go, paths)
    page.locator("[name=name]").fill("Tutor")
    send("/instructors")
    go("/school")
    follow("[href^='/school/people/']")
    yield "person"
    go("/school/backups")
    send("/school/backups")
    yield "backups"
    follow("[href$='/bring-back']")
    yield "bring-back"
    _serve_own_certificate(shell)
    yield from map(go, ("/school/status", "/certificate"))
    go("/")
    yield "front-signed-in"
    follow("[href^='/pages/']")
    yield "closing-page"
    yield go("/classes")
    follow("h2 a")
    class_path = tour.class_path = re.sub(".*(/classes/)", r"\1", page.url)
    yield "gradebook"
    follow("thead a[href*='/assignments/']")
    yield "assignment"
    page.locator("[name=penalty]").fill("25")
    follow("form:has([name=penalty]) button")
    yield "confirmation"
    go(f"{class_path}?names=1")
    follow("tr:last-child a.points")
    yield "mark"
    follow("[href*='/attempts/']")
    yield "attempt"
    follow("h2 a")
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    yield "learner"
    for walk in WALKS:
        yield from walk.staff_pages(tour)
    for name in ("assignments", "export", "history", "settings", "learners"):
        go(f"{class_path}/{name}")
        yield name
    page.locator("[name=lines]").fill("a@example.org\nnot@an address@")
    send("/preview")
    yield "refusal"
    page.locator("[name=lines]").fill(
        f"{ROSTER}\nTopo,topo@example.org\nOso,lince@example.org".replace(
            "\nLince,lince@example.org", ""
        )
    )
    send("/preview")
    yield "preview"
    go(f"{class_path}/learners")
    send("/links")
    yield "links"
    link = page.locator(".slips code").last.inner_text()
    go(f"{class_path}/learners")
    code = page.locator(".class-code").inner_text()
    send("/sign-out")
    go(f"/join?code={code}")
    page.locator("[name=username]").fill("nutria")
    page.locator("[name=password]").fill(PASSWORD)
    send("/join")
    page.goto(shell.lab("link").stdout.strip())
    expect(page.locator("[href='/school']")).to_be_visible()
    go(f"{class_path}/learners")
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    yield "lookalike"
    page.goto(link)
    page.locator("summary").click()
    yield "personal-link"
    page.locator("[name=password]").first.fill(PASSWORD)
    send(link[-19:])
    yield "front-learner"
    for walk in WALKS:
        yield from walk.learner_pages(tour)
    yield go("/account/marks")
    page.evaluate("new BroadcastChannel('signed-in').postMessage('another')")
    expect(page.locator(".instead")).to_be_visible()
    yield "closed"
