"""The lab's side of `lab doctor`: it marks a known program, and opens a workspace.

Nothing is stored. Each route answers with `findings`, a list of [whether all is well, a sentence].
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from flask import Blueprint

from stoplab.guest import probe
from stoplab.messages import _
from stoplab.queue.graders import Graders
from stoplab.store.tables import OWNER
from stoplab.web.context import lab, language
from stoplab.workspaces.interface import Size, Workspace
from stoplab.workspaces.terminals import TerminalSession
from stoplab_ai.text import Text
from stoplab_grader.course.module import Module, as_submission
from stoplab_grader.errors import StoplabError
from stoplab_grader.runtime import Runtime
from stoplab_grader.service import GradeRequest

routes = Blueprint("probe", __name__, url_prefix="/probe")
PERSON = "probe"
"""Whose the throw-away workspace is. Nobody has this id, so its token opens nothing."""
_SHELL_SECONDS = 60
_one_at_a_time = threading.Lock()


@routes.post("/marking")
def marking() -> dict[str, object]:
    course, urls = lab().course(), lab().settings.grader_urls
    module = min(course.modules, key=lambda one: one.id in course.own)
    return _answer(_mark(module, url) for url in urls)


@routes.post("/workspace")
def workspace() -> dict[str, object]:
    with _one_at_a_time:
        return _answer([_open_workspace()])


def _mark(module: Module, url: str) -> tuple[bool, Text]:
    settings = lab().settings
    runtime = Runtime.PYTHON if Runtime.PYTHON in module.solutions else next(iter(module.solutions))
    request = GradeRequest(
        module=module.id,
        version=module.version,
        submission=as_submission(module.files(runtime, language())),
        seed=0,
        language=language(),
    )
    graders = Graders([url], settings.grader_token, are_confined=not settings.unconfined)
    report = graders.grade(request, lambda _news: None)
    if report.error:
        text = _("The grader at {url} could not mark a program. {reason}")
    elif report.score != report.max_score:
        text = _(
            "The grader at {url} gave the solution of {module} only {score} of {most}. If the "
            "server is not overloaded, `lab verify {module}` shows what fails."
        )
    else:
        text = _("The grader at {url} gave the solution of {module} full marks.")
    facts = {"reason": report.error, "score": report.score, "most": report.max_score}
    is_well = not report.error and report.score == report.max_score
    return is_well, text.format(url=url, module=module.id, **facts)


def _open_workspace() -> tuple[bool, Text]:
    """A lab without Docker has only the owner's workspace, and gives it a further shell."""
    workspaces = lab().workspaces
    person = PERSON if workspaces.has(PERSON) else OWNER
    if workspaces.running() >= lab().settings.max_workspaces:
        return True, _("Every workspace is in use, so no further one was opened.")
    try:
        try:
            with workspaces.held(person):
                workspaces.ask(person, "look", module=PERSON, path=f"{PERSON}/none", watched=[])
                failures = list(_failures_in(workspaces.of(person), is_owners=person == OWNER))
        finally:
            workspaces.delete(PERSON)
    except StoplabError as error:
        failures = [error.text]
    if failures:
        return False, Text.join(_("A workspace does not work."), *failures)
    return True, _("A workspace opened with its terminal, and the mock AI answered in it.")


def _failures_in(opened: Workspace, *, is_owners: bool) -> Iterator[Text]:
    terminal, output = TerminalSession(opened.open_shell(language(), Size(24, 200))), b""
    deadline = time.monotonic() + _SHELL_SECONDS
    try:
        with suppress(OSError):  # The shell has ended, which shows in its output.
            terminal.type(f"{probe.script(is_owners=is_owners)}\n".encode())
        for piece in terminal.follow(1):
            output += piece
            if probe.END in output or time.monotonic() > deadline:
                break
    finally:
        terminal.shell.end()
    return probe.failures_in(output)


def _answer(findings: Iterable[tuple[bool, Text]]) -> dict[str, object]:
    return {"findings": [(is_well, text.say(language())) for is_well, text in findings]}
