"""The lab's calls to the grader service."""

import json
from dataclasses import dataclass

import httpx

from stoplab.messages import _
from stoplab_grader.report import Report
from stoplab_grader.service import Order
from stoplab_grader.verdict import Progress

# The grader reports after every case, so this bounds one run and not the whole attempt.
_SILENCE = httpx.Timeout(400, connect=10)


@dataclass(frozen=True)
class GraderClient:
    url: str
    token: str | None

    def grade(self, order: Order, progress: Progress) -> Report:
        """A grader that cannot be reached, or breaks off, gives a report that says `error`."""
        try:
            with httpx.stream(
                "POST",
                f"{self.url}/grade",
                content=order.model_dump_json(),
                headers={"Authorization": f"Bearer {self.token}"} if self.token else {},
                timeout=_SILENCE,
                trust_env=False,
            ) as response:
                for line in map(json.loads, response.raise_for_status().iter_lines()):
                    if "report" in line:
                        return Report.model_validate(line["report"])
                    progress(*line["progress"])
            reason = "EOF"
        except (httpx.HTTPError, ValueError) as error:
            reason = str(error).partition("\n")[0] or type(error).__name__
        return Report(
            module=order.module,
            seed=order.seed,
            status="error",
            score=None,
            max_score=None,
            language=order.language,
            error=_("The grader did not answer ({reason}).", reason=reason).say(order.language),
        )
