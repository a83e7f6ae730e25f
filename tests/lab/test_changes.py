from hypothesis import given
from hypothesis import strategies as st

from stoplab.api.changes import changes

texts = st.lists(st.sampled_from(["a", "b", "", "  c", "ñ"]), max_size=30)


def file_of(lines):
    return {"agent.py": "".join(f"{line}\n" for line in lines).encode()}


@given(texts, texts)
def test_the_lines_shown_as_removed_and_added_turn_one_file_into_the_other(old, new):
    lines = changes(file_of(old), file_of(new)).get("agent.py", [])

    def without(text, sign):
        changed = {line.number: line.text for line in lines if line.sign == sign}
        assert changed.items() <= dict(enumerate(text, 1)).items()
        return [line for number, line in enumerate(text, 1) if number not in changed]

    assert without(old, "-") == without(new, "+")
    assert bool(lines) == (old != new)


def test_a_file_that_is_not_text_or_is_very_long_is_only_said_to_differ():
    assert changes({}, {"a": b"\0", "b": b"x\n" * 5000}) == {"a": [], "b": []}
