import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from stoplab.bundle import course_folder
from stoplab_ai.text import Language
from stoplab_grader.course.loader import Library, load_course
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.runtime import Runtime

from tests.tiny import IN_FORMAT_2, RENAMED_STEP, TYPO, WORTH_MORE, write_tiny

CALLS_IN_A_LANGUAGE = "def calls(seed, language):\n    yield says(language.value"


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (("module.toml", "minutes", "minuets"), r"module\.toml:3.*minuets"),
        (("checks.py", "def says", "exit()\ndef says"), r"checks\.py:3.*SystemExit"),
        (
            ("checks.py", "    yield says", "    exit()\n    yield says"),
            r"checks\.py:8.*SystemExit",
        ),
        (("module.toml", "= 5", "= " + "[" * 2000), "echo cannot be used"),
        (("lesson.es.md", "<!-- echo -->", ""), r"lesson\.es\.md cannot.*<!-- echo -->"),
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


def test_files_in_a_subfolder_are_not_shared_between_modules(tmp_path):
    for name, points in (("one", 5), ("two", 7)):
        imports = ("checks.py", "def says", "from lib.worth import POINTS\ndef says")
        edits = (imports, ("checks.py", "points=2", "points=POINTS"))
        write_tiny(tmp_path, *edits, ("lib/worth.py", "", f"POINTS = {points}"), name=name)
    assert [module.max_score for module in load_course(tmp_path).modules] == [6, 8]


@pytest.mark.parametrize(("kept", "gone"), list(permutations(Language)))
def test_every_reader_gets_the_one_language_of_a_module(tmp_path, kept, gone):
    said = ("checks.py", 'def calls(seed):\n    yield says("done"', CALLS_IN_A_LANGUAGE)
    titles = ("titles.toml", "", '".*" = { en = "A case", es = "Un caso" }')
    phrases = ("solution/es.toml", "", 'Hi = "Hola"')
    both = load_course(write_tiny(tmp_path, *IN_FORMAT_2, said, titles, phrases)).module("echo")
    for file in (tmp_path / "echo").glob(f"*.{gone}.md"):
        file.unlink()
    one = load_course(tmp_path).module("echo")
    assert (one.languages, one.language_for(gone), one.version) == ((kept,), kept, both.version)
    assert (
        all_that_is_read(one, gone) == all_that_is_read(one, kept) == all_that_is_read(both, kept)
    )
    assert all(a != b for a, b in zip(*(all_that_is_read(both, x) for x in Language), strict=True))


def all_that_is_read(module, language):
    texts = (module.manifest.title, module.manifest.goal, module.case_titles.of("done"))
    texts += (module.checks[0].title, module.message_of("always-done"))
    return [
        *(text.say(language) for text in texts),
        *(pages[language] for pages in (module.lessons, module.hints, module.guides)),
        module.rules(language),
        module.program(Runtime.PYTHON, language, 0),
        module.checks[0].cases(1, language)[0].id,
    ]


def test_a_module_that_is_being_translated_is_still_served(tmp_path):
    write_tiny(tmp_path, ("module.toml", 'en = "Echo", ', ""))
    (tmp_path / "echo/hints.en.md").unlink()
    module = load_course(tmp_path).module("echo")
    assert module.hints[Language.EN] == module.hints[Language.ES]
    assert module.manifest.title.say(Language.EN) == "Eco"


def test_a_page_may_have_one_language(tmp_path):
    write_tiny(tmp_path, ("../notes/page.es.md", "", "Notas"))
    assert load_course(tmp_path).pages["notes"].say(Language.EN) == "Notas"
