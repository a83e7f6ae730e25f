"""What the live pages show beyond the tiles: a trouble in words, a learner's runs and files."""

from collections.abc import Sequence
from datetime import datetime
from statistics import mode
from typing import NamedTuple

from pydantic import ValidationError

from stoplab.api import crash_kinds
from stoplab.api.runs import RunView
from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.live import LiveLesson
from stoplab.classroom.masking import Mask
from stoplab.classroom.tiles import Tile, Trouble
from stoplab.guest.viewing import MOST_FILES, shown_text
from stoplab.messages import _
from stoplab.store import attempts
from stoplab.store.class_tables import Member
from stoplab.store.tables import Attempt
from stoplab.web.context import lab, language
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader.course.advice import advice_in
from stoplab_grader.errors import InputError, LabError

_CRASHES = {
    crash_kinds.ENDLESS: _("The program does not stop"),
    crash_kinds.OTHER: _("The program crashes"),
}
_ON_A_CRASH = _(
    "Project the run. Read the error's last line together, find the line that it names, and ask "
    "what the program expected there."
)
_ON_AN_ENDLESS_RUN = _("Project the run, and ask what would have to change for the loop to end.")


class ShownRun(NamedTuple):
    at: datetime
    view: RunView
    trouble: Trouble | None
    attempt: Attempt | None = None
    """It is set if this is the failing case of a check."""


class Files(NamedTuple):
    texts: list[tuple[str, str | None]]
    """Each path with its text, which is None if it cannot be shown."""
    why_not_current: Text | None = None
    attempt: Attempt | None = None
    """The attempt from which they come, if they are not the current ones."""


class _Viewed(Frozen):
    files: dict[str, str | None]


def in_words(lesson: LiveLesson, trouble: Trouble) -> Text:
    if name := trouble.mistake:
        return (lesson.module and lesson.module.message_of(name)) or Text(name, name)
    return _CRASHES.get(trouble.crash or "") or _("Crash: {error}", error=trouble.crash)


def advice_for(lesson: LiveLesson, trouble: Trouble, group: Sequence[Tile]) -> str | None:
    """Return the guide's advice for a mistake, or else for the step that most of them are on."""
    if trouble.crash:
        is_endless = trouble.crash == crash_kinds.ENDLESS
        return (_ON_AN_ENDLESS_RUN if is_endless else _ON_A_CRASH).say(language())
    advice = advice_in(lesson.module.guides[language()]) if lesson.module else {}
    if trouble.mistake in advice:
        return advice[trouble.mistake]
    index = mode(tile.step for tile in group)
    if not (general := advice.get(lesson.scope.steps[index].id)):
        return None
    text = _("On step {number} in general: {advice}", number=index + 1, advice=general)
    return text.say(language())


def latest_work(lesson: LiveLesson, member: Member, mask: Mask | None) -> list[ShownRun]:
    """Return the learner's last run and their last marked check, with the newer first."""
    runs = []
    if run := lesson.last_run(member):
        view = RunView.model_validate_json(run.view).in_language(language())
        crash = run.recent[-1][2] if run.recent else None
        runs.append(ShownRun(run.created_at, view, Trouble(crash=crash) if crash else None))
    attempt = lesson.last_attempt(member, Attempt.status == AttemptStatus.GRADED)
    if attempt and (result := attempt.result):
        report = attempts.view_of(attempt, language()).report
        view = RunView.of_check(report.first_failure if report else None) or RunView(trace=())
        trouble = Trouble.of(result.mistake, result.crash)
        runs.append(ShownRun(attempt.created_at, view, trouble, attempt))
    runs.sort(key=lambda one: one.at, reverse=True)
    return [one._replace(view=mask.run(one.view)) for one in runs] if mask else runs


def current_files(lesson: LiveLesson, member: Member, mask: Mask | None) -> Files:
    """Read the module's folder. If the workspace cannot be asked, the last attempt stands in."""
    files = _files_of(lesson, member)
    if not mask:
        return files
    masked = [(mask.text(path), text and mask.text(text)) for path, text in files.texts]
    return files._replace(texts=masked)


def _files_of(lesson: LiveLesson, member: Member) -> Files:
    assert lesson.column
    try:
        module = lesson.column.assignment.module
        if answer := lab().workspaces.ask_if_running(member.person_id, "view", module=module):
            return Files(list(_Viewed.model_validate(answer).files.items())[:MOST_FILES])
        why = _("Their lab is not running, so its files cannot be read now.")
    except (InputError, LabError, ValidationError):
        why = _("Their lab does not answer just now, so its files cannot be read.")
    if not (attempt := lesson.last_attempt(member)):
        return Files([], why)
    sent = sorted(attempt.files, key=lambda file: (file.path != attempt.entry, file.path))
    return Files(
        [(file.path, shown_text(file.content)) for file in sent[:MOST_FILES]], why, attempt
    )
