"""The one rule for which of a learner's files is the main one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime, library_modules
from stoplab_grader.submission.evidence import (
    Imports,
    LearnerFile,
    imports_among,
    is_named_for_a_tool,
    reached_from,
)
from stoplab_grader.submission.files import (
    ARCHIVE_SUFFIXES,
    MAIN_STEM,
    OTHER_FORMATS,
    USUAL_STEMS,
    listed,
)
from stoplab_grader.submission.formats import is_notebook, plain_name


@dataclass(frozen=True)
class Choice:
    """The main file, and what is to be said about the files that were passed over."""

    main: LearnerFile
    warning: Text | None = None
    doubt: Text | None = None
    """Why a score of 0 would more likely show a wrong choice of file than a wrong program."""


def choose(files: Sequence[LearnerFile], where: str, named: str | None = None) -> Choice:
    """Choose among all of a learner's files. Raises `InputError` if no one file is the program.

    `named` is the name that the module gives its main file, if it does.
    """
    if named:
        return Choice(_called(named, files, where))
    roles = Roles(files)
    candidates = roles.agents or roles.programs
    if not candidates:
        raise _no_program(files, where)
    if any(file.starts for file in candidates):  # A library that nothing imports is no rival.
        candidates = [file for file in candidates if file.starts or file.stem in USUAL_STEMS]
    main = min(candidates, key=lambda file: (_rank(file), len(file.path)))
    rivals = [file for file in candidates if file is not main and not roles.is_copy(file, main)]
    # Two folders that each have an `agent.py` may be two learners', even if one got nowhere.
    rivals += [file for file in roles.programs if _is_namesake_apart(file, main)]
    if any(_rank(file) == _rank(main) or not _is_beside_or_below(file, main) for file in rivals):
        raise _several_programs([main, *rivals], where)
    unread = [file for file in files if file is not main and roles.may_hide(file, main)]
    if unread and not roles.agents:
        raise InputError(
            _(
                "{name} calls no model, so the program may be in {names}, which cannot be run. "
                "Unpack it or save it as a .py or .js file, or give the path of the main file.",
                name=main.label,
                names=listed(file.label for file in unread),
            )
        )
    others = [file for file in roles.programs if not roles.is_copy(file, main)]
    if main.starts:  # Spare definitions need no word, but an empty file may be someone's work.
        others = [f for f in others if f.starts or f in roles.agents or not (f.text or "").strip()]
    doubtful = [*rivals, *unread, *roles.agents_imported_by(main), *(() if main.starts else others)]
    documents = [file for file in files if file.name.lower().endswith(OTHER_FORMATS)]
    others += [file for file in documents if _is_apart(file, main) or not roles.agents]
    return Choice(main, warning_about([*doubtful, *others], main), _doubt(main, doubtful))


def _called(name: str, files: Sequence[LearnerFile], where: str) -> LearnerFile:
    """Return the topmost file of this name. One in a folder below it is only a copy."""
    found = [file for file in files if plain_name(file.name) == name]
    if not found:
        text = _(
            "{path} has no {name}, which is this module's main file. It needs the whole folder."
        )
        raise InputError(text.format(path=where, name=name))
    main = min(found, key=lambda file: (len(file.folder.parts), file.name != name))
    if not all(_is_beside_or_below(file, main) for file in found):
        raise _several_programs(found, where)
    return main


def _several_programs(files: Sequence[LearnerFile], where: str) -> InputError:
    return InputError(
        _(
            "{path} has more than one program, and the main file could be any of these: "
            "{names}. Give the path of the right one, outside any zip. If they are different "
            "learners', give each group's folder to `lab grade --batch`.",
            path=where,
            names=listed(file.label for file in dict.fromkeys(files)),
        )
    )


def warning_about(others: Sequence[LearnerFile], main: LearnerFile) -> Text | None:
    if not others:
        return None
    return _(
        "{name} was marked, and not {names}. To mark another file, give its path.",
        name=main.label,
        names=listed(file.label for file in dict.fromkeys(others)),
    )


class Roles:
    """Sorts a learner's files into programs and the rest: what they import, tests and settings."""

    def __init__(self, files: Sequence[LearnerFile]) -> None:
        self._sources = [file for file in files if file.is_source]
        if not any(file.mentions_a_model and not _is_tool(file) for file in self._sources):
            plain = (f for f in files if PurePosixPath(f.name).suffix.lower() in ("", ".txt"))
            self._sources += [f for f in plain if not f.is_source and f.looks_like_an_agent]
        self._imports = imports_among(self._sources)

    @cached_property
    def programs(self) -> list[LearnerFile]:
        """The files that are meant to be run, whatever they do."""
        own = [file for file in self._sources if not _is_tool(file)]
        if not any(file.starts for file in own if file in self._callers):
            # A beginner may well call the real program `test.py`.
            tools = (f for f in self._sources if _is_tool(f) and f in self._callers)
            own += [file for file in tools if file.starts and not file.is_a_test]
        imported = {other for file in own for other in self._imports[file]}
        return [
            file
            for file in own
            if file not in imported or (file.stem in USUAL_STEMS and file.starts)
        ] or own

    @cached_property
    def agents(self) -> list[LearnerFile]:
        """The programs that call a model, themselves or through what they import."""
        return [file for file in self.programs if file in self._callers]

    @cached_property
    def _callers(self) -> set[LearnerFile]:
        mentioning = (file for file in self._sources if file.mentions_a_model)
        return reached_from(mentioning, _reversed(self._imports))

    def agents_imported_by(self, main: LearnerFile) -> list[LearnerFile]:
        """Return the imported files that also run by themselves, which `main` may only try out."""
        imported = () if main.stem == MAIN_STEM else self._imports[main] & self._callers
        found = [file for file in self._sources if file in imported and file.starts]
        # An `openai.py` is imported by accident, and the report says so.
        return [file for file in found if file.stem not in library_modules()]

    def is_copy(self, file: LearnerFile, main: LearnerFile) -> bool:
        """Return whether this is the same program again, as `agent (1).py` may be."""

        def texts(start: LearnerFile) -> set[str]:
            return {(f.text or "").strip() for f in reached_from([start], self._imports)}

        is_related = file.stem.startswith(main.stem) and _is_beside_or_below(file, main)
        is_alike = file.mentions_a_model == main.mentions_a_model and texts(file) == texts(main)
        return file is main or (is_related and is_alike and file in self._callers)

    def may_hide(self, file: LearnerFile, main: LearnerFile) -> bool:
        """Return whether this file, which cannot be run, may hold the program instead of `main`."""
        name = file.name.lower()
        if name.endswith(ARCHIVE_SUFFIXES) or (file.is_source and file.text is None):
            return True
        if self.agents:  # Documents are then just reports.
            return False
        if name.endswith((".md", ".html", ".htm")):
            return file.looks_like_an_agent
        is_own_attempt = main.stem == MAIN_STEM and main.starts and file.stem != MAIN_STEM
        return name.endswith(OTHER_FORMATS) and not is_own_attempt


