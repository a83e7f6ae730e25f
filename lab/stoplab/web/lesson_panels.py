"""The parts of a lesson page that change as the learner works."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup
from pydantic_core import to_json

from stoplab.api.report_text import News, early_failure, news_of
from stoplab.api.schemas import AttemptStatus, AttemptView
from stoplab.learning.progress import ModuleProgress
from stoplab.learning.runs import workspace_run
from stoplab.messages import _
from stoplab.store import attempts
from stoplab.web.markup import macro
from stoplab_ai.text import Text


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
    module = progress.view()
    latest = progress.latest()
    attempt = attempts.view_of(latest, progress.language) if latest else None
    report = attempt.report if attempt else None
    news = news_of(report, progress.passed_before(latest.created_at)) if latest and report else None
    early = attempt and early_failure(module, attempt)
    calls: dict[str, tuple[str, str, *tuple[object, ...]]] = {
        "steps": ("progress", "steps", module),
        "tasks": ("lesson", "tasks", module),
        "hints": ("progress", "hints", module, progress.hints()),
        "report": ("progress", "check", module, attempt, news, early),
        "run": ("progress", "run", workspace_run(progress)),
    }
    stamps = {name: _digest(to_json([progress.language, call])) for name, call in calls.items()}
    return LessonPanels(
        parts={name: macro(*calls[name]) for name in calls if known.get(name) != stamps[name]},
        stamps=stamps,
        steps_passed=module.steps_passed,
        attempt=attempt.id if attempt else None,
        is_waiting=bool(attempt and attempt.status is AttemptStatus.WAITING),
        summary=_summary(attempt, news).say(progress.language) if attempt else "",
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]


def _summary(attempt: AttemptView, news: News | None) -> Text:
    report = attempt.report
    if not report or report.status == "error":
        return _("This could not be marked. It is our failure, and no mark has changed.")
    parts = [_("{score} of {most} points", score=report.score, most=report.max_score)]
    parts += [news.text] if news else []
    if failure := report.first_failure:
        parts.append(_("Not passed: {title}", title=failure.title))
    return Text.join(*parts, separator=". ")
