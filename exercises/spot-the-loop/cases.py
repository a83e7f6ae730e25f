"""Makes a case from a pattern of replies and the run's limits."""

from collections.abc import Iterator
from itertools import product

from nudges import nudges_after
from replies import Reply, Words, rules_for
from stop_rules import Ending, ending_of

from stoplab_grader.authoring import (
    Case,
    CaseBuilder,
    Expectation,
    Failure,
    Language,
    Outcome,
    Text,
    Trace,
    ends_with,
    model_calls,
    prints,
    sends_back,
    sends_back_error,
)

_FOREVER_STEPS, _SPARE_STEPS, _AMPLE_TOKENS = 10, 3, 50_000


def case_of(pattern: str, seed: int, language: Language, steps: int = 0, tokens: int = 0) -> Case:
    """Return a pattern's case. A given limit joins the id, and any other leaves room to spare."""
    name = pattern + f"-max-{steps}-steps" * bool(steps) + f"-max-{tokens}-tokens" * bool(tokens)
    roomy = _FOREVER_STEPS if "forever" in pattern else len(pattern.split("-")) + _SPARE_STEPS
    max_steps, max_tokens = steps or roomy, tokens or _AMPLE_TOKENS
    words = Words(seed, language)
    replies = words.replies(pattern, roomy)
    ending = ending_of(replies, max_steps, max_tokens)
    expect = (nudges_after(ending.nudge), _in_turn(*_whole_run(replies, ending)))
    limits = {"MAX_STEPS": max_steps, "MAX_TOKENS": max_tokens}
    build = CaseBuilder(language, words.world(replies), limits)
    return build.case(name, *expect, task=words.task(replies), rules=rules_for(replies))


def cases_of(patterns: str, seed: int, language: Language) -> Iterator[Case]:
    """Return a case for each of several patterns, which spaces separate."""
    return (case_of(pattern, seed, language) for pattern in patterns.split())


def every_pattern(*lengths: int, outcome: Outcome) -> str:
    """Return every pattern of `a` and `b` with these lengths and this outcome, except cycles."""
    words, found = Words(0, Language.EN), []
    for length in lengths:
        for rest in product("ab", repeat=length - 1):
            calls = "-".join(("a", *rest))
            pattern = f"{calls}-answer" if outcome is Outcome.DONE else calls
            count = len(pattern.split("-"))
            ending = ending_of(words.replies(pattern, count), count, _AMPLE_TOKENS)
            is_cycle = "a-b-a-b" in calls or "b-a-b-a" in calls
            if (ending.outcome, ending.steps) == (outcome, count) and not is_cycle:
                found.append(pattern)
    return " ".join(found)


def _whole_run(replies: list[Reply], ending: Ending) -> Iterator[Expectation]:
    yield ends_with(ending.outcome, ending.steps)
    yield model_calls(ending.steps)
    # The results of the last step never reach the model, so this looks at the call before them.
    if heard := [action for reply in replies[: ending.steps - 1] for action in reply.actions]:
        value = heard[-1].value
        yield sends_back_error(len(heard)) if value is None else sends_back(len(heard), value)
    if ending.outcome is Outcome.DONE:
        yield prints(replies[ending.steps - 1].text)


def _in_turn(*expectations: Expectation) -> Expectation:
    """Report only the first failure, since a run that ends at the wrong step fails them all."""

    def judge(trace: Trace) -> Failure | None:
        return next((failure for e in expectations if (failure := e.judge(trace))), None)

    return Expectation(Text.join(*(e.expected for e in expectations), separator="\n"), judge)
