"""Shows the lesson of a module that must not be loaded, from its Markdown and TOML alone."""

import tomllib
from typing import NamedTuple

from markupsafe import Markup

from stoplab.messages import _
from stoplab.uploads.archive import Files
from stoplab.web.markup import macro, markdown
from stoplab_ai.text import Language
from stoplab_grader.course.lesson import Document
from stoplab_grader.course.reading import MANIFEST
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime


class Preview(NamedTuple):
    language: Language
    title: str
    goal: str
    lesson: Markup
    hints: list[tuple[str, list[Markup]]]
    """Each step's title, with its hints."""
    other_runtimes: list[Runtime]


def preview_of(files: Files, wanted: Language, asked_runtime: str | None) -> Preview:
    """Raises `InputError` if the files are too faulty to be shown."""
    language = next((one for one in (wanted, *Language) if f"lesson.{one}.md" in files), wanted)
    solved = {Runtime.of(path) for path in files if path.startswith("solution/")}
    runtimes = [one for one in Runtime if one in solved] or [Runtime.PYTHON]
    runtime = next((one for one in runtimes if one == asked_runtime), runtimes[0])
    try:
        manifest = tomllib.loads(files[MANIFEST].decode("utf-8-sig"))
        lesson, hints = (
            Document.parse(content.decode("utf-8-sig"), manifest.get("javascript_names")).sections
            for content in (files[f"lesson.{language}.md"], files.get(f"hints.{language}.md", b""))
        )
        sections = [(section, markdown(section.for_runtime(runtime))) for section in lesson]
        return Preview(
            language,
            _said(manifest.get("title"), language),
            _said(manifest.get("goal"), language),
            macro("lesson", "text", sections, manifest.get("steps", ()), 0, False),
            [(one.title, list(map(markdown, one.hints(runtime)))) for one in hints[1:]],
            [one for one in runtimes if one is not runtime],
        )
    except Exception as error:  # These files may not have been verified, and can hold anything.
        text = _("The lesson cannot be shown yet. Mend the faults that its verification names.")
        raise InputError(text) from error


def _said(text: object, language: Language) -> str:
    return str((text.get(language) if isinstance(text, dict) else text) or "")
