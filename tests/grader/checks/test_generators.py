import pytest

from stoplab_grader.authoring import (
    call_patterns,
    each_request_fails,
    long_text,
    near_misses,
    oddly_spaced,
    statuses,
)


def test_statuses_have_the_usual_ones_both_ends_and_an_odd_one():
    assert statuses(500, 599) == [500, 502, 503, 504, 533, 599]
    assert statuses(400, 499, but=[429]) == [400, 401, 403, 404, 409, 422, 433, 499]


@pytest.mark.parametrize("length", [40, 600, 5000])
def test_a_long_text_has_its_length_for_every_seed_and_repeats_no_word(length):
    texts = [long_text(seed, length) for seed in range(20)]
    assert {len(text) for text in texts} == {length}
    assert len(set(texts)) == len(texts)
    assert all(len(set(text.split())) == len(text.split()) for text in texts)


def test_any_tidying_changes_an_oddly_spaced_text():
    text = oddly_spaced("one two three four")
    assert text.split() == ["one", "two", "three", "four"]
    tidied = [text.lstrip(), text.rstrip(), *(text.replace(gap, " ") for gap in ("  ", "\n", "\t"))]
    assert text not in tidied


@pytest.mark.parametrize(
    "is_same",
    [
        lambda miss: miss.lower() == "ana@shop",
        lambda miss: miss.strip() == "ana@shop",
        lambda miss: miss in "ana@shop",
        lambda miss: miss.startswith("ana@shop"),
        lambda miss: miss.endswith("ana@shop"),
    ],
)
def test_each_careless_comparison_takes_a_near_miss_for_the_value(is_same):
    misses = near_misses("ana@shop").values()
    assert "ana@shop" not in misses
    assert any(map(is_same, misses))


def test_calls_come_again_at_once_and_in_a_long_run():
    assert call_patterns("ab", longest=3) == {
        "again": [["a"], ["a"]],
        "twice-at-once": [["a", "a"]],
        "all-at-once": [["a", "b"]],
        "long-run": [["a"], ["b"], ["a"]],
    }


def test_each_request_gets_a_fault_that_waits_for_its_turn():
    faults = dict(each_request_fails("POST /database", "GET /refunds", "POST /database"))
    assert {name: (f.after, f.times, f.status) for name, f in faults.items()} == {
        "post-database-1-fails": (0, 1, 500),
        "get-refunds-1-fails": (0, 1, 500),
        "post-database-2-fails": (1, 1, 500),
    }
    ((_name, dropped),) = each_request_fails("GET /refunds", cut=True)
    assert (dropped.cut, dropped.status) == (True, None)
