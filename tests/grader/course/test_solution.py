import pytest

from stoplab_grader.course.solution import parse_solution, translate

SOLUTION = """start
  # STEP a
  # STEP b
  better
  # BEFORE rough
  # END
  # BEFORE # to do
  # END
"""


@pytest.mark.parametrize(
    ("done", "line"), [([], "  # to do"), (["a"], "  rough"), (["a", "b"], "  better")]
)
def test_a_later_step_may_rewrite_what_an_earlier_one_added(done, line):
    assert parse_solution(SOLUTION, ["a", "b"]).source(done) == f"start\n{line}\n"


@pytest.mark.parametrize(
    ("text", "words"), [("x\n# STEP z", "line 2"), ("# END", "no STEP"), ("// STEP a", "no END")]
)
def test_a_marker_out_of_place_is_reported(text, words):
    with pytest.raises(ValueError, match=words):
        parse_solution(text, ["a"])


def test_the_longest_phrase_is_translated_and_only_once():
    assert translate("no price", {"no": "price", "no price": "no hay"}) == "no hay"
