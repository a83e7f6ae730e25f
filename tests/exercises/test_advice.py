import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.advice import advice_in
from stoplab_grader.course.loader import load_course


def test_advice_is_the_rest_of_a_row_that_begins_with_ids():
    guide = (
        "| Mistake | They do | Ask |\n|---|---|---|\n"
        "| `a`, `b` | They wait. | Why `x \\| y`? |\r\n"
        "| `lab run` is slow | No. |\n| | They stop. | When? |\n"
    )
    assert advice_in(guide) == dict.fromkeys("ab", "They wait. Why `x | y`?")


@pytest.mark.slow
def test_each_built_in_guide_has_advice_for_every_step_and_only_for_mistakes_that_exist():
    for module in load_course(course_folder()).modules:
        english, spanish = (advice_in(module.guides[language]).keys() for language in Language)
        assert english == spanish >= set(module.steps)
        assert [name for name in english - set(module.steps) if not module.message_of(name)] == []
