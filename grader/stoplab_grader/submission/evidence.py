"""Tells from a file's text what part it plays: whether it calls a model, and what it imports.

Patterns are used and not a parser, because a program with a syntax error must still be found.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILE_BYTES, MAX_NOTEBOOK_BYTES
from stoplab_grader.submission.formats import is_notebook, notebook_code, plain_name

_COMMENT = re.compile(r"^[ \t]*(?:#|//).*", re.M)
_MODEL = re.compile(r"openai|anthropic|\bAI_URL|chat[/.]completions|/v1\b", re.I)
_CODE = re.compile(r"^(?:import \w|from \S+ import |(?:async )?(?:def|function) |const \w)", re.M)
_TOOL_NAME = re.compile(r"test_.*|.*[._]test|.*\.(spec|config|conf)|tests?|conftest|setup|__init__")
_TEST_CODE = re.compile(r"^[ \t]{0,8}(?:async )?def test_|^(?:test|it|describe)\([\"'`]", re.M)
_TEST_RUNNER = re.compile(r"(?:unit|py)test\.main\(|node:test|vitest|@jest")
_PYTHON_IMPORT = re.compile(
    r"^[ \t]{0,80}(?:from ([\w.]+) +import +(\([^()]*\)|.*)|import (.*))", re.M
)
_JAVASCRIPT_IMPORT = re.compile(r"""["'`](\.\.?/[^"'`\n]{1,255})["'`]""")
_SEARCHES = re.compile(r"sys\.path|import_module|__import__")
_FUNCTION = re.compile(r"\b(?:def|function) +(\w+)|\b(\w+) *= *(?:async\b|function\b|\()")
_UNINDENTED = re.compile(r"^(?=[^\s)\]}])", re.M)
_DEFINITION = re.compile(
    r"(?:export )?(?:default )?(?:async )?(?:def|function|class)\b"
    r"|(?:export )?(?:const |let |var )?[\w.]++ *+(?::[^=\n]*+)?="
)


@dataclass(frozen=True, eq=False)
class LearnerFile:
    """One of a learner's files, on disk or in a zip. It is read only if something is asked."""

    path: str  # Below the top of the learner's files, with slashes.
    label: str  # What messages call it.
    size: int
    read: Callable[[], bytes]  # It raises `InputError`.
    second_path: str | None = None  # A school's system may have renamed it.

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.path).parent

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def stem(self) -> str:
        return PurePosixPath(plain_name(self.name) or self.name).stem.lower()

    @property
    def is_source(self) -> bool:
        return plain_name(self.name) is not None

    @cached_property
    def text(self) -> str | None:
        """The file's text without its lines of comment, or None if it cannot be read."""
        from stoplab_grader.submission.text import decode  # Its library is slow to load.

        notebook = is_notebook(self.name)
        if self.size > (MAX_NOTEBOOK_BYTES if notebook else MAX_FILE_BYTES):
            return None
        try:
            text = notebook_code(self.label, self.read()) if notebook else decode(self.read())[0]
        except InputError:  # If the file is needed, the error is met again when it is sent.
            return None
        return _COMMENT.sub("", text.replace("\r\n", "\n"))

    @cached_property
    def mentions_a_model(self) -> bool:
        return bool(_MODEL.search(self.text or ""))

    @property
    def looks_like_an_agent(self) -> bool:
        """Whether the text is a program that calls a model, whatever the file is called."""
        is_readme = self.stem in ("readme", "leeme", "léeme")  # It may well quote some code.
        return not is_readme and self.mentions_a_model and bool(_CODE.search(self.text or ""))

    @property
    def is_a_test(self) -> bool:
        """Whether the file defines tests, and is no program that merely has a few of its own."""
        text = self.text or ""
        return bool(_TEST_CODE.search(text) and (_TEST_RUNNER.search(text) or not self.starts))

    @cached_property
    def starts(self) -> bool:
        """Whether running the file does anything, besides defining things for another to use."""
        text = self.text or ""
        functions = {"print", "log", *(a or b for a, b in _FUNCTION.findall(text))}
        statements = (part for part in _UNINDENTED.split(text) if not _DEFINITION.match(part))
        called = {name for part in statements for name in re.findall(r"\b(\w+)\(", part)}
        return "__main__" in text or not functions.isdisjoint(called)

    def imported_paths(self) -> Iterator[str]:
        """Yield the paths, without endings, of whatever this file may import."""
        for path in _JAVASCRIPT_IMPORT.findall(self.text or ""):
            yield _importable(posixpath.normpath(self.folder / path))
        for package, members, modules in _PYTHON_IMPORT.findall(self.text or ""):
            for name in re.findall(r"(?:^|[,(])\s*([\w.]+)", members or modules) or [""]:
                parts = f"{package}.{name}".strip(".").split(".")[:10]
                for folder in (self.folder, *self.folder.parents):
                    yield from (str(folder.joinpath(*parts[: n + 1])) for n in range(len(parts)))

    def names_imported_from_anywhere(self) -> set[str]:
        """Return the words of its imports, if this file decides for itself where Python looks."""
        lines = self.text.splitlines() if self.text and _SEARCHES.search(self.text) else ()
        return {word for line in lines if "import" in line for word in re.findall(r"\w+", line)}


Imports = Mapping[LearnerFile, set[LearnerFile]]


def is_named_for_a_tool(name: str) -> bool:
    """Return whether a name is that of a test, or of a tool's settings such as `setup.py`."""
    return bool(_TOOL_NAME.fullmatch(PurePosixPath(plain_name(name) or name).stem.lower()))


def imports_among(files: Sequence[LearnerFile]) -> Imports:
    """Return, for each of these files, those of the others that it imports."""
    found_at: dict[str, set[LearnerFile]] = {}
    for file in files:
        if file.is_source and not is_notebook(file.name):
            for path in filter(None, (file.path, file.second_path)):
                found_at.setdefault(_importable(path), set()).add(file)

    def imported_by(file: LearnerFile) -> set[LearnerFile]:
        paths = {*file.imported_paths()}
        if names := file.names_imported_from_anywhere():
            paths |= {path for path in found_at if posixpath.basename(path) in names}
        return {other for path in paths for other in found_at.get(path, ())} - {file}

    return {file: imported_by(file) for file in files}


def reached_from(start: Iterable[LearnerFile], imports: Imports) -> set[LearnerFile]:
    """Return these files and all that they import, directly or through others."""
    reached: set[LearnerFile] = set()
    new = set(start)
    while new:
        reached |= new
        new = {other for file in new for other in imports.get(file, ())} - reached
    return reached


def _importable(path: str) -> str:
    plain = plain_name(path)
    return re.sub(r"/(__init__|index)$", "", posixpath.splitext(plain)[0] if plain else path)
