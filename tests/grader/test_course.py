import shutil

import pytest

from stoplab_ai.text import Language
from stoplab_grader.course import load_course
from stoplab_grader.errors import InputError
from stoplab_grader.library import Library
from stoplab_grader.runtime import Runtime

from tests.tiny import write_tiny


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("module.toml", "minutes", "minuets"), r"module\.toml:3.*minuets"),
        (("module.toml", "= 5", '= "five"'), r"module\.toml:3.*minutes"),
        (("module.toml", "= 5", "= five"), r"module\.toml:3"),
        (("module.toml", "format = 1", "format = 2"), r"module\.toml:1.*needs an upgrade"),
        (("mistakes.toml", "old =", "odl ="), r"mistakes\.toml:4.*odl"),
        (("checks.py", "def says(", "def says"), r"checks\.py:3"),
        (("checks.py", "def says", "exit()\ndef says"), r"checks\.py:3.*SystemExit"),
        (("checks.py", "def says", "1 / 0\ndef says"), r"checks\.py:3.*division"),
        (("checks.py", 'step="echo"', 'step="ecko"'), r"checks\.py:10.*no step ecko"),
        (("checks.py", 'step="echo"', 'step="ask"'), "every step needs checks"),
        (("checks.py", "), expect)", "), expect[0])"), r"checks\.py:4.*a tuple"),
        (("checks.py", "yield says", "says"), r"checks\.py:6.*yield Case"),
        (("solution/agent.py", '")\n# END', '")'), r"agent\.py:9.*no END"),
        (("lesson.es.md", "<!-- echo -->", ""), r"lesson\.es\.md.*<!-- echo -->"),
        (("solution/agent.py", "STEP echo", "STEP ecko"), r"agent\.py:9"),
    ],
)
def test_a_broken_module_says_where_and_takes_no_other_down(tmp_path, edit, words):
    shutil.move(write_tiny(tmp_path) / "echo", tmp_path / "sound")
    course = load_course(write_tiny(tmp_path, edit))
    assert course.ids == ["sound"]
    with pytest.raises(InputError, match=words):
        course.module("echo")


def test_an_instructors_copy_takes_our_modules_place_only_while_it_loads(tmp_path):
    library = Library(write_tiny(tmp_path / "ours"), tmp_path / "own")
    minutes = []
    for value in ("77", "many"):
        write_tiny(tmp_path / "own", ("module.toml", "= 5", f"= {value}"))
        minutes.append(library.course().module("echo").manifest.minutes)
    assert minutes == [77, 5]
    assert list(library.course().broken) == ["echo"]


def test_a_slip_in_a_modules_name_gets_a_suggestion(course):
    with pytest.raises(InputError, match="Did you mean plan-and-stop"):
        course.module("plan-stop")


def test_a_lesson_shows_only_the_chosen_programming_language(module):
    section = module.lessons[Language.EN].section("ask")
    assert "await" not in section.for_runtime(Runtime.PYTHON)
    assert "print(" not in section.for_runtime(Runtime.JAVASCRIPT)
