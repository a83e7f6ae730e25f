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


@pytest.mark.parametrize(
    ("source", "answer", "reason"),
    [
        ("{{a ? done :: It was empty. ; *stuck ; budget :: No limit.}}", "0", "It was empty."),
        ("{{a ? done :: It was empty. ; *stuck ; budget :: No limit.}}", "2", "No limit."),
        ("{{a ? done ; *stuck}}", "0", None),
        ("{{a ? done :: It was empty. ; *stuck}}", "9", None),
        ("{{a = 0.1 ; 0.05 :: It doubles. ; else :: Look again.}}", " 0,05", "It doubles."),
        ("{{a = 0.1 ; 0.05 :: It doubles. ; else :: Look again.}}", "7", "Look again."),
    ],
)
def test_a_wrong_answer_gets_its_own_reason(source, answer, reason):
    assert is_right(answer, [cell(source)]) is False
    assert cell(source).reason_against(answer) == reason


def test_each_programming_language_gets_its_own_paragraphs_and_names():
    text = (
        "Call `run_tool`.\n\n<!-- python --> It raises\nan error.\n\n"
        "<!-- javascript -->\nIt throws.\n\n- both\n- <!-- python --> one\n"
    )
    section = Document.parse(text, {"run_tool": "runTool"}).sections[0]
    python, javascript = (" ".join(section.for_runtime(each).split()) for each in Runtime)
    assert python == "Call `run_tool`. It raises an error. - both - one"
    assert javascript == "Call `runTool`. It throws. - both"