def _is_tool(file: LearnerFile) -> bool:
    if file.stem in USUAL_STEMS:
        return False
    return is_named_for_a_tool(file.name) or file.is_a_test


def _rank(file: LearnerFile) -> tuple[int, bool, int]:
    """Order by name, then by format. Nearness to the top decides only among the usual names."""
    name = (*USUAL_STEMS, file.stem).index(file.stem)
    depth = len(file.folder.parts) if file.stem in USUAL_STEMS else 0
    return name, Runtime.of(file.name) is None, depth


def _is_beside_or_below(file: LearnerFile, main: LearnerFile) -> bool:
    return file.folder.is_relative_to(main.folder)


def _is_apart(file: LearnerFile, main: LearnerFile) -> bool:
    """Return whether a file has a folder to itself, as another learner's work would."""
    return not (_is_beside_or_below(file, main) or _is_beside_or_below(main, file))


def _is_namesake_apart(file: LearnerFile, main: LearnerFile) -> bool:
    return file.stem == main.stem == MAIN_STEM and _is_apart(file, main)


def _reversed(imports: Imports) -> Imports:
    importers: dict[LearnerFile, set[LearnerFile]] = {}
    for file, imported in imports.items():
        for other in imported:
            importers.setdefault(other, set()).add(file)
    return importers


def _doubt(main: LearnerFile, others: Sequence[LearnerFile]) -> Text | None:
    if others:
        return _(
            "{name} earns no points, and the program may be in {names} instead, so there is no "
            "score. To mark one of them, give its path.",
            name=main.label,
            names=listed(file.label for file in others),
        )
    if is_notebook(main.name):
        return _(
            "The code cells of {name} earn no points as one program, so there is no score. "
            "Export the notebook as a .py file that runs by itself.",
            name=main.label,
        )
    if _is_tool(main):
        return _(
            "{name} earns no points and may be only a test, so there is no score. "
            "To mark it all the same, give its path.",
            name=main.label,
        )
    return None


def _no_program(files: Sequence[LearnerFile], where: str) -> InputError:
    if not files:
        return InputError(
            _(
                "{path} has no program. It needs agent.py or agent.js, "
                "or you can give the path of the main file.",
                path=where,
            )
        )
    likeliest = sorted(files, key=lambda file: (file.stem != MAIN_STEM, len(file.folder.parts)))
    return InputError(
        _(
            "{path} has no program, only {names}. It needs a .py or .js file, such as agent.py. "
            "Unpack the program or save it as plain text, or ask for it again.",
            path=where,
            names=listed(file.label for file in likeliest),
        )
    )
