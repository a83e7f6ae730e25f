"""Builds a case from the model's replies, the tools' data and the program's variables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stoplab_ai.scenario import Ask, Rule, Scenario
from stoplab_ai.text import Language, Text
from stoplab_ai.tools.world import ToolFault, World, WorldChange
from stoplab_grader.checks.check import Case, Expectation
from stoplab_grader.command import Command
from stoplab_grader.errors import MisuseError
from stoplab_grader.messages import _

Turn = str | Ask | Sequence[Ask] | Rule
"""One reply of the model: a text, a tool call, several calls at once, or a whole rule."""
_NO_LANGUAGE = _("Give the builder the language first: CaseBuilder(language)")


@dataclass(frozen=True)
class CaseBuilder:
    """Holds what a module's cases share. Every `Text` given to it is put into `language`."""

    language: Language
    world: World = field(default_factory=World)
    variables: Mapping[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.language not in list(Language):
            raise MisuseError(_NO_LANGUAGE)

    def case(
        self,
        id: str,
        *expect: Expectation,
        task: Text | str | None = None,
        replies: Sequence[Turn | Text] = (),
        rules: Sequence[Rule] = (),
        world: World | None = None,
        faults: Sequence[ToolFault] = (),
        changes: Sequence[WorldChange] = (),
        variables: Mapping[str, object] | None = None,
        commands: Sequence[Command] = (),
    ) -> Case:
        """Return a case in which the model gives `replies` in turn, unless one of `rules` fits."""
        if not isinstance(self, CaseBuilder):  # The author wrote CaseBuilder.case(…).
            raise MisuseError(_NO_LANGUAGE)
        replies = [replies] if isinstance(replies, str | Text | Ask | Rule) else replies
        turns = (r.say(self.language) if isinstance(r, Text) else r for r in replies)
        world = world or self.world
        more = {"faults": (*world.faults, *faults), "changes": (*world.changes, *changes)}
        world = World.model_validate(dict(world) | more)
        scenario = Scenario(rules=(*rules, *script(*turns)), world=world)
        values = {**({} if task is None else {"TASK": task}), **self.variables, **(variables or {})}
        said = {name: self._say(value) for name, value in values.items()}
        return Case(id, scenario, expect, said, tuple(commands))

    def _say(self, value: object) -> str:
        return value.say(self.language) if isinstance(value, Text) else str(value)


def script(*turns: Turn) -> tuple[Rule, ...]:
    """Return rules for the model's first reply, its second, and so on. The last one repeats.

    The rules count the replies in the history that the program sends, as a real model would. So a
    program that drops the history gets the first reply again.
    """
    rules = [_rule(turn) for turn in turns]
    numbered = (
        rule.model_copy(update={"when": rule.when.model_copy(update={"turn": number})})
        for number, rule in enumerate(rules[:-1], 1)
    )
    return (*numbered, *rules[-1:])


def _rule(turn: Turn) -> Rule:
    if isinstance(turn, Rule):
        return turn
    if isinstance(turn, str):
        return Rule(text=turn)
    if not isinstance(turn, Ask | Iterable):
        text = _("The reply {value} is neither a text nor an Ask. Put it in quotes, or use str().")
        raise MisuseError(text.format(value=repr(turn)))
    return Rule(calls=(turn,) if isinstance(turn, Ask) else tuple(turn))
