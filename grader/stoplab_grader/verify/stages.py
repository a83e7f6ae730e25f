"""Every proof of a module, in the order in which they run."""

from functools import partial

from stoplab_ai.text import Language
from stoplab_grader.course.module import Module
from stoplab_grader.verify import harmless, lesson_code, mistakes, rules, solutions, texts
from stoplab_grader.verify.proof import Proof


def stages(module: Module, *more: Proof) -> list[list[Proof]]:
    """Return the proofs in two stages, with `more` in the second.

    Run the second only if the first holds. Otherwise a fault shows again, far from its cause.
    """
    first = [
        Proof("texts", texts.both_languages_have_every_text),
        Proof("code-texts", texts.code_is_translated),
        Proof("cells", texts.cells_agree),
        Proof("cases", texts.cases_are_well_formed),
    ]
    if module.manifest.format > 1:
        first.append(Proof("rules", rules.every_rule_is_marked))
    second = [*more, Proof("harmless-mutants", harmless.records_match_mutants)]
    for runtime in module.solutions:
        for language in Language:
            name = f"{runtime}-{language}"
            first.append(Proof(f"starter-{name}", partial(solutions.starter, runtime, language)))
            second.append(Proof(f"pasting-{name}", partial(lesson_code.pasting, runtime, language)))
        for count, step in enumerate(module.steps, 1):
            search = partial(solutions.up_to_step, runtime, Language.EN, count)
            first.append(Proof(f"solution-{runtime}-{step}", search))
        first.append(Proof(f"solution-{runtime}-es", partial(solutions.in_spanish, runtime)))
    for mistake in module.mistakes:
        second.append(Proof(f"mistake-{mistake.id}", partial(mistakes.is_named, mistake)))
    return [first, second]


def seed_proofs(module: Module, seeds: int) -> list[Proof]:
    """Return the proofs that this many seeds give each mistake the same mark."""
    return [
        Proof(f"seeds-{mistake.id}", partial(mistakes.keeps_its_mark, mistake, seeds))
        for mistake in module.mistakes
    ]
