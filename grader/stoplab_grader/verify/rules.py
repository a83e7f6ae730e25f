"""Proves that every rule of a lesson has an id, and that a check marks it."""

import re
from collections.abc import Iterator

from stoplab_ai.text import Language, Text
from stoplab_grader.course.fault import Fault, add_or_choose, closest
from stoplab_grader.messages import _
from stoplab_grader.verify.proof import Harness, fault_in_mistake


def every_rule_has_an_id(harness: Harness) -> Iterator[Fault]:
    module = harness.module
    for language in module.languages:
        file, stated = module.folder / f"lesson.{language}.md", module.lessons[language].stated
        if not stated:
            text = _(
                "The lesson needs its rules. List them, each on a line that starts with a hyphen, "
                "under: ## All the rules <!-- rules -->"
            )
            if "reglas" in module.lessons[language].ids:
                text = _("This id is not translated. Write: <!-- rules -->")
            yield Fault.at(file, re.compile(r"<!--\s*(rules|reglas)\s*-->"), text)
        for index, rule in enumerate(stated):
            if rule.id is None:
                text = _(
                    "Each sentence here is a rule, and this one has no id. Join it to the next, "
                    "or write <!-- an-id --> after it: {rule}"
                )
            elif any(rule.id == earlier.id for earlier in stated[:index]):
                text = _("A rule above also has the id `{name}`. Give one another id.")
            elif any(rules and rule.id not in rules for rules in map(module.rules, Language)):
                text = _("The other lesson has no rule `{name}`. Add it there, or delete it here.")
            else:
                continue
            yield Fault(file, rule.line, text.format(name=rule.id, rule=rule.text))


def every_rule_is_marked(harness: Harness) -> Iterator[Fault]:
    module, language = harness.module, harness.module.languages[0]
    if not (known := module.rules(language)):
        return

    def unknown(name: str) -> Text:
        mend = add_or_choose(name, known)
        return _("The lesson has no rule with the id `{name}`. {mend}", name=name, mend=mend)

    for check in module.checks:
        if not check.rules:
            text = _(
                'Say which rules this check marks, with rules=["…"]. The lesson has: {names}.',
                names=", ".join(known),
            )
            yield Fault.in_function(check.function, module.folder, text)
        cases = check.cases(harness.seed, language)
        for name in (*check.rules, *(each.rule for case in cases for each in case.expect)):
            if name and name not in known:
                yield Fault.in_function(check.function, module.folder, unknown(name))
    for mistake in module.mistakes:
        if mistake.rule and mistake.rule not in known:
            yield fault_in_mistake(module, mistake, unknown(mistake.rule))
    named = (name for check in module.checks for name in check.rules)
    meant = {closest(name, known) if name not in known else name for name in named}
    for rule in module.lessons[language].stated:
        if rule.id and rule.id not in meant:
            text = _(
                "No check marks the rule {name}. Give it a case and list it in that check's "
                "`rules`, or take it out of the lesson: {rule}",
                name=rule.id,
                rule=rule.text,
            )
            yield Fault(module.folder / f"lesson.{language}.md", rule.line, text)
