"""Names a program's mistake, from how it did in its first failing check and those before."""

import re
from collections.abc import Sequence

from stoplab_grader.course.mistake import COMMON, Mistake
from stoplab_grader.course.module import Module
from stoplab_grader.grading.verdict import CaseResult, Verdict


def mistake_in(module: Module, found: Sequence[Verdict]) -> Mistake | None:
    """Return the first mistake that fits. The module's own go before the common ones."""
    results: list[CaseResult] = []
    for verdict in found:
        results += verdict.results
        if shown := verdict.smallest_failure:
            return next(
                (
                    mistake
                    for mistake in (*module.mistakes, *COMMON)
                    if _behaves_as_claimed(mistake, shown, results)
                    or verdict.signature in _recorded(module, mistake)
                ),
                None,
            )
    return None


def _recorded(module: Module, mistake: Mistake) -> Sequence[str]:
    """Return the signatures of a mistake that claims nothing, which only its like can have."""
    return () if mistake.fails else module.signatures.get(mistake.id, ())


def _behaves_as_claimed(mistake: Mistake, shown: CaseResult, results: Sequence[CaseResult]) -> bool:
    """Return whether all of the claim holds, and explains the failure that the learner sees."""
    claims = mistake.fails.items()
    return (
        any(_fails_so(shown, *claim) for claim in claims)
        and all(any(_fails_so(result, *claim) for result in results) for claim in claims)
        and all(_all_pass(cases, results) for cases in mistake.passes)
    )


def _fails_so(result: CaseResult, cases: re.Pattern[str], sign: re.Pattern[str]) -> bool:
    if not (result.failure and cases.fullmatch(result.case.id)):
        return False
    # A case's sign lists those of its failed expectations.
    return bool(re.search(rf"(?:^|, )(?:{sign.pattern})(?:$|, )", result.failure.sign))


def _all_pass(cases: re.Pattern[str], results: Sequence[CaseResult]) -> bool:
    failures = [result.failure for result in results if cases.fullmatch(result.case.id)]
    return bool(failures) and not any(failures)
