"""The real web app in this process, with the tiny module and no queue, and people to use it."""

import copy
import csv
import io
import re
import uuid
from html import unescape

from sqlalchemy import select

from stoplab.accounts.tokens import workspace_token
from stoplab.api.schemas import NewAttempt
from stoplab.classroom.module_access import ModuleAccess
from stoplab.learning.progress import submit
from stoplab.queue.jobs import Job, store_report
from stoplab.settings import read_settings
from stoplab.store.tables import Attempt, Person
from stoplab.uploads.serving import SchoolLibrary
from stoplab.web.app import create_app
from stoplab.web.context import Lab
from stoplab.workspaces.local import FolderWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_ai.text import Language
from stoplab_grader.report import CheckResult, Example, NamedMistake, Report, StepResult
from stoplab_grader.submission.model import Submission

from tests.tiny import write_tiny

PASSWORD = "three plain words"
SECRET, KEY = "a secret for tests", "the owner's key"
JSON = {"Accept": "application/json"}
_APPS = {}
PROGRAM = Submission(entry="a.py", files={"a.py": b"print('<b>anas-code</b>')"})


def app_for(lab):
    """Return an app for the lab. Most share their routes and templates, which are slow to build."""
    if lab.settings.public_url:
        return create_app(lab)
    if lab.settings.name not in _APPS:
        _APPS[lab.settings.name] = create_app(lab)
    app = copy.copy(_APPS[lab.settings.name])
    app.extensions = app.extensions | {"lab": lab}
    return app


def report_of(score, mistake=None, module=None):
    """Make a report for the tiny module, whose steps are worth 1 and 2. None makes our error.

    The points go to the steps in order. With `module`, its own steps and version are used.
    """
    worth = {c.step: c.points for c in module.checks} if module else {"ask": 1, "echo": 2}
    common = {"module": "echo", "seed": 1, "score": score, "language": "en"}
    common |= {"max_score": sum(worth.values()), "version": module and module.version}
    if score is None:
        return Report(status="error", error="No engine.", **common)
    checks = []
    for step, most in worth.items():
        got, score = min(score, most), max(score - most, 0)
        status = "passed" if got == most else "failed"
        example = Example(case="a", expected="a", actual="b", trace=()) if got < most else None
        result = {"status": status, "score": got, "max_score": most, "example": example}
        checks.append(CheckResult(id=step, step=step, title=step, **result))
    return Report(
        status="graded",
        checks=checks,
        steps=[StepResult(id=c.step, title=c.step, status=c.status) for c in checks],
        mistakes=[NamedMistake(id=mistake, message="A mistake.")] if mistake else [],
        **common,
    )


def fields_of(html, action):
    """Return the hidden fields and named buttons of the page's form for that address."""
    form = re.search(rf'<form [^>]*action="[^"]*{re.escape(action)}[^>]*>(.*?)</form>', html, re.S)
    hidden = re.findall(r'<(?:input type="hidden"|button[^>]*) name="(.*?)" value="(.*?)"', form[1])
    return {name: unescape(value) for name, value in hidden}


