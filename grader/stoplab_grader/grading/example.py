"""Turns a case and its trace into the example that a learner reads."""

from collections.abc import Sequence
from itertools import islice

from stoplab_ai.text import Language
from stoplab_grader.checks.check import Case, Check, Expectation, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.course.mistake import Mistake
from stoplab_grader.course.module import Module
from stoplab_grader.crashes.diagnosis import Diagnosis
from stoplab_grader.grading.timeline import shorten, timeline_of
from stoplab_grader.grading.verdict import CaseResult
from stoplab_grader.messages import _
from stoplab_grader.report import Event, Example, QuotedRule
from stoplab_grader.trace import Moment, Printed, Trace, without_colour

_COMPARE = _("Read the run from the top, and find where your program first does something else.")
_MAX_MOMENTS = 300  # A longer run is not searched for its divergence.


def examples_of(
    module: Module,
    check: Check,
    result: CaseResult,
    run_language: Language,
    mistake: Mistake | None = None,
    diagnosis: Diagnosis | None = None,
) -> dict[Language, Example]:
    """Return what a learner reads about a case in each language, or nothing if it passed."""
    case, trace, gauges = result.case, result.trace, module.manifest.gauges
    if not (failure := result.failure):
        return {}
    # TASK is left out, because the first request shows it.
    limits = " ".join(f"{name}={value}" for name, value in case.variables.items() if name != "TASK")
    given = [Event(kind="given", text=shorten("given", limits))] if limits else []
    # After a crash or a limit, the learner should look at the end of the run.
    divergence = None if bad_ending(trace) else _first_divergence(case, trace)
    timeline = timeline_of(trace, gauges, run_language, divergence)
    advice = diagnosis.advice if diagnosis and not refusal(trace) else failure.advice
    title = module.case_titles.of(case.id)

    def said_in(language: Language) -> Example:
        rule = _broken_rule(module, check, failure, language, mistake)
        marking = (each for each in (check, *module.checks) if rule and rule.id in each.rules)
        return Example(
            case=case.id,
            title=title.say(language) if title else None,
            heading=(failure.heading or next(marking, check).title).say(language),
            rule=rule,
            expected=case.expected.say(language),
            actual=failure.actual.say(language),
            advice=(advice or _COMPARE).say(language),
            traceback=diagnosis.traceback if diagnosis else None,
            trace=(*given, *timeline.events(language)),
            scales=gauges.scales(case.variables),
            totals=timeline.totals,
        )

    return {language: said_in(language) for language in Language}


def _broken_rule(
    module: Module, check: Check, failure: Failure, language: Language, mistake: Mistake | None
) -> QuotedRule | None:
    """Return the rule that the mistake breaks, or else the failure's, or else the check's first."""
    rules = module.rules(language)
    default = () if failure.rule or failure.heading else check.rules[:1]
    for name in (mistake.rule if mistake else None, failure.rule, *default):
        if name in rules:
            return QuotedRule(id=name, text=rules[name])
    return None


def _first_divergence(case: Case, trace: Trace) -> int | None:
    """Return the index of the moment that went wrong, or None if only the run's end shows it."""
    moments = list(islice(trace.each_moment(), _MAX_MOMENTS + 1))
    if len(moments) > _MAX_MOMENTS or trace.gap:
        return None
    found = (_divergence(expectation, trace, moments) for expectation in case.expect)
    return min((index for index in found if index is not None), default=None)


def _divergence(expectation: Expectation, trace: Trace, moments: Sequence[Moment]) -> int | None:
    """Find where one expectation failed, by asking it about each beginning of the trace.

    The run diverged right after the last beginning that satisfied it. If none did, the run diverged
    when its failure became the one that it ended with.
    """
    if (failure := expectation.failure_in(trace)) is None:
        return None
    for index, moment in enumerate(moments):
        line = without_colour(moment.text) if isinstance(moment, Printed) else ""
        if failure.line and failure.line.strip() == line.strip():
            return index
    different = None
    for length in reversed(range(len(moments))):
        sign = _sign(expectation, trace.model_copy(update={"events": tuple(moments[:length])}))
        if sign is None:
            return length
        if different is None and sign != failure.sign:
            different = length
    return different


def _sign(expectation: Expectation, beginning: Trace) -> str | None:
    try:
        failure = expectation.failure_in(beginning)
    except Exception:  # A judge may rely on something that only a whole run has.
        return ""
    return failure.sign if failure else None
