import pytest

from stoplab_grader.checks.result_line import Outcome, ends_with, ends_without
from stoplab_grader.trace import Printed, Trace


def printed(text, stream="stdout"):
    return Trace(events=(Printed(stream=stream, text=text),), exit_code=0)


@pytest.mark.parametrize(
    "text",
    [
        "Result: done after 1 steps",
        "Result: done after 1 step.",
        "  RESULT :DONE   after\t1 Step \r\n",
        "Resultado: terminado tras 1 paso",
        "\x1b[1;32mResult:\x1b[0m done after \x1b[33m1\x1b[39m step",
        "\ufeffResult: done after 1 step",
        "✅ Result: done after 1 steps",
        "\u2139\ufe0f Result: done after 1 step 🎉!",
        "**Result:** `done` after 1 step",
        "=== Result: done after 1 step ===",
        "- Result: done after 1 step",
        "│ • __Resultado: terminado tras 1 paso__ │",
        "debugging\nthe result is near\nResult: done after 1 step\nbye",
    ],
)
def test_case_spacing_colour_decoration_language_and_other_lines_do_not_matter(text):
    assert ends_with(Outcome.DONE, 1).judge(printed(text)) is None


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("", "no result"),
        ("Result: stuck after 1 step", "stuck 1"),
        ("Result: done after 11 steps", "done 11"),
        ("Result: done after 1 step\nResult: done after 1 step", "many results"),
        ("Result: finished after 1 step", "result misspelt"),
        ("Result: done after 1 step, or stuck", "result misspelt"),
        ("Result: done after " + "1" * 5000 + " steps", "result misspelt"),
        ("✅ Final Result: done after 1 step", "no result"),
        ("** Result: done after 1 step ** yay", "result misspelt"),
        ("Result: done after -1 step", "result misspelt"),
        ("Result: None after 1 step", "result without outcome"),
    ],
    ids=lambda value: value[:40],
)
def test_anything_else_fails_and_says_how(text, sign):
    assert ends_with(Outcome.DONE, 1).judge(printed(text)).sign == sign


def test_a_result_on_standard_error_is_pointed_out():
    failure = ends_with(Outcome.DONE, 1).judge(printed("Result: done after 1 step", "stderr"))
    assert "standard output" in failure.advice.en


def test_words_before_a_result_are_pointed_out():
    failure = ends_with(Outcome.DONE, 1).judge(printed("Final Result: done after 1 step"))
    assert "no other words on it" in failure.advice.en


def test_an_outcome_can_be_ruled_out_without_asking_for_another():
    expectation = ends_without(Outcome.STUCK)
    assert expectation.judge(printed("Result: budget after 3 steps")) is None
    assert expectation.judge(printed("Result: stuck after 3 steps"))
