"""The authoring API: everything that a module's `checks.py` may import."""

from stoplab_ai.scenario import Ask, Error, Rule, Scenario, When
from stoplab_ai.text import Language, Text
from stoplab_ai.tools.use import ToolUse
from stoplab_ai.tools.world import ToolFault, World
from stoplab_grader.checks.builder import Turn, script
from stoplab_grader.checks.check import Case, Expectation, Failure, check
from stoplab_grader.checks.expectations import (
    calls_the_model,
    holds,
    is_error,
    model_calls,
    prints,
    sends_back,
    sends_back_error,
    tool_uses,
)
from stoplab_grader.checks.result_line import Outcome, ends_with, ends_without
from stoplab_grader.trace import Trace

__all__ = [
    "Ask",
    "Case",
    "Error",
    "Expectation",
    "Failure",
    "Language",
    "Outcome",
    "Rule",
    "Scenario",
    "Text",
    "ToolFault",
    "ToolUse",
    "Trace",
    "Turn",
    "When",
    "World",
    "calls_the_model",
    "check",
    "ends_with",
    "ends_without",
    "holds",
    "is_error",
    "model_calls",
    "prints",
    "script",
    "sends_back",
    "sends_back_error",
    "tool_uses",
]
