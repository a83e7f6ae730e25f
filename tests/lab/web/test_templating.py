"""No type checker reads the templates, so these tests look for their undefined variables."""

import ast
from pathlib import Path

import pytest
from flask import render_template_string
from jinja2 import UndefinedError, meta, nodes

from stoplab import web


def pages():
    """Yield each template that a route renders, with the names of the variables that it passes."""
    for path in Path(web.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text())):
            if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("render_template"):
                yield call.args[0].value, {keyword.arg for keyword in call.keywords}


def undefined_in(environment, name, given):
    """Return the variables that nothing defines, in a template and in those that it uses."""
    tree = environment.parse(environment.loader.get_source(environment, name)[0])
    own = {macro.name for macro in tree.find_all(nodes.Macro)}
    own |= {one.target for one in tree.find_all(nodes.Import)}
    own |= {name for one in tree.find_all(nodes.FromImport) for name in one.names}
    for assignment in tree.find_all((nodes.Assign, nodes.AssignBlock)):
        own |= {one.name for one in getattr(assignment.target, "items", [assignment.target])}
    missing = {f"{name}: {one}" for one in meta.find_undeclared_variables(tree) - given - own}
    for used in tree.find_all((nodes.Extends, nodes.Include)):
        missing |= undefined_in(environment, used.template.value, given | own)
    return missing


def test_every_variable_is_defined_even_in_a_branch_that_no_test_reaches(school):
    environment, missing, rendered = school.app.jinja_env, set(), list(pages())
    assert len(rendered) > 20
    for name, given in rendered:
        given |= {"school_class"} if name.startswith("class/") else set()
        missing |= undefined_in(environment, name, given)
    # Macros are imported without the page's variables. An included part has been tried above.
    names = environment.list_templates()
    sources = "".join(environment.loader.get_source(environment, name)[0] for name in names)
    for name in (name for name in names if f'include "{name}"' not in sources):
        missing |= undefined_in(environment, name, set()) if name.startswith("parts/") else set()
    assert not missing, "\n".join(sorted(missing))


@pytest.mark.parametrize("source", ["{{ gone }}", "{% if gone %}{% endif %}", "{{ request.gone }}"])
def test_an_undefined_variable_is_an_error_and_never_empty_text(school, source):
    with school.app.test_request_context(), pytest.raises(UndefinedError, match="gone"):
        render_template_string(source)
