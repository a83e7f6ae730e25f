import pytest

from stoplab_grader.course.solution import line_numbers, parse_solution, translate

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


@pytest.mark.parametrize(("done", "numbers"), [([], [1, 7]), (["a"], [1, 5]), (["a", "b"], [1, 4])])
def test_each_line_of_a_program_is_traced_to_its_line_in_the_solution(done, numbers):
    assert line_numbers(SOLUTION, done) == numbers


def test_the_longest_phrase_is_translated_and_only_once():
    assert translate("no price", {"no": "price", "no price": "no hay"}) == "no hay"
