"""Staff comment on an assignment, an attempt or a line, and the learner answers."""

import io
import json
import re
import zipfile
from html import unescape

import pytest
from sqlalchemy import select

from stoplab.store.comment_tables import Comment
from stoplab_grader.submission.model import Submission

from tests.school import PASSWORD, words_of

FILES = {
    "a.py": b'first = 1\r\nsecond = """\r\n<b>third</b>"""\r\n',
    "lib/a b.txt": b"one\ntwo",
    "data.bin": b"\x01\x02\0\0\0\x03\xff",
}
NEW = "You have a new comment."


@pytest.fixture
def group(school, monkeypatch):
    """A class in which Ana has made one attempt, whose page is at `group.sent`."""
    group = school.new_class(school.instructor("ines"))
    group.assign()
    group.ana = group.join("ana", name="Ana Gil")
    with monkeypatch.context() as patch:
        patch.setattr("tests.school.PROGRAM", Submission(entry="a.py", files=FILES))
        group.attempt = school.attempt("ana", 1)
    group.sent = f"{group.learner('ana')}/attempts/{group.attempt}"
    return group


def stored(school):
    with school.database.read() as session:
        return session.scalars(select(Comment).order_by(Comment.created_at)).all()


def answer(school, browser, text, status=303):
    return browser.post(f"/account/comments/{stored(school)[0].id}", status, text=text)


def test_a_comment_stays_beside_its_line_after_later_attempts_and_sets_no_mark(school, group):
    assistant = group.hire("tom", "assistant")
    assistant.post(f"{group.sent}/comment", line="3", text="Why <i>?\r\n    x = `1`")
    school.attempt("ana", 3)
    assert group.marks() == {"Ana Gil": "3"}
    for path in ("/account/comments", f"/account/comments?attempt={group.attempt}"):
        html = group.ana.get(path).text
        assert re.search(r'3 <b>third</b> ?""" tom .* Why <i>\? x = 1', words_of(html))
        assert "Why &lt;i&gt;?\n    x = <code>1</code>" in html
        assert "anas-code" not in html


def test_each_side_is_told_until_it_has_been_shown_the_words(school, group):
    group.browser.post(f"{group.sent}/comment", text="Why?")
    assert NEW in group.ana.text("/")
    assert NEW in group.ana.text("/modules/echo")
    assert NEW in json.dumps(group.ana.call("GET", "/modules/echo/presence"))
    assert "Why?" not in group.ana.call("GET", "/account/comments?module=other")["html"]
    assert NEW in group.ana.text("/")
    assert "Why?" in group.ana.call("GET", "/account/comments?module=echo")["html"]
    answer(school, group.ana, "Because.")
    assert NEW not in group.ana.text("/")
    assert "Because." not in group.browser.text(group.sent)
    assert "New answers to comments: Learner 1" in group.browser.text(group.path)
    assert "Because." in group.browser.text(f"{group.sent}?names=1")
    assert "New answers" not in group.browser.text(group.path)
    history = school.workspace("ana").get("/api/modules/echo/history").json
    assert history["comments"] == [
        "Attempt 1. The whole attempt:\nines says: Why?\nThe answer: Because."
    ]


def test_staff_answer_in_a_lines_thread_by_the_form_that_it_has(school, group):
    group.browser.post(f"{group.sent}/comment", path="lib/a b.txt", line="2", text="Why?")
    action = re.search(r'action="([^"]*/comment/[^"]*)"', group.browser.get(group.sent).text)[1]
    refused = group.browser.post(unescape(action), 400, text="x" * 2001).text
    assert refused.count("x" * 2001) == 1
    group.browser.post(unescape(action), text="Well?")
    assert [(one.path, one.line) for one in stored(school)] == [("lib/a b.txt", 2)] * 2


def test_a_bad_comment_is_refused_with_its_reason_and_its_text(school, group):
    for form, reason in (
        ({"line": "4"}, "Line: write a whole number from 1 to 3."),
        ({"line": "0"}, "Line: write a whole number from 1 to 3."),
        ({"line": "1", "path": "b.py"}, "no text file called b.py"),
        ({"line": "1", "path": "data.bin"}, "no text file called data.bin"),
    ):
        page = group.browser.post(f"{group.sent}/comment", 400, text="My words", **form).text
        assert (reason in page, "My words</textarea>" in page) == (True, True)
    for path in (group.sent, group.mark("ana")):
        assert "from 1 to 2000" in group.browser.post(f"{path}/comment", 400, text=" \n").text
    assert stored(school) == []


