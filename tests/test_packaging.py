"""Holds together the facts that Python cannot share with Compose, the packaging and the docs."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from stoplab.guest.environment import program_environment
from stoplab_grader.runtime import installed_libraries

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
COMPOSE = (ROOT / "docker-compose.yml").read_text()
OURS = {"stoplab", "stoplab_ai", "stoplab_grader", "bench", "scripts", "tests"}


def imported_in(*folders):
    found = set()
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                found.add(node.module)
    assert found
    return {name.partition(".")[0] for name in found} - sys.stdlib_module_names - OURS


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements}


def test_every_package_that_we_import_is_declared():
    providers = packages_distributions()

    def undeclared(modules, declared):
        return {module for module in modules if not names(providers[module]) & declared}

    needed = names(PROJECT["project"]["dependencies"])
    for_developers = names(
        line for group in PROJECT["dependency-groups"].values() for line in group
    )
    assert undeclared(imported_in("lab", "grader", "mock-ai") | {"psycopg"}, needed) == set()
    tools = imported_in(
        "bench", "scripts", "tests/browser", "tests/grader", "tests/lab", "tests/mock_ai"
    )
    assert undeclared(tools, needed | for_developers) == set()


def test_the_runner_imports_only_the_standard_library():
    assert imported_in("grader/stoplab_grader/sandbox/runner") == set()


def test_the_libraries_of_programs_are_installed_with_us_and_named_in_the_manual():
    libraries = set(installed_libraries())
    assert {"httpx", "openai"} <= libraries <= names(PROJECT["project"]["dependencies"])
    assert libraries <= set(re.findall(r"[\w-]+", (ROOT / "docs/learning.md").read_text()))


def test_the_owners_container_has_the_environment_of_a_learners():
    for name, value in program_environment("http://ai:4000").items():
        assert re.search(f"^ +{name}: {re.escape(value)}( #.*)?$", COMPOSE, re.MULTILINE), name


def test_every_setting_reaches_compose_and_the_manual():
    read = set(re.findall(r'"(LAB_[A-Z_]*[A-Z])"', (ROOT / "lab/stoplab/settings.py").read_text()))
    assert {"LAB_PORT", "LAB_WORKERS"} < read
    assert read - set(re.findall(r"^      (LAB_\w+):", COMPOSE, re.M)) - set(
        re.findall(r"\$\{(LAB_\w+)", COMPOSE)
    ) == {"LAB_OPENCODE_ARCHIVE", "LAB_SANDBOX", "LAB_TOKEN"}
    offered = set(re.findall(r"\$\{(LAB_\w+)", COMPOSE))
    manual = set(re.findall(r"LAB_\w+", "".join(map(Path.read_text, ROOT.glob("docs/*.md")))))
    assert offered - manual == {"LAB_CERTIFICATE_DIGEST"}  # Only `lab up` sets it.


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, which Debian 12 has, matches those wrongly. An atomic group works."""
    folders = ("mock-ai", "grader", "lab", "exercises")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    assert [f for f in files if re.search(rb"\)([*+?]|\{[\d,]+\})\+", f.read_bytes())] == []
