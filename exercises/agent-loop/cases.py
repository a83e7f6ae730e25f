"""A story is what the model says in one case. How the run must end follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from errands import Errand, Shop
from expectations import requests

from stoplab_grader.authoring import (
    Case,
    Expectation,
    Language,
    Outcome,
    Rule,
    Scenario,
    Text,
    ends_with,
    model_calls,
    prints,
    script,
    sends_back,
    sends_back_error,
)

AMPLE = 9
"""A limit that no story reaches unless it is about the limit."""

_GREETING = Text("Good morning! How are you?", "¡Buenos días! ¿Qué tal estás?")
_THANKS = Text("Very well, thank you for asking.", "Muy bien, gracias por preguntar.")


@dataclass(frozen=True)
class Story:
    id: str
    shop: Shop
    language: Language
    replies: Sequence[Sequence[Errand]] = ()
    """The tool calls of each reply. The answer comes after the last."""
    limit: int = AMPLE
    cut_at: int | None = None
    """The step whose reply is cut off."""
    question: Text | None = None
    conclusion: Text | None = None
    aside: Text | None = None
    """What the model says beside its tool calls."""

    @property
    def task(self) -> str:
        questions = [errand.question for errand in self._errands() if errand.question]
        return (self.question or Text.join(*questions or [_GREETING])).say(self.language)

    @property
    def answer(self) -> str:
        facts = [errand.fact for errand in self._errands() if errand.fact]
        return (self.conclusion or Text.join(*facts or [_THANKS])).say(self.language)

    @property
    def ending(self) -> tuple[Outcome, int]:
        steps = self.cut_at or len(self.replies) + 1
        if steps > self.limit:
            return Outcome.BUDGET, self.limit
        return Outcome.STUCK if self.cut_at else Outcome.DONE, steps

    def case(self, *expect: Expectation) -> Case:
        scenario = Scenario(rules=script(*self._rules()), world=self.shop.world)
        return Case(self.id, scenario, expect, {"TASK": self.task, "MAX_STEPS": str(self.limit)})

    def requests(self) -> Expectation:
        """Those of each step but the last, whose reply is an answer or is cut off."""
        errands = self._errands(self.ending[1] - 1)
        return requests([errand.request for errand in errands if errand.request])

    def whole_case(self, *more: Expectation) -> Case:
        outcome, steps = self.ending
        end = (model_calls(steps), ends_with(outcome, steps))
        if outcome is Outcome.BUDGET:  # Whether the last step's calls are run is left open.
            return self.case(*end, *more)
        results = [
            sends_back_error(number) if e.values is None else sends_back(number, *e.values)
            for number, e in enumerate(self._errands(steps - 1), 1)
        ]
        answer = [prints(self.answer)] if outcome is Outcome.DONE else []
        return self.case(self.requests(), *results, *answer, *end, *more)

    def _errands(self, steps: int | None = None) -> list[Errand]:
        return [errand for reply in self.replies[:steps] for errand in reply]

    def _rules(self) -> list[Rule]:
        aside = self.aside.say(self.language) if self.aside else None
        rules = [Rule(text=aside, calls=tuple(e.ask for e in reply)) for reply in self.replies]
        rules.append(Rule(text=self.answer))
        if self.cut_at:
            whole = rules[self.cut_at - 1]
            half = whole.text and whole.text[: len(whole.text) // 2]
            rules[self.cut_at - 1] = Rule(text=half, calls=whole.calls, finish="length")
        return rules
