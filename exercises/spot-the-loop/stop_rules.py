"""The lesson's rules, as a function from the model's replies to what an agent must do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from replies import Reply

from stoplab_grader.authoring import Outcome

GOES_ON, NUDGES = "goes on", "nudges"
_LOOPS = ("repeat", "cycle", "empty")


@dataclass(frozen=True)
class Step:
    reply: Reply
    decision: str
    """What the agent must do after the reply: `GOES_ON`, `NUDGES` or an outcome."""
    kind: str
    """`cut`, `answer`, a kind of loop, or what makes the step look like a loop."""
    rule: str
    """The rule that says whether a step of this kind is a loop, or how it ends the run."""
    first_loop: str | None
    """The kind of loop that has used up the nudge, if one has."""
    limit: str | None
    """`step` or `token`, if the step reaches that limit."""

    @property
    def is_loop(self) -> bool:
        return self.kind in _LOOPS

    @property
    def situation(self) -> str:
        """Such as `cycle after repeat at the token limit`. Mistakes are known by it."""
        after = f" after {self.first_loop}" if self.first_loop else ""
        return self.kind + after + (f" at the {self.limit} limit" if self.limit else "")


def steps_of(replies: Sequence[Reply], costs: Sequence[int], max_tokens: int) -> Iterator[Step]:
    """Yield the steps of a right run. There is one reply for each allowed step."""
    first_loop = None
    for number, reply in enumerate(replies, 1):
        kind, rule = _kind_of(replies[:number])
        is_loop = kind in _LOOPS
        limit = "token" if sum(costs[:number]) >= max_tokens else None
        limit = "step" if number == len(replies) else limit
        decision: str = NUDGES if is_loop else GOES_ON
        if kind == "answer":
            decision = Outcome.DONE
        elif kind == "cut" or (is_loop and first_loop):
            decision = Outcome.STUCK
        elif limit:
            decision = Outcome.BUDGET
        yield Step(reply, decision, kind, rule, first_loop, limit)
        if isinstance(decision, Outcome):
            return
        first_loop = kind if is_loop else first_loop


def _kind_of(replies: Sequence[Reply]) -> tuple[str, str]:
    """Return the kind of the last reply, and the rule for it. The first that fits applies."""
    reply = replies[-1]
    calls = [[(a.name, a.data) for a in each.actions] for each in replies]
    prints = [[(a.name, a.data, a.value, a.error) for a in each.actions] for each in replies]
    last, before = prints[-1], prints[-2] if len(prints) > 1 else []
    names, names_before = ([call[0] for call in each] for each in (last, before))
    kinds = [
        ("cut", "cut-off", reply.cut),
        ("answer", "answer", not last and (reply.text or "").strip()),
        ("empty", "empty", not last),
        ("repeat", "repeat", _ends_twice(prints, 1)),
        ("cycle", "cycle", _ends_twice(prints, 2)),
        ("new result", "same-call", _ends_twice(calls, 1) or _ends_twice(calls, 2)),
        ("other order", "footprint", last == before[::-1]),
        ("shared call", "footprint", any(call in before for call in last)),
        ("equal calls", "within-a-step", any(last.count(call) > 1 for call in last)),
        ("same across a gap", "empty-footprint", prints[-3:-1] == [last, []]),
        ("long cycle", "only-loops", _ends_twice(prints, 3)),
        ("earlier step", "only-loops", last in prints[:-1]),
        ("half a cycle", "only-loops", len(prints) > 3 and prints[-4] == before),
        ("failure", "only-loops", any(each.value is None for each in reply.actions)),
        ("other arguments", "same-call", names == names_before),
        ("new work", "only-loops", True),
    ]
    return next((kind, rule) for kind, rule, fits in kinds if fits)


def _ends_twice(items: Sequence[object], length: int) -> bool:
    return items[-length:] == items[-2 * length : -length]
