"""Proves that every rule of a lesson has an id, and that a check marks it."""

from collections.abc import Iterator
from itertools import permutations

from stoplab_ai.text import Language
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Fault, Harness


def every_rule_is_marked(harness: Harness) -> Iterator[Fault]:
    yield from _in_the_lessons(harness)
    yield from _in_the_checks(harness)


def _in_the_lessons(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    marked = {name for check in module.checks for name in check.rules}
    for language, other in permutations(Language):
        file, stated = module.folder / f"lesson.{language}.md", module.lessons[language].stated
        names = [rule.id for rule in stated]
        if not stated:
            text = _("The lesson needs its rules, as a list under: ## All the rules <!-- rules -->")
            yield Fault(file, 1, text)
        for rule in stated:
            if rule.id is None:
                text = _("This rule has no id. Write <!-- an-id --> after it: {rule}")
            elif names.count(rule.id) > 1 or rule.id not in module.rules(other):
                text = _("Each language needs the rule {name} once.")
            elif rule.id not in marked and language is Language.EN:
                text = _(
                    "No check marks the rule {name}. Give it a case and list it in that check's "
                    "`rules`, or take it out of the lesson: {rule}"
                )
            else:
                continue
            yield Fault(file, rule.line, text.format(name=rule.id, rule=rule.text))


def _in_the_checks(harness: Harness) -> Iterator[Fault]:
    module, known = harness.module, harness.module.rules(Language.EN)
    unknown = _("The lesson has no rule with the id {name}.")
    for check in module.checks:
        place = (module.folder / "checks.py", f"def {check.function.__name__}")
        if not check.rules:
            yield Fault.at(*place, _('Say which rules this check marks: rules=["an-id"].'))
        cases = check.cases(harness.seed, Language.EN)
        for name in (*check.rules, *(each.rule for case in cases for each in case.expect)):
            if name and name not in known:
                yield Fault.at(*place, unknown.format(name=name))
    for mistake in module.mistakes:
        if mistake.rule and mistake.rule not in known:
            text = unknown.format(name=mistake.rule)
            yield Fault.at(module.folder / "mistakes.toml", f'"{mistake.id}"', text)