def words_of(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


class Browser:
    def __init__(self, app):
        self.client, self._tokens = app.test_client(), {}
        self._cookie_name = app.config["SESSION_COOKIE_NAME"]

    def get(self, path, status=200, **options):
        response = self.client.get(path, **options)
        response.get_data()
        response.close()
        assert status in (None, response.status_code), response.text
        return response

    def text(self, path):
        """Return the page's words, without its markup."""
        return words_of(self.get(path).text)

    def token(self):
        """Return a CSRF token. A page is opened for it only when the session has changed."""
        if self._session() not in self._tokens:
            token = re.search(r'name="csrf_token" value="(.+?)"', self.get("/sign-in").text)[1]
            self._tokens = {self._session(): token}
        return self._tokens[self._session()]

    def _session(self):
        cookie = self.client.get_cookie(self._cookie_name)
        return cookie and cookie.value

    def post(self, path, status=303, /, **form):
        response = self.client.post(path, data={"csrf_token": self.token(), **form})
        assert status in (None, response.status_code), response.text
        return response

    def call(self, method, path, status=200, **options):
        """Call the lab as a page's scripts do."""
        headers = JSON | {"X-CSRFToken": self.token()}
        response = self.client.open(path, method=method, headers=headers, **options)
        assert response.status_code == status, response.text
        return response.json

    def confirm(self, path, **form):
        """Send a form that asks first, and say yes. Return the words of the question."""
        asked = self.post(path, 200, **form).text
        self.post(path, **fields_of(asked, path))
        return words_of(asked)

    def script(self, path, status=200, /, **form):
        """Send a form as `lab class` does, which is never asked to confirm."""
        return self.call("POST", path, status, data=form)

    def links(self, path, **form):
        return re.findall(r"/link/[\w-]{19}", self.get(self.post(path, **form).location).text)

    def sign_in(self, username, status=303):
        self.post("/sign-in", status, username=username, password=PASSWORD)
        return self


class SchoolClass:
    """A class, in its instructor's browser."""

    def __init__(self, school, instructor, name, zone):
        self.school, self.browser = school, instructor
        self.path = instructor.post("/classes", name=name, zone=zone).location.rpartition("/")[0]
        self.id = self.path.rpartition("/")[2]

    def facts(self, part):
        return self.browser.call("GET", f"{self.path}/{part}")[part]

    @property
    def code(self):
        classes = self.browser.call("GET", "/classes")["classes"]
        return next(one["code"] for one in classes if self.path.endswith(one["id"]))

    def add(self, roster, status=200, answers=None):
        form = {f"row-{row}": answer for row, answer in (answers or {}).items()}
        said = self.browser.script(f"{self.path}/roster", status, lines=roster, **form)
        return said.get("message") or said["error"]

    def admit(self, name, username):
        """Let a listed learner in by a personal link, and return their browser."""
        (link,), browser = self.browser.links(f"{self.learner(name)}/reset"), self.school.visitor()
        browser.post(link, username=username, password=PASSWORD)
        return browser

    def hire(self, name, role, **form):
        browser = self.school.instructor(name)
        self.browser.post(f"{self.path}/staff", who=name, role=role, **form)
        return browser

    def join(self, username, **form):
        browser = self.school.visitor()
        browser.post("/join", code=self.code, username=username, password=PASSWORD, **form)
        return browser

    def assign(self, module="echo", **terms):
        self.browser.script(f"{self.path}/assignments", module=module, **terms)
        return self.facts("assignments")[-1]["id"]

    def learner(self, name):
        return f"{self.path}/learners/{self.place(name)}"

    def place(self, name):
        everyone = (
            self.facts("learners") + self.browser.call("GET", f"{self.path}/learners")["leavers"]
        )
        return next(one["id"] for one in everyone if name in (one["label"], one["login"]))

    def people(self):
        return [(one["name"], one["login"]) for one in self.facts("learners")]

    def mark(self, name):
        """Return the path of the learner's mark in the latest assignment."""
        return f"{self.learner(name)}/marks/{self.facts('assignments')[-1]['id']}"

    def override(self, name, points, comment="Aloud"):
        self.browser.post(f"{self.mark(name)}/override", points=points, comment=comment)

    def history(self):
        return self.browser.text(f"{self.path}/history?names=1")

    def rows(self, query=""):
        content = self.browser.get(f"{self.path}/marks?{query}").data.decode("utf-8-sig")
        return list(csv.reader(io.StringIO(content)))

    def marks(self, query=""):
        header, *rows = self.rows(query)
        return {row[0]: ",".join(row[4 : header.index("Surnames")]) for row in rows}


class School:
    def __init__(self, folder, database, **variables):
        environment = {"HOME": str(folder), "LAB_DATA": str(folder), **variables}
        self.settings, self.database = read_settings(environment), database
        self.settings.project.mkdir(exist_ok=True)
        self.folder = folder / "course"
        folders = (write_tiny(folder / "built-in"), write_tiny(self.folder), self.settings.approved)
        self.course = SchoolLibrary(*folders).course
        self.workspaces = Workspaces(FolderWorkspace(self.settings), None, folder)
        parts = (self.workspaces, Terminals(self.workspaces), SECRET, KEY)
        self.app = app_for(Lab(self.settings, self.course, database, *parts))
        self.owner = self.visitor()
        self.owner.post(self.owners_link())

    def owners_link(self):
        headers = JSON | {"Authorization": f"Bearer {KEY}"}
        link = self.app.test_client().post("/school/link", headers=headers).json["link"]
        return link.removeprefix(self.settings.address)

    def visitor(self):
        return Browser(self.app)

    def instructor(self, name):
        browser = self.visitor()
        (link,) = self.owner.links("/school/instructors", name=name)
        browser.post(link, username=name, password=PASSWORD)
        return browser

    def new_class(self, instructor=None, name="4B", zone="UTC"):
        return SchoolClass(self, instructor or self.owner, name, zone)

    def id_of(self, who):
        with self.database.read() as session:
            query = select(Person.id).filter_by(is_retired=False)
            by_login = session.scalar(query.where((Person.login == who) | (Person.id == who)))
            return by_login or session.scalars(query.filter_by(name=who)).one()

    def workspace(self, who):
        """Return a client with that person's workspace token."""
        client = self.app.test_client()
        with self.database.read() as session:
            person = session.get(Person, self.id_of(who))
        token = workspace_token(SECRET, person.id, person.resets)
        client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        return client

    def attempt(self, who, *reports, at=None, module="echo"):
        """Store an attempt that was sent `at` a time in UTC, and mark it with each report.

        It is one transaction, so a queue that is running never sees a marked attempt as waiting.
        """
        new, person = NewAttempt(module=module, submission=PROGRAM), self.id_of(who)
        with self.database.begin() as session:
            module_access = ModuleAccess(session, session.get(Person, person), self.course(), at)
            attempt = submit(module_access, uuid.uuid4().hex, new, Language.EN)
            for report in reports:
                self._mark(session, attempt.id, report)
        return attempt.id

    def mark(self, attempt_id, report):
        with self.database.begin() as session:
            self._mark(session, attempt_id, report)

    def _mark(self, session, attempt_id, report):
        attempt = session.get(Attempt, attempt_id)
        if not isinstance(report, Report):
            report = report_of(report, module=self.course().module(attempt.module))
        store_report(session, Job(attempt_id, attempt.round), report, is_last=True)

    def edit(self, *edits, name="echo"):
        """Edit the tiny module as its author would, or add a copy under another name."""
        write_tiny(self.folder, *edits, name=name)

    def waiting(self):
        with self.database.read() as session:
            return list(session.scalars(select(Attempt.id).filter_by(status="waiting")))
