import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import Library, load_course
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.runtime import Runtime

from tests.tiny import RENAMED_STEP, TYPO, WORTH_MORE, write_tiny


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("module.toml", "minutes", "minuets"), r"module\.toml:3.*minuets"),
        (("module.toml", "= 5", '= "five"'), r"module\.toml:3.*minutes"),
        (("module.toml", "= 5", "= five"), r"module\.toml:3"),
        (("module.toml", "format = 1", "format = 3"), r"module\.toml:1.*needs an upgrade"),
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
    with pytest.raises(LabError, match=words):
        course.module("echo")


def test_an_instructors_copy_takes_our_modules_place_even_when_it_is_broken(tmp_path):
    library = Library(write_tiny(tmp_path / "ours"), tmp_path / "own")
    write_tiny(tmp_path / "own", ("module.toml", "= 5", "= 77"))
    assert library.course().module("echo").manifest.minutes == 77
    write_tiny(tmp_path / "own", TYPO)
    with pytest.raises(LabError, match=r"checks\.py:1"):
        library.course().module("echo")


def test_a_module_is_the_instructors_own_unless_its_lessons_are_the_built_in_ones(tmp_path):
    library = Library(write_tiny(tmp_path / "ours"), write_tiny(tmp_path / "own", WORTH_MORE))
    assert library.course().own == set()
    write_tiny(tmp_path / "own", ("lesson.es.md", "Hola", "Examen"))
    write_tiny(tmp_path / "own", TYPO, name="exam")
    assert library.course().own == {"echo", "exam"}


@pytest.mark.parametrize(
    ("edits", "file", "is_new"),
    [
        ([WORTH_MORE], None, True),
        (RENAMED_STEP, None, True),
        ([("checks.py", '"done"', '"stuck"')], None, True),
        ([], "cases.py", True),
        ([], "data/deep/prices.csv", True),
        ([("checks.py", "\n", "\r\n")], None, False),
        ([("lesson.en.md", "Hello", "Hi"), ("hints.es.md", "Uno", "Una")], None, False),
        ([("module.toml", "Echo", "Parrot"), ("module.toml", "= 5", "= 9")], None, False),
        (
            [("solution/agent.py", "Hi", "Hello"), ("mistakes.toml", "always say", "say")],
            None,
            False,
        ),
        *(([], name, False) for name in (".checks.py.swp", "checks.py~", "__pycache__/a.pyc")),
    ],
)
def test_a_version_changes_with_all_that_affects_marks_and_with_nothing_else(
    tmp_path, edits, file, is_new
):
    library = Library(tmp_path / "none", write_tiny(tmp_path / "own"))
    before = library.course().module("echo").version
    if file:
        (path := tmp_path / "own/echo" / file).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("A = 1")
    else:
        write_tiny(tmp_path / "own", *edits)
    assert (library.course().module("echo").version != before) is is_new


def test_another_release_gives_every_module_another_version(tmp_path, monkeypatch):
    before = load_course(write_tiny(tmp_path)).module("echo").version
    monkeypatch.setattr("stoplab_grader.course.version.__version__", "9.0.0")
    assert load_course(tmp_path).module("echo").version != before


def test_a_slip_in_a_modules_name_gets_a_suggestion(course):
    with pytest.raises(InputError, match="Did you mean plan-and-stop"):
        course.module("plan-stop")


def test_a_lesson_shows_only_the_chosen_programming_language(module):
    section = module.lessons[Language.EN].section("ask")
    python, javascript = (section.for_runtime(runtime) for runtime in Runtime)
    assert ("print(" in python, "await" in python) == (True, False)
    assert ("print(" in javascript, "await" in javascript) == (False, True)


def test_modules_that_are_loaded_at_once_each_get_their_own_checks(course):
    def checks_of(name):
        return [check.id for check in load_course(course_folder() / name).module(name).checks]

    with ThreadPoolExecutor(len(course.ids)) as pool:
        found = list(pool.map(checks_of, course.ids))
    assert found == [[check.id for check in module.checks] for module in course.modules]
