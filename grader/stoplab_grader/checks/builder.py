"""Writes the rules of a model that says one thing after another."""

from collections.abc import Sequence

from stoplab_ai.scenario import Ask, Rule

Turn = str | Ask | Sequence[Ask] | Rule
"""A text, one tool call, several at once, or a whole rule."""


def script(*turns: Turn) -> tuple[Rule, ...]:
    """The model's first reply, its second, and so on. The last one is repeated for ever.

    It goes by the replies in the history that it is sent, as a real model does. So a program that
    drops them hears the first one again.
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
    return Rule(calls=(turn,) if isinstance(turn, Ask) else tuple(turn))
