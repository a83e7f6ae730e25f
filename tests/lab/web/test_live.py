import re
from datetime import timedelta
from html import unescape

import pytest
from sqlalchemy import event, update

from stoplab.api.crash_kinds import kind_of_crash
from stoplab.classroom.masking import Mask
from stoplab.guest import rpc
from stoplab.guest.project import put_files
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Member
from stoplab.store.live_tables import Hand
from stoplab.store.tables import LastRun, Person, Work

from tests.school import fields_of, report_of, words_of

HAND, BEAT = "/modules/echo/hand", "/modules/echo/presence?quiet="
WRONG = report_of(1, "always-done")


@pytest.fixture
def room(school):
    room = school.new_class()
    room.assignment = room.assign()
    room.live = f"{room.path}/live"
    return room


def tiles(room, query=""):
    """Return the words of each tile by its learner's name, in the page's order."""
    html = room.browser.get(f"{room.live}?names=1&{query}").text
    found = re.findall(r'<li class="tile .*?<a .*?>(.*?)</a>(.*?)</li>', html, re.S)
    return {name: words_of(rest) for name, rest in found}


def run(school, who, error=None, printed="", ending="exited", module="echo"):
    traceback = f'File "agent.py", line 1\n    {printed}\n{error}'
    events = [{"stream": "stdout", "text": f"{printed}\n"}]
    body = {"trace": {"events": events, "ending": ending, "exit_code": int(bool(error))}}
    if error:
        body["diagnosis"] = {"advice": {"en": error, "es": error}, "traceback": traceback}
    assert school.workspace(who).put(f"/api/modules/{module}/run", json=body).status_code == 200


def place(learner):
    said = learner.call("GET", f"{BEAT}0")["hand"]
    return words_of(re.search("<strong>(.*?)</strong>", said, re.S)[1])


def form(room, name, action, browser=None):
    path = f"{room.live}/{room.place(name)}/{action}"
    return path, fields_of((browser or room.browser).get(room.live).text, path)


def restart(school):
    school.app.extensions["lab"].presence.__init__()


def test_a_learner_who_only_ran_a_crashing_program_and_opened_a_hint_comes_first(school, room):
    room.add("abe\nzed")
    room.join("ben"), room.join("cy"), room.join("di")
    for _ in range(3):
        run(school, "di", "NameError: name 'x' is not defined")
    school.workspace("di").post("/api/modules/echo/hints")
    school.attempt("cy", WRONG), school.attempt("cy", WRONG), school.attempt("ben", 1)
    assert list(tiles(room).items()) == [
        ("di", "Step 1 · 0 min · 1 hint ✗ Ran just now A 3\u00d7 Crash: NameError"),
        ("cy", "Step 2 · 0 min Scored 1/3 · just now B 2\u00d7 You always say done."),
        ("ben", "Step 2 · 0 min Scored 1/3 · just now"),
        ("abe", "Absent"),
        ("zed", "Absent"),
    ]
    before = tiles(room)
    restart(school)
    assert tiles(room) == before


def test_a_run_that_had_to_be_stopped_and_our_own_error_are_told_apart(school, room):
    room.join("ana"), room.join("ben")
    run(school, "ben", ending="interrupted")
    school.attempt("ana", None)
    assert list(tiles(room).items()) == [
        ("ben", "Step 1 · 0 min ✗ Ran just now A The program does not stop"),
        ("ana", "Step 1 · 0 min Check: our error"),
    ]


def test_who_has_finished_stays_finished_and_yesterday_only_sets_the_step(school, room):
    room.join("ana"), room.join("ben")
    yesterday = now() - timedelta(days=1)
    for minutes, (who, report) in enumerate((("ana", 3), ("ana", 1), ("ben", WRONG), ("ben", 0))):
        school.attempt(who, report, at=yesterday + timedelta(minutes=minutes))
    school.attempt("ana", WRONG)
    assert tiles(room) == {
        "ben": "Step 2 · 0 min No run or check yet",
        "ana": "Finished Checked just now",
    }
    assert "Still there: 1" in room.browser.text(f"{room.path}/assignments/{room.assignment}")
    with school.database.begin() as session:
        session.execute(update(Work).values(touched_at=yesterday))
    restart(school)
    assert tiles(room) == {"ana": "Absent · Finished Checked just now", "ben": "Absent Step 2"}


