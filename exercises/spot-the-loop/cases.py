"""Makes a case from a pattern of replies and the run's limits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from expectations import sends_no_nudge, takes_steps
from replies import Words
from stop_rules import steps_of

from stoplab_grader.authoring import (
    Case,
    CaseBuilder,
    Failure,
    Language,
    Outcome,
    Rule,
    Trace,
    follows_the_loop,
    loop_cases,
)

_FOREVER_STEPS, _SPARE_STEPS, _AMPLE_TOKENS = 10, 3, 50_000
_words = lru_cache(maxsize=1)(Words)


def case_of(pattern: str, seed: int, language: Language, steps: int = 0, tokens: int = 0) -> Case:
    """Return a pattern's case. A given limit joins the id, and any other leaves room to spare."""
    name = pattern + f"-max-{steps}-steps" * bool(steps) + f"-max-{tokens}-tokens" * bool(tokens)
    roomy = _FOREVER_STEPS if "forever" in pattern else len(pattern.split("-")) + _SPARE_STEPS
    max_steps, max_tokens = steps or roomy, tokens or _AMPLE_TOKENS
    words = _words(seed, language)
    replies = words.replies(pattern, roomy)
    # Steps are cheap unless the case is about tokens, so that a slip with tokens shows only there.
    costs = [100 + 200 * step * bool(tokens) for step in range(1, roomy + 1)]
    # The rules count requests, since a program may drop an empty reply from its history.
    rules = [
        Rule(
            times=1 if step < roomy else None,
            text=reply.text or "",
            null_content=reply.text is None,
            calls=tuple(action.ask for action in reply.actions),
            finish="length" if reply.cut else None,
            tokens=costs[step - 1],
        )
        for step, reply in enumerate(replies, 1)
    ]
    actions = [action for reply in replies for action in reply.actions]
    task = words.task(actions).say(language)
    run = list(steps_of(replies[:max_steps], costs, max_tokens))
    expect = takes_steps(run, task, "tokens" if tokens else "budget")
    limits = {"MAX_STEPS": max_steps, "MAX_TOKENS": max_tokens}
    build = CaseBuilder(language, words.world(actions), limits)
    return build.case(name, expect, task=task, rules=rules)


def cases_of(patterns: str, seed: int, language: Language) -> Iterator[Case]:
    """Return a case for each of several patterns, which spaces separate."""
    return (case_of(pattern, seed, language) for pattern in patterns.split())


def changing_error_case(seed: int, language: Language) -> Case:
    """Return a case in which one call gets two different errors, which is not a loop.

    A program may word both errors alike for the model. Then it may also see a loop.
    """
    case = case_of("locked-gone-answer", seed, language)
    (differ,), (alike,) = case.expect, case_of("gone-gone-answer", seed, language).expect

    def judge(trace: Trace) -> Failure | None:
        is_alike = len(set(trace.sent_back)) == 1 and not alike.failure_in(trace)
        return None if is_alike else differ.failure_in(trace)

    return replace(case, expect=(replace(differ, judge=judge),))


def loop_cases_of(seed: int, language: Language) -> Iterator[Case]:
    """Yield the cases of the plain agent loop, in which nothing even looks like a repeat."""
    words = _words(seed, language)
    work = list(words.actions("a+job40+send+b+slow10+send2+c+symbols70+quotes+d+long+e"))
    build = CaseBuilder(language, words.world(work), {"MAX_TOKENS": _AMPLE_TOKENS})
    task, asks = words.task(work), [action.ask for action in work]
    for case in loop_cases(build, task, asks[:3]):
        if case.id == "loop-limit-6":  # It goes A B C A B C, which a later step is about.
            replies = [Rule(calls=(ask,), tokens=100) for ask in asks]
            expect = follows_the_loop(task.say(language), 12, Outcome.BUDGET, 12)
            limit = {"MAX_STEPS": 12}
            case = build.case("loop-limit-12", expect, task=task, replies=replies, variables=limit)
        yield replace(case, expect=(sends_no_nudge(), *case.expect))
