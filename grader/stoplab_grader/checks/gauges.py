"""The two numbers that a stop rule watches: steps used, and failures in a row."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from stoplab_ai.frozen import Frozen
from stoplab_ai.tools.use import ToolUse
from stoplab_grader.checks.expectations import is_error
from stoplab_grader.report import Event, Scales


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


@dataclass
class GaugeTracker:
    """Follows a run, and records the new value of a gauge on each event that changes it."""

    gauges: Gauges
    used: int = 0
    failures: int = 0
    _request: object = None
    _failures_before_it: int = 0

    def printed(self, line: Event) -> Event:
        step = self.gauges.step_line and self.gauges.step_line.match(line.text)
        if not step or line.kind != "stdout":
            return line
        works = not self.gauges.works or self.gauges.works.search(line.text[step.end() :])
        return self._counted(self._stepped(line), failed=not works)

    def sent(self, event: Event) -> Event:
        """Count a tool call's result only if no request was made for it, and counted already."""
        if event.kind != "result" or self._request:
            return event
        return self._counted(event, failed=is_error(event.text))

    def replied(self, reply: Event) -> Event:
        self._request = None
        return reply if self.gauges.step_line else self._stepped(reply)

    def answered(self, answer: Event, use: ToolUse) -> Event:
        """Count a tool's answer. The retries and the pages of one tool call count once."""
        query = {name: value for name, value in use.query.items() if name != "cursor"}
        if (request := (use.path, query, use.sent)) != self._request:
            self._request, self._failures_before_it = request, self.failures
        self.failures = self._failures_before_it
        return self._counted(answer, failed=use.cut or use.status >= 400)

    def _stepped(self, event: Event) -> Event:
        self.used += 1
        return event.model_copy(update={"used": self.used})

    def _counted(self, event: Event, *, failed: bool) -> Event:
        self.failures = self.failures + 1 if failed else 0
        return event.model_copy(update={"failures": self.failures})