def test_work_that_the_assignment_does_not_count_is_not_shown(school):
    room, other = school.new_class(), school.new_class(name="4C")
    room.live, ana = f"{room.path}/live", room.join("ana")
    school.attempt("ana", 3)
    ana.post("/join", code=other.code), other.assign()
    school.attempt("ana", 3)
    room.assign(ignores_practice="on")
    assert tiles(room) == {"ana": "Step 1 · 0 min No run or check yet"}
    assert "anas-code" not in room.browser.text(f"{room.live}/{room.place('ana')}")


def test_the_page_follows_most_learners_unless_an_assignment_is_chosen(school, room):
    school.edit(("module.toml", "Echo", "Second"), name="second")
    school.edit(("module.toml", "Echo", "Exam"), name="exam")
    second, exam = room.assign("second"), room.assign("exam", opens="2099-01-01")
    assert "Second Here: 0 of 0" in room.browser.text(room.live)
    learners = [room.join(name) for name in ("ana", "ben", "cy")]
    for learner, module in zip(learners, ("echo", "echo", "second"), strict=True):
        learner.get(f"/modules/{module}")
    assert "Echo Here: 3 of 3" in room.browser.text(f"{room.live}?assignment={exam}")
    assert tiles(room)["cy"] == tiles(room, f"assignment={second}")["ana"] == "In another module"


def test_a_heartbeat_tells_who_is_idle_and_writes_nothing(school, room):
    ana, statements = room.join("ana"), []
    ana.token(), restart(school)
    event.listen(
        school.database.engine, "before_cursor_execute", lambda *a: statements.append(a[2])
    )
    ana.call("GET", f"{BEAT}420&as={school.id_of('ana')}")
    assert {statement.split()[0] for statement in statements} == {"BEGIN", "SELECT"}
    assert "BEGIN IMMEDIATE" not in statements
    ana.call("GET", f"/modules/echo/progress?as={school.id_of('ana')}")
    assert tiles(room)["ana"].startswith("Idle for 7 min")


def test_a_refresh_reads_no_report_and_asks_no_more_of_a_larger_class(school, room):
    def statements_with(*names):
        for name in names:
            room.join(name), run(school, name, "KeyError"), school.attempt(name, WRONG)
        statements.clear()
        room.browser.get(room.live)
        return list(statements)

    statements = []
    event.listen(
        school.database.engine, "before_cursor_execute", lambda *a: statements.append(a[2])
    )
    few, many = statements_with("ana"), statements_with("ben", "cy", "di")
    assert len(few) == len(many)
    assert not re.search(r"results\.report|last_runs\.\W?view", " ".join(many))


def test_hands_queue_in_order_and_each_is_taken_by_one_instructor(school, room):
    ana, ben, tom = room.join("ana"), room.join("ben"), room.hire("tom", "assistant")
    ben.call("PUT", HAND), ana.call("PUT", HAND), ben.call("PUT", HAND)
    assert (place(ben), place(ana)) == ("You are next.", "You are number 2 in the queue.")
    assert list(tiles(room)) == ["ben", "ana"]
    (path, toms), (_path, late) = form(room, "ben", "take", tom), form(room, "ben", "take")
    tom.post(path, **toms), room.browser.post(path, **late)
    assert "tom has already taken that request." in room.browser.text(room.live)
    assert (place(ben), place(ana)) == ("tom is coming to help you.", "You are next.")
    path, fields = form(room, "ben", "close")
    room.browser.post(path, **fields)
    assert place(ben) == ""
    ben.call("PUT", HAND), ana.call("DELETE", HAND), ana.call("DELETE", HAND)
    tom.post(path, raised_at=fields["raised_at"])  # His page still showed the earlier request.
    assert (place(ben), place(ana)) == ("You are next.", "")


