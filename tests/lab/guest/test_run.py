"""`lab run` shows all that a program prints, except for the stack trace that ends it."""

import pytest

from stoplab.guest.run import run_program

from tests.labs import lab_ai

pytestmark = pytest.mark.slow
HANDLED = "import traceback\ntry: int('a')\nexcept ValueError: traceback.print_exc()\n"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with lab_ai(tmp_path_factory.mktemp("ai")) as url:
        yield url


@pytest.fixture
def errors_of(url, tmp_path, capsys):
    def run(name, source):
        (tmp_path / name).write_text(source)
        run_program(tmp_path / name, None, url, lambda: None)
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize("ending", ["print('Result: done after 1 step')", "[][0]"])
def test_a_traceback_that_the_program_survived_is_shown(errors_of, ending):
    shown = errors_of("agent.py", HANDLED + ending)
    assert shown.startswith("Traceback")
    assert shown.endswith("with base 10: 'a'\n")


def test_a_syntax_error_is_left_to_the_diagnosis(errors_of):
    assert errors_of("agent.py", "if") == ""


@pytest.mark.node
@pytest.mark.parametrize("crash", ["null.a", "JSON.parse('a')", "require('a')", "throw 1"])
def test_nodes_stack_trace_is_left_to_the_diagnosis(errors_of, crash):
    assert errors_of("agent.js", f"console.error('so far');\n{crash}").strip() == "so far"
