"""Shows a report: the mark, the steps, and the one thing to mend next."""

from collections.abc import Callable, Iterator, Sequence

from stoplab.api.report_text import EVENT_LABELS, STEP_WORDS, News
from stoplab.api.schemas import Heading
from stoplab.cli.status import ExitStatus
from stoplab.cli.terminal import Terminal
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_ai.tokens import Usage
from stoplab_grader.report import (
    CheckResult,
    Count,
    Event,
    Example,
    Report,
    Scales,
    Status,
    StepResult,
    Totals,
)

_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red")}
_NOT_YET, _TO_DO = ("·", "dim"), ("→", "bold")
_STYLES = {
    **dict.fromkeys(("given", "placed", "command", "cut"), "dim"),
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
    has_advanced = bool(news and news.has_advanced)
    if has_advanced:
        number, title = report.steps_passed, report.steps[report.steps_passed - 1].title
        passed = _("✓ You have passed step {number}: {title}", number=number, title=title)
        out.say(passed, "bold green")
        out.say()
    points = _("{score} of {most} points", score=report.score, most=report.max_score)
    out.say(f"{report.module}, {report.file or name}: {out.words(points)}", "bold")
    out.say()
    _show_steps(out, report, everything=everything, has_advanced=has_advanced)
    if news and not has_advanced:
        out.say()
        out.say(news.text, "bold yellow")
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
        out.say(step_heading(report.steps, check.step), "bold")
        if has_advanced:
            out.say(_("Still to do: {title}", title=check.heading), "bold")
        else:
            out.say(_("Not passed: {title}", title=check.heading), "bold red")
        example = check.example
        if example.traceback in tracebacks:
            example = example.model_copy(update={"traceback": None})
        tracebacks.add(example.traceback)
        case = example.title or example.case
        if has_advanced:
            out.say(_("A case to begin with is “{case}”.", case=case))
        else:
            out.say(_("The smallest case that fails is “{case}”.", case=case))
        out.say()
        if example.case not in shown:
            show_run(out, example.trace, example.scales, example.totals)
        shown.add(example.case)
        show_difference(out, example, is_to_do=has_advanced)
        for mistake in mistakes if check is failed[0] else ():
            out.say()
            out.say(mistake.message, "bold yellow")
        out.say()
        out.commands((_("Replay this case"), replay(example.case)))


def step_heading(steps: Sequence[StepResult | Heading], step: str) -> Text:
    number, title = next((n, each.title) for n, each in enumerate(steps, 1) if each.id == step)
    return _("Step {number} of {count}: {title}", number=number, count=len(steps), title=title)


def show_run(out: Terminal, events: Sequence[Event], scales: Scales, totals: Totals) -> None:
    """Show a run's events, each call's tokens, and then what the whole run came to."""
    if not events:
        return
    if any(event.language not in (None, out.language) for event in events):
        note = _("This run was made in another language, and what it said is not translated.")
        out.say(note, "dim", indent=2)
    rows: list[tuple[Text | str, Text | str, str]] = []
    for event in events:
        text = event.text or _("(nothing)")
        rows.append((EVENT_LABELS[event.kind], text, _STYLES.get(event.kind, "")))
        rows += [("", _tokens(event.tokens), "dim")] if event.tokens else []
    out.rows(rows)
    out.say()
    if sums := list(_totals(scales, totals)):
        out.rows([(label, text, "") for label, text in sums])
        out.say()


def _totals(scales: Scales, totals: Totals) -> Iterator[tuple[Text, Text | str]]:
    if totals.steps:
        label = _("Budget used") if scales.budget else _("Steps used")
        yield label, _gauge(totals.steps, scales.budget)
    if totals.failures and (totals.failures.number or scales.failures):
        yield _("Most failures in a row"), _gauge(totals.failures, scales.failures)
    if totals.tokens.total:
        yield _("Cost of the run"), _tokens(totals.tokens)


def _gauge(count: Count, limit: int | None) -> Text | str:
    if count.is_more and limit:
        return _("more than {count}, with a limit of {limit}", count=count.number, limit=limit)
    if count.is_more:
        return _("more than {count}", count=count.number)
    return _("{count} of {limit}", count=count.number, limit=limit) if limit else str(count.number)


def _tokens(usage: Usage) -> Text:
    text = _("{total} tokens: {read} in, {written} out")
    return text.format(total=usage.total, read=usage.read, written=usage.written)


def show_difference(out: Terminal, example: Example, *, is_to_do: bool = False) -> None:
    rule = [(_("The rule"), example.rule.text, "")] if example.rule else []
    got = (_("So far"), example.actual, "") if is_to_do else (_("Got"), example.actual, "red")
    out.rows([*rule, (_("Expected"), example.expected, "green"), got])
    show_crash(out, example.traceback, example.advice)


def show_crash(out: Terminal, traceback: str | None, advice: Text | str | None) -> None:
    if traceback:
        out.say()
        out.verbatim(traceback, indent=4)
    if advice:
        out.say()
        out.say(advice, "yellow")


def _show_steps(out: Terminal, report: Report, *, everything: bool, has_advanced: bool) -> None:
    marks = _MARKS | {"failed": _TO_DO} if has_advanced else _MARKS
    for number, step in enumerate(report.steps, 1):
        mark, style = marks.get(step.status, _NOT_YET)
        word = STEP_WORDS[step.status]
        out.say(f"{mark} {number}. {step.title} ({out.words(word)})", style, indent=2)
        for check in report.checks if everything else ():
            if check.step == step.id:
                _show_check(out, check, *marks.get(check.status, _NOT_YET))


def _show_check(out: Terminal, check: CheckResult, mark: str, style: str) -> None:
    points = _("skipped") if check.status is Status.SKIPPED else f"{check.score}/{check.max_score}"
    out.say(f"{mark} {check.title} ({out.words(points)})", style, indent=7)