def test_a_hand_from_an_earlier_lesson_is_down_and_keeps_no_place(school, room):
    ana, ben = room.join("ana"), room.join("ben")
    ana.call("PUT", HAND)
    with school.database.begin() as session:
        session.execute(update(Hand).values(raised_at=now() - timedelta(hours=3)))
    assert place(ana) == ""
    assert "No hand is raised." in room.browser.text(room.live)
    ben.call("PUT", HAND), ana.call("PUT", HAND)
    assert place(ana) == "You are number 2 in the queue."


def test_a_hand_is_seen_by_the_classes_that_assigned_its_module_or_else_by_all(school):
    first, second = school.new_class(), school.new_class(name="4C")
    (ana := first.join("ana")).post("/join", code=second.code)
    first.join("ben").call("PUT", HAND), ana.call("PUT", HAND)

    def seen():
        return [
            "Take ana" in one.browser.text(f"{one.path}/live?names=1") for one in (first, second)
        ]

    assert (seen(), place(ana)) == ([True, True], "You are number 2 in the queue.")
    second.assign()
    assert (seen(), place(ana)) == ([False, True], "You are next.")


def test_only_a_learner_in_a_class_has_a_hand_and_is_told_that_staff_may_look(school, room):
    assert "Staff can see your files" in room.join("ana").text("/modules/echo")
    for outsider in (school.owner, school.visitor()):
        assert 'id="hand"' not in outsider.get("/modules/echo").text
    assert "no class" in school.owner.call("PUT", HAND, 400)["error"]


def test_a_hand_follows_a_merge_and_its_undoing_and_goes_with_an_erased_learner(school, room):
    kept, _other = room.join("ana"), room.join("ana2").call("PUT", HAND)
    room.browser.script(f"{room.learner('ana')}/merge", other=room.place("ana2"))
    assert place(kept) == "You are next."
    room.browser.script(f"{room.learner('ana')}/unlink")
    assert (place(kept), next(iter(tiles(room)))) == ("", "ana2")
    room.browser.post(f"{room.learner('ana2')}/delete", confirm="ana2")
    assert "No hand is raised." in room.browser.text(room.live)


def test_nobody_who_has_left_and_no_archived_class_is_followed(school, room):
    for name in ("ana", "ben"):
        room.join(name).call("PUT", HAND)
    room.browser.post(f"{room.learner('ben')}/leave")
    assert "ben" not in room.browser.text(f"{room.live}?names=1").split()
    room.browser.get(f"{room.live}/{room.place('ben')}", 404)
    with school.database.begin() as session:
        session.execute(update(Class).values(archived_at=now()))
    assert "ana" not in room.browser.text(f"{room.live}?names=1").split()
    room.browser.get(f"{room.live}/{room.place('ana')}", 400)


def test_a_group_has_the_guides_advice_for_its_mistake_or_else_for_its_step(school, room):
    rows = "| Id | Ask |\n|---|---|\n| `echo` | What came back? |\n| `a`, `always-done` | Why? |"
    school.edit(("teacher.en.md", "Five minutes.", rows))
    for name, report in (("ana", report_of(1, "gone")), ("ben", WRONG), ("cy", WRONG)):
        room.join(name), school.attempt(name, report)
    page = room.browser.text(f"{room.live}?names=1")
    assert "A 2 learners Project a run A You always say done. Why? ben, cy" in page
    assert "B 1 learner Project a run B gone On step 2 in general: What came back? ana" in page
    assert "Expected a Got b" in room.browser.text(f"{room.live}/example?mistake=always-done")
    assert "any more" in room.browser.text(f"{room.live}/example?crash=KeyError")


