import pytest

from stoplab_grader.course.cells import is_right
from stoplab_grader.course.lesson import Document
from stoplab_grader.runtime import Runtime


def cell(source):
    return next(iter(Document.parse(source).cells.values()))


@pytest.mark.parametrize(
    ("source", "answer", "verdict"),
    [
        ("{{a = 110 ; 110 céntimos}}", " 110 Centimos. ", True),
        ("{{a = 110}}", "1100", False),
        ("{{a = 0.05}}", "0,05", True),
        ("{{a = 0.05}}", "005", False),
        ("{{a ? done ; *stuck}}", "1", True),
        ("{{a ? done ; *stuck}}", "0", False),
        ("{{a ~ the mock}}", "anything", None),
    ],
)
def test_an_answer_is_judged_by_what_it_says_and_not_by_how_it_is_typed(source, answer, verdict):
    assert is_right(answer, [cell(source)]) is verdict


@pytest.mark.parametrize("source", ["{{a ? no ; star}}", "{{a ? *two ; *stars}}", "{{No name}}"])
def test_a_cell_that_is_written_wrongly_is_refused(source):
    with pytest.raises(ValueError, match="cell"):
        Document.parse(source)


def test_a_terminal_shows_a_tables_answers_and_leaves_predictions_and_code_alone():
    text = "Predict. {{a ? x ; *y}}\n\n| A |\n|---|\n| {{b = 7}} |\n\n`{{c}}`"
    shown = Document.parse(text).sections[0].to_read(Runtime.PYTHON)
    assert shown == "Predict.\n\n| A |\n|---|\n| 7 |\n\n`{{c}}`"
