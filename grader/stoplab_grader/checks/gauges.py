"""The two numbers that a stop rule watches: steps used, and failures in a row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stoplab_ai.frozen import Frozen
from stoplab_ai.journal import Gap
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.checks.expectations import is_error
from stoplab_grader.report import Count, Scales


class Gauges(Frozen):
    """The table `gauges` of `module.toml`."""

    budget: int | None = None
    """The limit on steps, for a run that has no MAX_STEPS."""
    failures: int | None = None
    """The limit on failures in a row, for a run that has no MAX_FAILURES."""
    step_line: re.Pattern[str] | None = None
    """Matches the start of a step's line, if a step is a printed line and not a model call."""
    works: re.Pattern[str] | None = None
    """Is found in the rest of that line when the step worked."""

    def scales(self, variables: Mapping[str, str]) -> Scales:
        def limit(name: str, default: int | None) -> int | None:
            value = variables.get(name, "").strip()
            return int(value) if re.fullmatch("[0-9]{1,6}", value) else default

        return Scales(
            budget=limit("MAX_STEPS", self.budget), failures=limit("MAX_FAILURES", self.failures)
        )


class Reading(NamedTuple):
    """The new value of each gauge that an event has changed."""

    used: int | None = None
    failures: int | None = None


@dataclass
class GaugeTracker:
    """Follows a run, and gives a reading for each event. It gives none that may be untrue."""

    gauges: Gauges
    _used: int = 0
    _failures: int = 0
    _most_failures: int | None = None
    _request: object = None
    _failures_before_it: int = 0
    _missed_steps: bool = False
    _missed_failures: bool = False
    _knows_failures: bool = True
    """After missed events, the failures in a row are unknown until something works."""

    @property
    def steps(self) -> Count | None:
        return _count(self._used or None, self._missed_steps)

    @property
    def most_failures(self) -> Count | None:
        return _count(self._most_failures, self._missed_failures)

    def printed(self, line: str) -> Reading:
        if not (step := self.gauges.step_line and self.gauges.step_line.match(line)):
            return Reading()
        works = not self.gauges.works or self.gauges.works.search(line[step.end() :])
        return Reading(self._stepped(1), self._counted(failed=not works))

    def sent_back(self, result: str) -> Reading:
        """Count a tool call's result only if no request was made for it, and counted already."""
        return Reading(failures=None if self._request else self._counted(failed=is_error(result)))

    def replied(self) -> Reading:
        self._request = None
        return Reading(None if self.gauges.step_line else self._stepped(1))

    def answered(self, use: ToolUse) -> Reading:
        """Count a tool's answer. The retries and the pages of one tool call count once."""
        query = {name: value for name, value in use.query.items() if name != "cursor"}
        if (request := (use.path, query, use.sent)) != self._request:
            self._request, self._failures_before_it = request, self._failures
        self._failures = self._failures_before_it
        return Reading(failures=self._counted(failed=use.cut or use.status >= 400))

    def missed(self, gap: Gap) -> Reading:
        """Count the requests that the journal dropped. Nobody knows which of them failed."""
        if gap.uses or not self.gauges.step_line:
            self._failures = self._failures_before_it = 0
            self._missed_failures, self._knows_failures = True, False
            self._request = gap  # The next result may be that of a dropped request.
        return Reading(None if self.gauges.step_line else self._stepped(gap.calls))

    def missed_output(self) -> None:
        if self.gauges.step_line:
            self._missed_steps = self._missed_failures = True

    def _stepped(self, steps: int) -> int:
        self._used += steps
        return self._used

    def _counted(self, *, failed: bool) -> int | None:
        self._failures = self._failures + 1 if failed else 0
        self._most_failures = max(self._most_failures or 0, self._failures)
        self._knows_failures |= not failed
        return self._failures if self._knows_failures else None


def _count(seen: int | None, missed_some: bool) -> Count | None:
    """Return what can truly be said. What was missed may have added nothing to what was seen."""
    if seen is None or (missed_some and seen < 2):
        return None
    return Count(number=seen - 1, is_more=True) if missed_some else Count(number=seen)
