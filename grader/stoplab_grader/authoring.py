"""The authoring API: everything that a module's `checks.py` may import."""

from stoplab_ai.scenario import Ask, Error, Rule, Scenario, When
from stoplab_ai.text import Text
from stoplab_grader.check import Case, Expectation, Failure, check
from stoplab_grader.gate import calls_the_model
from stoplab_grader.result_line import Outcome, ends_with, ends_without
from stoplab_grader.trace import Trace

__all__ = [
    "Ask",
    "Case",
    "Error",
    "Expectation",
    "Failure",
    "Outcome",
    "Rule",
    "Scenario",
    "Text",
    "Trace",
    "When",
    "calls_the_model",
    "check",
    "ends_with",
    "ends_without",
]