def test_what_is_sent_twice_is_stored_once_and_nobody_floods_their_teacher(
    school, group, monkeypatch
):
    monkeypatch.setattr("stoplab.classroom.comments._MOST_UNREAD_ANSWERS", 2)
    for _time in range(2):
        group.browser.post(f"{group.mark('ana')}/comment", text="Why?")
    for text in ("One", "One", "Two"):
        answer(school, group.ana, text)
    assert "Three</textarea>" in answer(school, group.ana, "Three", 400).text
    assert [one.text for one in stored(school)] == ["Why?", "One", "Two"]


def test_staff_remove_only_their_own_comments_and_answers_stay(school, group):
    group.browser.post(f"{group.sent}/comment", text="Why?")
    answer(school, group.ana, "Because.")
    for browser, left in ((school.owner, ["Why?", "Because."]), (group.browser, ["Because."])):
        for one in stored(school):
            browser.post(f"{group.learner('ana')}/comments/remove", comment=one.id)
        assert [one.text for one in stored(school)] == left
    assert "A comment was removed. Why?" in group.history()


def test_neither_another_class_nor_another_learner_sees_a_thread(school, group):
    other = school.new_class(school.instructor("otto"), "4C")
    other.assign(), group.ana.post("/join", code=other.code)
    both = school.attempt("ana", 1)
    group.browser.post(f"{group.learner('ana')}/attempts/{both}/comment", line="1", text="Ours")
    answer(school, group.ana, "Mine")
    theirs = other.browser.text(f"{other.learner('ana')}/attempts/{both}?names=1")
    assert ("anas-code" in theirs, "Ours" in theirs, "Mine" in theirs) == (True, False, False)
    assert "New answers" not in other.browser.text(other.path)
    ben = group.join("ben")
    assert "anas-code" not in ben.text(f"/account/comments?attempt={both}")
    answer(school, ben, "Not mine", 400)
    assert len(stored(school)) == 2


def test_a_comment_does_not_give_away_an_assignment_that_has_not_opened(school, group):
    school.edit(name="exam")
    group.assign("exam", opens="2099-01-01")
    group.browser.post(f"{group.mark('ana')}/comment", text="Secret")
    assert "Secret" not in group.ana.text("/account/comments")
    assert NEW not in group.ana.text("/")
    data = zipfile.ZipFile(io.BytesIO(group.ana.get("/account/data").data)).read("data.json")
    assert b"Secret" not in data


@pytest.mark.parametrize("ending", ["leave", "archive"])
def test_a_learner_goes_on_reading_comments_that_they_can_no_longer_answer(school, group, ending):
    group.browser.post(f"{group.sent}/comment", text="Why?")
    group.browser.script(f"{group.learner('ana') if ending == 'leave' else group.path}/{ending}")
    page = group.ana.text("/account/comments")
    assert ("Why?" in page, "Write an answer" in page) == (True, False)
    answer(school, group.ana, "Because.", 400)


def test_withdrawing_an_assignment_keeps_the_comments_on_attempts_even_on_practice(school):
    group = school.new_class()
    group.join("ana")
    sent = f"{group.learner('ana')}/attempts/{school.attempt('ana', 1)}"
    assignment = group.assign()
    for path, text in ((sent, "On the code"), (group.mark("ana"), "On the mark")):
        group.browser.post(f"{path}/comment", text=text)
    group.browser.script(f"{group.path}/assignments/{assignment}/withdraw")
    assert [one.text for one in stored(school)] == ["On the code"]
    assert "On the code" in group.browser.text(f"{sent}?names=1")


def test_threads_move_with_their_learner_and_are_in_their_data_once(school, group):
    other = school.new_class(group.browser, "4C")
    other.assign()
    group.browser.post(f"{group.sent}/comment", line="2", text="On the code")
    group.browser.post(f"{group.mark('ana')}/comment", text="On the mark")
    answer(school, group.ana, "Because.")
    group.browser.script(f"{group.learner('ana')}/move", to=other.id)
    assert "Because." in other.browser.text(
        f"{other.learner('ana')}/attempts/{group.attempt}?names=1"
    )
    archive = zipfile.ZipFile(io.BytesIO(group.ana.get("/account/data").data))
    classes = json.loads(archive.read("data.json"))["classes"]
    assert {c["class"]: [(k["line"], k["text"]) for k in c["comments"]] for c in classes} == {
        "4B": [],
        "4C": [(2, "On the code"), (2, "Because."), (None, "On the mark")],
    }


def test_when_a_merge_is_undone_comments_go_back_with_the_code(school, group):
    group.browser.post(f"{group.sent}/comment", line="1", text="Before")
    ben = group.join("ben")
    group.browser.script(f"{group.learner('ben')}/merge", other=group.place("ana"))
    group.browser.post(f"{group.learner('ben')}/attempts/{group.attempt}/comment", text="After")
    assert re.search("After.*Before", ben.text("/account/comments"))
    group.browser.script(f"{group.learner('ben')}/unlink")
    assert "no comments" in ben.text("/account/comments")
    assert re.search("After.*Before", school.visitor().sign_in("ana").text("/account/comments"))