def test_what_is_projected_holds_no_name_that_a_program_prints(school, room):
    room.join("ines7", name="Inés de la Muñoz"), room.join("tom", name="Tom Quiroga")
    said = "INES munoz, inesMuñoz, inesmunoz y quiroga_2 <b>de la clase</b>"
    run(school, "ines7", "MunozError: Inés", said)
    html = room.browser.get(room.live).text
    example = room.browser.get(unescape(re.search(r'href="([^"]*/example.*?)"', html)[1])).text
    own = f"{room.live}/{room.place('ines7')}"
    for page in (html, example, room.browser.get(own).text):
        assert re.findall(r".{0,20}(?:\bin[eé]s|mu[nñ]oz|quiroga|<b>de).{0,20}", page, re.I) == []
    assert "■■■ y ■■■_2 <b>de la clase</b>" in words_of(example)
    assert room.place("ines7") not in example
    assert said in room.browser.text(f"{own}?names=1")


def test_a_name_that_is_a_word_of_the_lesson_is_covered_only_where_it_is_written_as_one():
    member = Member(name="Max Gil", person=Person(name="mgil", login="mgil"))
    mask = Mask([member], ["Stop at MAX_STEPS."])
    assert mask.text("max(MAX_STEPS)  # Max, GIL") == "max(MAX_STEPS)  # ■■■, ■■■"
    assert mask.text("@cache  # al6@school.example.") == "@cache  # ■■■."


class RunningWorkspace:
    """One learner's workspace, which answers as a container does."""

    def __init__(self, folder):
        self.folder = folder

    def if_running(self, _person):
        return self

    def ask(self, line, _most_bytes):
        return rpc.answer(self.folder, line)


def test_a_tile_opens_the_current_files_or_else_says_why_it_has_the_last_checks(
    school, room, tmp_path, monkeypatch
):
    room.join("ana"), school.attempt("ana", 1)
    page = room.browser.text(path := f"{room.live}/{room.place('ana')}?names=1")
    assert "Their lab is not running" in page
    assert "anas-code" in page
    put_files(tmp_path / "hers", {"echo/agent.py": b"unchecked", "diary.txt": b"private"})
    monkeypatch.setattr(school.workspaces, "_learners", RunningWorkspace(tmp_path / "hers"))
    assert "Current files agent.py unchecked Copy Last check: 1 of 3" in room.browser.text(path)


def test_a_check_after_closing_opens_only_if_an_extension_lets_it_count(school):
    room = school.new_class()
    room.assign(closes="2020-01-01"), room.join("ana"), school.attempt("ana", 1)
    path = f"{room.path}/live/{room.place('ana')}"
    assert "Open the attempt" not in room.browser.text(path)
    room.browser.script(f"{room.mark('ana')}/extension", until="2099-01-01")
    room.browser.get(
        unescape(re.search(r'href="([^"]*/attempts/[^"]*)', room.browser.get(path).text)[1])
    )


def test_only_the_last_few_runs_are_noted(school, room, monkeypatch):
    monkeypatch.setattr("stoplab.learning.runs._RUNS_NOTED", 2)
    room.join("ana")
    for error in ("KeyError", None, "TypeError: x"):
        run(school, "ana", error)
    with school.database.read() as session:
        noted = session.get(LastRun, (school.id_of("ana"), "echo")).recent
    assert [one[1:] for one in noted] == [[False, None], [True, "TypeError"]]


@pytest.mark.parametrize(
    ("traceback", "kind"),
    [
        (None, None),
        ('File "a.py", line 2\n    except KeyError:\nSyntaxError: invalid', "SyntaxError"),
        ("json.decoder.JSONDecodeError: Expecting value", "JSONDecodeError"),
        ("ReferenceError: x is not defined", "ReferenceError"),
        ("AnaGilError: oh", "other"),
    ],
)
def test_a_crash_is_known_by_its_class_unless_a_learner_named_that(traceback, kind):
    assert kind_of_crash(traceback) == kind
