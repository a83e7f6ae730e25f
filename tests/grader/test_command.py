import pytest
from pydantic import ValidationError

from stoplab_ai.text import Language
from stoplab_grader.authoring import CaseBuilder, Command, prints
from stoplab_grader.checks.gauges import Gauges
from stoplab_grader.command import run_in_turn
from stoplab_grader.grading.timeline import timeline_of
from stoplab_grader.grading.verdict import judge
from stoplab_grader.trace import Printed, Trace

FOLDER = {"a": b"file", "b/c": b"inner", "b2/c": b"other"}


def echo(command, files):
    return Trace(events=(Printed(stream="stdout", text=command.arguments[0]),), files=files)


def trace_of(*commands):
    return run_in_turn(commands, FOLDER, ["python", "agent.py"], echo)


@pytest.mark.parametrize(
    ("placed", "names"),
    [
        ({"b/d": ""}, {"a", "b/c", "b/d", "b2/c"}),
        ({"b": None, "b/d": ""}, {"a", "b/d", "b2/c"}),
        ({"a/x": ""}, {"a/x", "b/c", "b2/c"}),
        ({"b": ""}, {"a", "b", "b2/c"}),
    ],
)
def test_a_placed_file_displaces_only_what_is_in_its_way(placed, names):
    assert set(Command(files=placed).placed_among(FOLDER)) == names


@pytest.mark.parametrize("path", ["../x", "/x", "a/../../x", "", "a/"])
def test_no_file_is_placed_outside_the_folder(path):
    with pytest.raises(ValidationError, match="Give a path such as"):
        Command(files={path: ""})


def test_an_expectation_judges_the_last_run_unless_it_names_another():
    trace, build = trace_of(*(Command(arguments=(w,)) for w in "xy")), CaseBuilder(Language.EN)
    assert judge(build.case("right", prints("y"), prints("x").in_run(1)), trace) is None
    assert judge(build.case("first", prints("y").in_run(1)), trace)
    assert judge(build.case("last", prints("x")), trace)


def test_a_report_shows_each_run_with_what_was_placed_for_it():
    trace = trace_of(Command(arguments=("x y",), files={"n": ""}), Command(arguments=("z",)))
    events = timeline_of(trace, Gauges(), Language.EN).events(Language.EN)
    assert [(event.kind, event.text) for event in events] == [
        ("placed", "n"),
        ("command", "python agent.py 'x y'"),
        ("stdout", "x y"),
        ("command", "python agent.py z"),
        ("stdout", "z"),
    ]


def test_a_trace_with_any_bytes_in_its_files_survives_json():
    trace = Trace(files={"data": bytes(range(256))}, earlier=(Trace(files={"a": b"\xff"}),))
    assert Trace.model_validate_json(trace.model_dump_json()) == trace