def test_the_history_keeps_a_comment_on_the_code_of_someone_who_turns_out_to_be_of_another_class(
    school, group
):
    group.add("Eva Sol"), school.new_class(name="4C").join("stranger")
    (link,), stranger = group.browser.links(f"{group.learner('Eva Sol')}/reset"), school.visitor()
    stranger.post(f"{link}/add", account="stranger", password=PASSWORD)
    sent = f"{group.learner('Eva Sol')}/attempts/{school.attempt('stranger', 1)}"
    group.browser.post(f"{sent}/comment", line="1", text="Why this?")
    answer(school, stranger, "I was ill.")
    group.browser.script(f"{group.learner('Eva Sol')}/unlink")
    history = group.browser.text(f"{group.path}/history?names=1")
    assert ("Why this?" in history, "I was ill." in history, stored(school)) == (True, False, [])
    assert "Why this?" not in group.browser.text(f"{group.learner('Eva Sol')}?names=1")


def test_a_place_that_gets_a_new_account_does_not_get_the_old_ones_code(school, group):
    group.add("Eva Sol")
    stranger = group.admit("Eva Sol", "stranger")
    sent = f"{group.learner('Eva Sol')}/attempts/{school.attempt('stranger', 1)}"
    group.browser.post(f"{sent}/comment", line="1", text="Why?")
    group.browser.script(f"{group.learner('Eva Sol')}/unlink")
    assert "no comments" in group.admit("Eva Sol", "eva").text("/account/comments")
    assert "Why?" in stranger.text("/account/comments")


def test_threads_are_erased_with_their_learner_and_come_back_with_them(school, group):
    group.browser.post(f"{group.sent}/comment", line="2", text="Why?")
    answer(school, group.ana, "Because.")
    backup = school.owner.script("/school/backups")["name"]
    group.browser.post(f"{group.learner('ana')}/delete", confirm="Ana Gil")
    assert stored(school) == []
    for _time in range(2):
        school.owner.script(f"/school/backups/{backup}/bring-back", learner="ana")
    assert [(one.line, one.text) for one in stored(school)] == [(2, "Why?"), (2, "Because.")]


def test_a_comment_waits_everywhere_for_its_assignment_to_open(school, group):
    group.assign(opens="2099-01-01")
    group.browser.post(f"{group.mark('ana')}/comment", text="Secret")
    group.override("ana", "1")
    for path in ("/", "/modules/echo", "/account/marks"):
        assert "Secret" not in group.ana.text(path)


@pytest.mark.parametrize("is_listed", [True, False])
def test_undoing_a_merge_after_a_move_loses_and_misplaces_no_comment(school, group, is_listed):
    other = school.new_class(group.browser, "4C")
    other.assign(), group.join("ben")
    group.browser.post(f"{group.mark('ana')}/comment", text="For Ana")
    group.browser.post(f"{group.learner('ben' if is_listed else 'ana')}/details")
    group.browser.script(f"{group.learner('ben')}/merge", other=group.place("ana"))
    group.browser.script(f"{group.learner('ben')}/move", to=other.id)
    other.browser.post(f"{other.learner('ben')}/attempts/{group.attempt}/comment", text="Later")
    other.browser.script(f"{other.learner('ben')}/unlink")
    theirs, (comment, on_code) = group if is_listed else other, stored(school)
    assert on_code.member_id == comment.member_id
    assert theirs.mark("ana").endswith(f"/{comment.member_id}/marks/{comment.assignment_id}")


def test_a_later_assignment_takes_no_comment_out_of_an_archived_class(school, group):
    other = school.new_class(group.browser, "4C")
    group.browser.post(f"{group.mark('ana')}/comment", text="On the mark")
    group.browser.script(f"{group.learner('ana')}/move", to=other.id)
    group.browser.script(f"{group.path}/archive")
    other.assign()
    assert "On the mark" in group.browser.text(f"{group.learner('ana')}/report?names=1")


@pytest.mark.parametrize("way", ["link", "merge"])
def test_a_place_that_gets_a_new_account_does_not_get_the_old_ones_answers(school, group, way):
    group.add("Eva Sol")
    if way == "link":
        stranger = group.admit("Eva Sol", "stranger")
    else:
        stranger = group.join("stranger")
        group.browser.script(f"{group.learner('Eva Sol')}/merge", other=group.place("stranger"))
    group.browser.post(f"{group.mark('Eva Sol')}/comment", text="Why?")
    answer(school, stranger, "I was ill.")
    group.browser.script(f"{group.learner('Eva Sol')}/unlink")
    page = group.admit("Eva Sol", "eva").text("/account/comments")
    assert ("Why?" in page, "I was ill." in page) == (True, False)
    assert "I was ill." in stranger.text("/account/comments")
