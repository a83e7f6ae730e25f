"""Shows a report: the mark, the steps, and the one thing to mend next."""

from collections.abc import Callable, Sequence

from stoplab.api.report_text import EVENT_LABELS, STEP_WORDS, News
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.report import CheckResult, Event, Example, Report, Status

_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red")}
_NOT_YET = ("·", "dim")
_STYLES = {
    **dict.fromkeys(("given", "cut"), "dim"),
    **dict.fromkeys(("reply", "call"), "cyan"),
    **dict.fromkeys(("error", "stderr"), "yellow"),
    "answer": "magenta",
}


def status_of(report: Report) -> ExitStatus:
    if report.status == "error":
        return ExitStatus.OUR_ERROR
    return ExitStatus.ALL_WELL if report.score == report.max_score else ExitStatus.FALLS_SHORT


def show_report(
    out: Terminal,
    report: Report,
    name: str,
    replay: Callable[[str], str],
    *,
    everything: bool,
    news: News | None = None,
) -> None:
    """Show the first failing check, or `everything`. `replay` returns a case's command."""
    if report.status == "error":
        out.say(_("This could not be marked. It is our failure, and no mark has changed."), "red")
        out.say(report.error or "")
        return
    points = _("{score} of {most} points", score=report.score, most=report.max_score)
    out.say(f"{report.module}, {report.file or name}: {out.words(points)}", "bold")
    out.say()
    _show_steps(out, report, everything=everything)
    if news:
        out.say()
        out.say(news.text, "bold green" if news.has_advanced else "bold yellow")
    for note in report.notes:
        out.say()
        out.say(note, "yellow")
    failed = [check for check in report.checks if check.example]
    mistakes = () if news and news.hides_mistakes and not everything else report.mistakes
    shown: set[str] = set()
    tracebacks: set[str | None] = set()
    for check in failed if everything else failed[:1]:
        assert check.example
        out.say()
        out.say(_("Not passed: {title}", title=check.heading), "bold red")
        example = check.example
        if example.traceback in tracebacks:
            example = example.model_copy(update={"traceback": None})
        tracebacks.add(example.traceback)
        out.say(_("The smallest case that fails is “{case}”.", case=example.case))
        out.say()
        if example.case not in shown:
            show_events(out, example.trace)
        shown.add(example.case)
        show_difference(out, example)
        for mistake in mistakes if check is failed[0] else ():
            out.say()
            out.say(mistake.message, "bold yellow")
        out.say()
        out.commands((_("Replay this case"), replay(example.case)))


def show_events(out: Terminal, events: Sequence[Event]) -> None:
    nothing = _("(nothing)")
    out.rows([(EVENT_LABELS[e.kind], e.text or nothing, _STYLES.get(e.kind, "")) for e in events])
    if events:
        out.say()


def show_difference(out: Terminal, example: Example) -> None:
    rule = [(_("The rule"), example.rule.text, "")] if example.rule else []
    out.rows([*rule, (_("Expected"), example.expected, "green"), (_("Got"), example.actual, "red")])
    show_crash(out, example.traceback, example.advice)


def show_crash(out: Terminal, traceback: str | None, advice: Text | str | None) -> None:
    if traceback:
        out.say()
        out.verbatim(traceback, indent=4)
    if advice:
        out.say()
        out.say(advice, "yellow")


def _show_steps(out: Terminal, report: Report, *, everything: bool) -> None:
    for number, step in enumerate(report.steps, 1):
        mark, style = _MARKS.get(step.status, _NOT_YET)
        word = STEP_WORDS[step.status]
        out.say(f"{mark} {number}. {step.title} ({out.words(word)})", style, indent=2)
        for check in report.checks if everything else ():
            if check.step == step.id:
                _show_check(out, check)


def _show_check(out: Terminal, check: CheckResult) -> None:
    mark, style = _MARKS.get(check.status, _NOT_YET)
    points = _("skipped") if check.status is Status.SKIPPED else f"{check.score}/{check.max_score}"
    out.say(f"{mark} {check.title} ({out.words(points)})", style, indent=7)
