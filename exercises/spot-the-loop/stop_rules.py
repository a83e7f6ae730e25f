"""The lesson's rules, as a function from the model's replies to what an agent must do."""

from dataclasses import dataclass

from replies import Reply, cost_of

from stoplab_grader.authoring import Outcome


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    steps: int
    nudge: int | None
    """The step after which the model got its nudge, if it did."""


def ending_of(replies: list[Reply], max_steps: int, max_tokens: int) -> Ending:
    footprints: list[list[object]] = []
    nudge, tokens = None, 0
    for step, reply in enumerate(replies, 1):
        tokens += cost_of(step)
        if reply.cut:
            return Ending(Outcome.STUCK, step, nudge)
        if not reply.actions and reply.text.strip():
            return Ending(Outcome.DONE, step, nudge)
        footprints.append([action.meaning for action in reply.actions])
        loop = not reply.actions or _ends_twice(footprints, 1) or _ends_twice(footprints, 2)
        if loop and nudge:
            return Ending(Outcome.STUCK, step, nudge)
        if step == max_steps or tokens >= max_tokens:
            return Ending(Outcome.BUDGET, step, nudge)
        if loop:
            nudge = step
    raise ValueError("there are fewer replies than allowed steps")


def _ends_twice(footprints: list[list[object]], length: int) -> bool:
    return footprints[-length:] == footprints[-2 * length : -length]
