"""Finds the nudges in a trace: messages that the program added between two calls to the model."""

from itertools import pairwise

from stoplab_grader.authoring import Expectation, Failure, Text, Trace

_MISSING = Text(
    "Once every call has its result, add a message with the role user, and ask the model again.",
    "Cuando todas las llamadas estén contestadas, añade un mensaje con el rol user y vuelve a "
    "preguntar al modelo.",
)
_MISPLACED = Text(
    "Any user or system message that you add is a nudge. Add one only at the first loop. "
    "Print the footprints to see what your agent compares.",
    "Todo mensaje user o system que añadas es un aviso. Añádelo solo en el primer bucle. "
    "Imprime las huellas para ver qué compara tu agente.",
)


def nudges_after(step: int | None) -> Expectation:
    """Expect one nudge after this step of the agent, or no nudge at all if `step` is None."""
    wanted = [step] if step else []

    def judge(trace: Trace) -> Failure | None:
        found = _nudged_steps(trace)
        if found == wanted:
            return None
        return Failure(_said(found), f"nudges {found}", _MISPLACED if found else _MISSING)

    return Expectation(_said(wanted), judge)


def _nudged_steps(trace: Trace) -> list[int]:
    """Return the steps that a nudge followed, whatever its words, position or lifetime."""
    counts = [sum(m.role in ("user", "system") for m in call.messages) for call in trace.calls]
    return [step for step, (before, after) in enumerate(pairwise(counts), 1) if after > before]


def _said(steps: list[int]) -> Text:
    if not steps:
        return Text("The model gets no nudge.", "El modelo no recibe ningún aviso.")
    if len(steps) == 1:
        text = Text(
            "The model gets one nudge, after the agent's step {steps}.",
            "El modelo recibe un aviso, tras el paso {steps} del agente.",
        )
    else:
        text = Text(
            "The model gets a nudge after each of the agent's steps {steps}.",
            "El modelo recibe un aviso tras cada uno de los pasos {steps} del agente.",
        )
    return text.format(steps=", ".join(map(str, steps)))
