import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from stoplab_ai.coding.edit import edit_for
from stoplab_ai.coding.intents import Replace

TEXT = st.text("ab\n", max_size=12)


@pytest.mark.parametrize(
    ("text", "old", "new", "edited"),
    [
        ("a b\n", ("z", "b", "a"), "c", "a c\n"),
        ("a + 1, a\n", ("a",), "a + 1", "a + 1, a + 1\n"),
        ("a + 1, b\n", ("a", "b"), "a + 1", "a + 1, a + 1\n"),
        ("a\r\nb\nc\r\nd\r\n", ("b\nc\n",), "x\n", "a\r\nx\r\nd\r\n"),
        ("a\nb", ("b\n",), "c\n", "a\nc"),
        ("a\nb\n", ("b\n",), "", "a\n"),
    ],
)
def test_the_first_old_text_that_is_no_part_of_the_new_is_replaced(text, old, new, edited):
    edit = edit_for(Replace(replace="f", old=old, new=new), text)
    assert text.replace(*edit.passages()) == edited


@settings(max_examples=200)
@given(
    TEXT,
    st.text("ab\n", min_size=1, max_size=3),
    TEXT,
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_the_old_passage_is_there_once_and_its_replacement_gives_the_edit(
    before, old, after, ending, lines
):
    text = f"x\n{before}{old}{after}"
    assume(text.index(old) + len(old) < len(text))
    edit = edit_for(
        Replace(replace="f", old=(old,), new="c\nd"), shown := text.replace("\n", ending)
    )
    was, now = edit.passages(whole_lines=lines)
    assert shown.find(was) == shown.rfind(was) >= 0
    assert (
        shown.replace(was, now) == edit.edited == text.replace(old, "c\nd", 1).replace("\n", ending)
    )
    assert not lines or f"{ending}{was}{ending}" in f"{ending}{shown}{ending}"
