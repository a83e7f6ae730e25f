"""What every module's first check expects: that the program called the model."""

from stoplab_grader.checks.check import Expectation, Failure
from stoplab_grader.checks.endings import bad_ending, refusal
from stoplab_grader.messages import _
from stoplab_grader.trace import Trace


def calls_the_model() -> Expectation:
    """One call that the model accepted. How the run went on afterwards does not matter."""
    return Expectation(_("At least one call to the model."), _judge)


def _judge(trace: Trace) -> Failure | None:
    if any(call.messages for call in trace.calls):
        return None
    return (
        refusal(trace)
        or bad_ending(trace)
        or Failure(
            _("Your program ended without calling the model."),
            "no call",
            _(
                "Make sure that the call is reached, that the file is saved, "
                "and that the address comes from OPENAI_BASE_URL."
            ),
        )
    )
