"""Every proof of a module, in the order in which they run."""

from functools import partial

from stoplab_ai.text import Language
from stoplab_grader.course.module import Module
from stoplab_grader.course.reading import Part
from stoplab_grader.verify import cases, harmless, lesson_code, mistakes, rules, solutions, texts
from stoplab_grader.verify.proof import Proof

_WITH_MISTAKES = Part.PROGRAMS | Part.MISTAKES


def stages(module: Module, *more: Proof) -> list[list[Proof]]:
    """Return the proofs in stages, with `more` in the last.

    The files are read, then the solution is run, and then come the proofs that rely on it. A proof
    that ran on a spoilt part would show a fault again, far from its cause.
    """
    settings, lesson = Part.SETTINGS, Part.SETTINGS | Part.LESSON
    blocks = Proof("texts-blocks", texts.blocks_are_closed, Part.LESSON, spoils=Part.LESSON)
    static = [
        Proof("texts-files", texts.files_are_whole, settings),
        Proof("texts-titles", texts.titles_are_whole, Part.TITLES),
        Proof("texts-lesson", texts.lessons_are_whole, lesson),
        Proof("texts-hints", texts.hints_are_whole, settings | Part.HINTS),
        Proof("texts-guide", texts.advice_has_known_ids, settings | Part.MISTAKES),
        Proof("code-texts", texts.code_is_translated, settings | Part.SOLUTION),
        Proof("cells", texts.cells_agree, Part.LESSON | Part.CELLS),
        Proof("cases", cases.cases_are_well_formed, Part.CHECKS, spoils=Part.CHECKS),
        Proof("cases-titles", cases.cases_have_titles, Part.CHECKS),
        Proof("given", lesson_code.given_steps_exist, settings, spoils=Part.LESSON),
        Proof("edits", mistakes.are_well_formed, _WITH_MISTAKES),
    ]
    if module.manifest.format > 1:
        static.append(Proof("rules", rules.every_rule_has_an_id, lesson))
        static.append(Proof("rules-marked", rules.every_rule_is_marked, lesson | Part.CHECKS))
    solved = []
    last = [*more, Proof("harmless-mutants", harmless.records_match_mutants)]
    for runtime in module.solutions:
        searches = {}
        for language in module.languages:
            name = f"{runtime}-{language}"
            searches[f"starter-{name}"] = partial(solutions.starter, runtime, language)
            pasting = partial(lesson_code.pasting, runtime, language)
            last.append(Proof(f"pasting-{name}", pasting, Part.PROGRAMS | Part.LESSON))
        for count, step in enumerate(module.steps, 1):
            searches[f"solution-{runtime}-{step}"] = partial(solutions.up_to_step, runtime, count)
        if len(module.languages) > 1 or module.phrases(Language.ES):
            searches[f"solution-{runtime}-es"] = partial(solutions.in_spanish, runtime)
        solved += [Proof(name, search, spoils=Part.SOLUTION) for name, search in searches.items()]
    for mistake in module.mistakes:
        search = partial(mistakes.is_named, mistake)
        last.append(Proof(f"mistake-{mistake.id}", search, _WITH_MISTAKES))
    return [[blocks], static, solved, last]


def seed_proofs(module: Module, seeds: int) -> list[Proof]:
    """Return the proofs that this many seeds give each mistake the same mark."""
    return [
        Proof(f"seeds-{each.id}", partial(mistakes.keeps_its_mark, each, seeds), _WITH_MISTAKES)
        for each in module.mistakes
    ]
