"""The parts of a lesson page that change as the learner works."""

import hashlib
from dataclasses import dataclass

from markupsafe import Markup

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
    steps_passed: int
    attempt: str | None
    is_waiting: bool
    summary: str
    """What a screen reader announces once the attempt is marked."""

    @property
    def stamps(self) -> dict[str, str]:
        """A digest of each part. A page sends these back, and gets only the parts that changed."""
        return {n: hashlib.sha256(html.encode()).hexdigest()[:10] for n, html in self.parts.items()}


def panels_of(progress: ModuleProgress) -> LessonPanels:
    module = progress.view()
    latest = progress.latest()
    attempt = attempts.view_of(latest) if latest else None
    report = attempt.report if attempt else None
    news = news_of(report, progress.passed_before(latest.created_at)) if latest and report else None
    early = attempt and early_failure(module, attempt)
    return LessonPanels(
        parts={
            "steps": macro("progress", "steps", module),
            "tasks": macro("lesson", "tasks", module),
            "hints": macro("progress", "hints", module, progress.hints()),
            "report": macro("progress", "check", module, attempt, news, early),
            "run": macro("progress", "run", workspace_run(progress)),
        },
        steps_passed=module.steps_passed,
        attempt=attempt.id if attempt else None,
        is_waiting=bool(attempt and attempt.status is AttemptStatus.WAITING),
        summary=_summary(attempt, news).say(progress.language) if attempt else "",
    )


def _summary(attempt: AttemptView, news: News | None) -> Text:
    report = attempt.report
    if not report or report.status == "error":
        return _("This could not be marked. It is our failure, and no mark has changed.")
    parts = [_("{score} of {most} points", score=report.score, most=report.max_score)]
    parts += [news.text] if news else []
    if failure := report.first_failure:
        parts.append(_("Not passed: {title}", title=failure.title))
    return Text.join(*parts, separator=". ")
