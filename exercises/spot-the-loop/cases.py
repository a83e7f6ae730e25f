"""Makes a case from a pattern of replies and the run's limits."""

from collections.abc import Iterator
from itertools import product

from nudges import nudges_after
from replies import Reply, Words
from stop_rules import Ending, ending_of

from stoplab_grader.authoring import (
    Case,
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
    """A limit that is given is part of the id. One that is not leaves room to spare."""
    name = pattern + f"-max-{steps}-steps" * bool(steps) + f"-max-{tokens}-tokens" * bool(tokens)
    roomy = _FOREVER_STEPS if "forever" in pattern else len(pattern.split("-")) + _SPARE_STEPS
    max_steps, max_tokens = steps or roomy, tokens or _AMPLE_TOKENS
    words = Words(seed, language)
    replies = words.replies(pattern, roomy)
    ending = ending_of(replies, max_steps, max_tokens)
    expect = (nudges_after(ending.nudge), _in_turn(*_whole_run(replies, ending)))
    variables = {
        "TASK": words.task(replies),
        "MAX_STEPS": str(max_steps),
        "MAX_TOKENS": str(max_tokens),
    }
    return Case(name, words.scenario(replies), expect, variables)


def cases_of(patterns: str, seed: int, language: Language) -> Iterator[Case]:
    """For patterns with spaces between them."""
    return (case_of(pattern, seed, language) for pattern in patterns.split())


def every_pattern(*lengths: int, outcome: Outcome) -> str:
    """All the ways to go between `a` and `b` so many times with this outcome, but for cycles."""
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
    """Reports only the first failure, since a run that ends at the wrong step fails them all."""

    def judge(trace: Trace) -> Failure | None:
        return next((failure for e in expectations if (failure := e.judge(trace))), None)

    return Expectation(Text.join(*(e.expected for e in expectations), separator="\n"), judge)
