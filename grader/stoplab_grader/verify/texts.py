"""Proves that a module is whole in each of its languages. No program runs."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial

from stoplab_ai.text import Language, Text
from stoplab_grader.course import titles
from stoplab_grader.course.advice import advice_in
from stoplab_grader.course.fault import Fault, closest
from stoplab_grader.course.mistake import COMMON, MISTAKES
from stoplab_grader.course.module import Module
from stoplab_grader.course.reading import (
    KNOWN_FILES,
    MANIFEST,
    PAGES,
    PHRASES,
    languages_of,
    misnamed,
)
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Harness, fault_in_mistake


def files_are_whole(harness: Harness) -> Iterator[Fault]:
    """Prove that no file is there in one of two languages, or is passed over for its name."""
    module, folder = harness.module, harness.module.folder
    for language in Language:
        names = [f"{page}.{language}.md" for page in PAGES]
        there = [name for name in names if (folder / name).exists()]
        # A page that is missing in every language is among the loader's faults.
        lacking = [
            name
            for page, name in zip(PAGES, names, strict=True)
            if name not in there and languages_of(folder, page)
        ]
        if there and lacking:
            text = _(
                "The module is half translated: it has {there}, but not {lacking}. Write what is "
                "missing, or delete every .{language}.md file to keep only the other language.",
                there=", ".join(there),
                lacking=", ".join(lacking),
                language=language,
            )
            yield Fault(folder / lacking[0], None, text)
    for language in languages_of(folder, "teacher"):
        if language in module.languages and not module.guides[language].strip():
            text = _("The teacher guide is empty. Write at least one line in it.")
            yield Fault(folder / f"teacher.{language}.md", None, text)
    for name in (MISTAKES, titles.FILE):
        if not (folder / name).exists() and (other := misnamed(folder, name)):
            text = _("The lab does not read a file of this name. Rename it to {name}.", name=name)
            if closest(other.name, KNOWN_FILES) == name and other.stem.startswith(name[:3]):
                yield Fault(other, None, text)


def titles_are_whole(harness: Harness) -> Iterator[Fault]:
    module, folder = harness.module, harness.module.folder

    def at_key(file: str, key: str) -> Callable[[Text], Fault]:
        return partial(Fault.at, folder / file, re.compile(rf"""^[\s\["']*{re.escape(key)}"""))

    texts: list[tuple[Callable[[Text], Fault], Text]] = [
        (at_key(MANIFEST, "title"), module.manifest.title),
        (at_key(MANIFEST, "goal"), module.manifest.goal),
        *((partial(Fault.in_function, c.function, folder), c.title) for c in module.checks),
        *((partial(fault_in_mistake, module, m), m.message) for m in module.mistakes),
    ]
    for fault, text in texts:
        if sentence := _lack_in(text, module):
            yield fault(sentence)
    for ids, title in module.case_titles.by_pattern.items():
        # A case may be called the same in both languages.
        if not (title.en and title.es) and (sentence := _lack_in(title, module)):
            yield at_key(titles.FILE, ids.pattern)(sentence)


def _lack_in(text: Text, module: Module) -> Text | None:
    written = [each.strip() for each in (text.en, text.es) if each.strip()]
    if not written:
        return _("This text is empty. Write it.")
    if len(module.languages) == 1:
        return None
    if len(written) == 1:
        lack = _("“{text}” is in one language only. Give it both `en` and `es`.", text=written[0])
    elif written[0] == written[1] and len(written[0].split()) > 2:  # A name needs no translation.
        lack = _("“{text}” is the same in `en` and `es`. Translate one.", text=written[0])
    else:
        return None
    return Text.join(lack, _("For a module in one language, delete the other's .md files."))


