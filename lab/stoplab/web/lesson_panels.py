"""The parts of a lesson page that change as the learner works."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC
from functools import partial

from markupsafe import Markup
from pydantic_core import to_json

from stoplab.api.changes import own_files, version_of
from stoplab.api.report_text import News, early_failure, news_of
from stoplab.api.schemas import AttemptStatus, AttemptView, ModuleView
from stoplab.learning.answers import answers_of
from stoplab.learning.progress import ModuleProgress, course_view
from stoplab.learning.runs import workspace_run
from stoplab.messages import _
from stoplab.store import attempts
from stoplab.store.tables import Attempt
from stoplab.web.markup import SectionState, macro, markdown
from stoplab_ai.text import Text
from stoplab_grader.runtime import Runtime


@dataclass(frozen=True)
class LessonPanels:
    parts: dict[str, Markup]
    """The HTML of each part that the page does not have yet."""
    stamps: dict[str, str]
    """A digest of what each part shows. A page sends these back."""
    steps_passed: int
    attempt: str | None
    is_waiting: bool
    summary: str
    """What a screen reader announces once the attempt is marked."""


def panels_of(progress: ModuleProgress, known: Mapping[str, str]) -> LessonPanels:
    """Render the parts whose stamps differ from the `known` ones."""
    module, hints, run = progress.view(), progress.hints(), workspace_run(progress)
    latest = progress.latest()
    attempt = attempts.view_of(latest, progress.language) if latest else None
    report = attempt.report if attempt else None
    news = news_of(report, progress.passed_before(latest.created_at)) if latest and report else None

    def report_part() -> Markup:
        early = attempt and early_failure(module, attempt)
        about = latest and _about(latest)
        after = _module_after(progress, module)
        return macro("progress", "check", module, attempt, about, news, early, hints, after)

    # Each part has what it shows, and a function that renders it.
    parts: dict[str, tuple[object, Callable[[], Markup]]] = {
        "lesson": (
            progress.runtime,
            partial(lesson_text, progress, progress.runtime, is_live=True),
        ),
        "steps": (module, partial(macro, "progress", "steps", module)),
        "tasks": (module, partial(macro, "lesson", "tasks", module)),
        "hints": ((module, hints), partial(macro, "progress", "hints", module, hints)),
        "report": ((module, attempt, news, hints), report_part),
        "run": (run, partial(macro, "progress", "run", run)),
        "end": (module, lambda: macro("progress", "end", _module_after(progress, module))),
    }
    stamps = {name: _digest(to_json([progress.language, part[0]])) for name, part in parts.items()}
    return LessonPanels(
        parts={name: part[1]() for name, part in parts.items() if known.get(name) != stamps[name]},
        stamps=stamps,
        steps_passed=module.steps_passed,
        attempt=attempt.id if attempt else None,
        is_waiting=bool(attempt and attempt.status is AttemptStatus.WAITING),
        summary=_summary(attempt, news).say(progress.language) if attempt else "",
    )


def lesson_text(progress: ModuleProgress, runtime: Runtime, *, is_live: bool) -> Markup:
    module, answers, sections = progress.module, answers_of(progress) if is_live else {}, []
    for section in module.lessons[progress.language].sections:
        state = SectionState(answers, module.gap(runtime, section.id)) if is_live else None
        sections.append((section, markdown(section.for_runtime(runtime), state)))
    return macro("lesson", "text", sections, module.steps, progress.steps_passed, is_live)


def _about(attempt: Attempt) -> dict[str, object]:
    """Return when an attempt was made, and its files' versions, which tell if a report is old."""
    files = own_files(attempt.entry, {file.path: file.content for file in attempt.files})
    versions = {f"{attempt.module}/{name}": version_of(data) for name, data in files.items()}
    return {"at": attempt.created_at.replace(tzinfo=UTC), "versions": versions}


def _module_after(progress: ModuleProgress, module: ModuleView) -> ModuleView | None:
    """Return the module to go on to, once this one is finished."""
    if module.steps_passed < len(module.steps):
        return None
    return course_view(progress.module_access, progress.language).after(module.id)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]


def _summary(attempt: AttemptView, news: News | None) -> Text:
    report = attempt.report
    if not report or report.status == "error":
        return _("This could not be marked. It is our failure, and no mark has changed.")
    parts = [_("{score} of {most} points", score=report.score, most=report.max_score)]
    parts += [news.text] if news else []
    if (failure := report.first_failure) and not (news and news.has_advanced):
        parts.append(_("Not passed: {title}", title=failure.title))
    return Text.join(*parts, separator=". ")