def blocks_are_closed(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    text = _("This block of code is not closed. End it with a line that has only ```.")
    for language in module.languages:
        for section in module.lessons[language].sections:
            for block in section.unclosed_blocks:
                yield Fault(module.folder / f"lesson.{language}.md", block.line, text)


def lessons_are_whole(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    for language in module.languages:
        file, lesson = module.folder / f"lesson.{language}.md", module.lessons[language]
        intro, *sections = lesson.sections
        if not intro.body.strip():
            text = _("The lesson has no introduction. Write a sentence above its first heading.")
            yield Fault(file, 1, text)
        # A page may load only what the lab itself serves, and that is no file of a module.
        for address in (each for section in lesson.sections for each in section.pictures):
            if not address.startswith("/"):
                text = _("A lesson cannot show pictures. Take this one out, or link to it instead.")
                yield Fault.at(file, "![", text)
        for index, section in enumerate(sections, 1):
            others = (each for each in Language if section.id not in module.lessons[each].ids)
            if not section.body.strip():
                text = _("This section is empty. Write its text under the heading.")
            elif section.id in lesson.ids[:index]:
                text = _("A section above also has the id `{name}`. Give one another id.")
            elif other := next(others, None):
                text = _(
                    "lesson.{other}.md has no section `{name}`. Add it there, or delete it here.",
                    other=other,
                    name=section.id,
                )
            else:
                continue
            yield Fault(file, section.line - 1, text.format(name=section.id))
        found = list(dict.fromkeys(name for name in lesson.ids if name in module.steps))
        if early := next((a for a, b in zip(found, module.steps, strict=True) if a != b), None):
            text = _(
                "This section comes too soon. Put the steps in the order of module.toml: {steps}.",
                steps=", ".join(module.steps),
            )
            yield Fault(file, lesson.section(early).line - 1, text)


def hints_are_whole(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    for language in set(languages_of(module.folder, "hints")) & set(module.languages):
        for step in module.steps:
            for runtime in module.solutions:
                counts = {k: len(v.section(step).hints(runtime)) for k, v in module.hints.items()}
                if not counts[language]:
                    text = _("The step `{step}` has no hint. Write one under this heading.")
                elif counts[language] < max(counts.values()):
                    text = _(
                        "The step `{step}` has {most} hints in the other language, and {count} "
                        "here. Add the rest, each after an empty line and a line with ---."
                    )
                else:
                    continue
                yield Fault(
                    module.folder / f"hints.{language}.md",
                    module.hints[language].section(step).line - 1,
                    text.format(step=step, most=max(counts.values()), count=counts[language]),
                )


def advice_has_known_ids(harness: Harness) -> Iterator[Fault]:
    """Find a misspelt id in the guide's advice. One that is like none may be of another table."""
    module = harness.module
    known = [*module.steps, *(mistake.id for mistake in (*module.mistakes, *COMMON))]
    for language in set(languages_of(module.folder, "teacher")) & set(module.languages):
        for name in advice_in(module.guides[language]):
            if (
                name not in known
                and re.fullmatch(r"[\w-]+", name)
                and (close := closest(name, known))
            ):
                text = _("No step or mistake has the id `{name}`. Did you mean `{close}`?")
                file = module.folder / f"teacher.{language}.md"
                yield Fault.at(file, f"`{name}`", text.format(name=name, close=close))


def cells_agree(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    for language in module.languages:
        lesson = module.lessons[language]
        names = [cell.id for section in lesson.sections for cell in section.cells]
        for name, cell in lesson.cells.items():
            twins = [each.cells.get(name) for each in module.lessons.values()]
            if names.count(name) > 1:
                text = _("Two cells are called `{name}`. Give one another name.")
            elif None in twins:
                text = _("The other lesson has no cell `{name}`. Add it there, or delete it here.")
            elif any(twin and twin.shape != cell.shape for twin in twins):
                text = _(
                    "The cell `{name}` differs between the two lessons. Give both the same "
                    "choices in the same order, and as many reasons."
                )
            else:
                continue
            marker = re.compile(rf"\{{\{{{name}(?![\w-])")
            yield Fault.at(module.folder / f"lesson.{language}.md", marker, text.format(name=name))


def code_is_translated(harness: Harness) -> Iterator[Fault]:
    module, everything = harness.module, ""
    for runtime in module.solutions:
        untranslated: set[tuple[str, str]] = set()
        for steps in range(len(module.steps) + 1):
            written, spanish = (module.files(runtime, each, steps) for each in (None, Language.ES))
            for name in module.solutions[runtime]:
                everything += written[name]
                comments = re.findall(rf"(?:^|\s){runtime.comment} (.+)", written[name], re.M)
                untranslated |= {(name, each) for each in comments if each in spanish[name]}
        for name, comment in sorted(untranslated) if len(module.languages) > 1 else ():
            text = _(
                "The module has two languages, so write this comment in English, and give its "
                'Spanish in solution/es.toml: {comment} = "…"',
                comment=json.dumps(comment, ensure_ascii=False),
            )
            yield Fault.at(module.folder / "solution" / name, comment, text)
    for phrase in module.phrases(Language.ES):
        if phrase not in everything:
            text = _("No solution has this phrase. Copy it letter for letter, or delete the line.")
            yield Fault.at(module.folder / PHRASES, phrase, text)
