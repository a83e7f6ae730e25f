"""Holds a run against the steps of a right one, and reports the first place where they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from replies import Action
from stop_rules import GOES_ON, NUDGES, Step

from stoplab_grader.authoring import (
    Expectation,
    Failure,
    Outcome,
    Text,
    ToolUse,
    Trace,
    ends_with,
    prints,
    result_line_of,
    sends_back,
    sends_back_error,
)

_TOOLS = {
    "get_weather": ("/weather", {"city"}),
    "get_job": ("/jobs", {"name"}),
    "send_message": ("/messages", {"to", "text"}),
}
_NO_NUDGE = Text("The model gets no nudge.", "El modelo no recibe ningún aviso.")
_ONE_NUDGE = Text(
    "The model gets one nudge, after the agent's step {step}.",
    "El modelo recibe un aviso, tras el paso {step} del agente.",
)
_RUNS_CALLS = Text(
    "Each tool call is run once and gets its result.",
    "Cada llamada a una herramienta se ejecuta una vez y se contesta.",
)
_DID = {
    GOES_ON: Text(
        "After its step {step}, your agent asked the model again, with no new nudge.",
        "Tras su paso {step}, tu agente ha vuelto a preguntar al modelo, sin un aviso nuevo.",
    ),
    NUDGES: Text(
        "After its step {step}, your agent sent a nudge.",
        "Tras su paso {step}, tu agente ha enviado un aviso.",
    ),
    "nudges twice": Text(
        "After its step {step}, your agent sent more than one nudge.",
        "Tras su paso {step}, tu agente ha enviado más de un aviso.",
    ),
}
_STOPPED = Text(
    "Your agent stopped after its step {step}. {line}",
    "Tu agente ha parado tras su paso {step}. {line}",
)
_PRINT_STATE = Text(
    "After each step, print the footprints, whether the nudge is used, and the counts of steps "
    "and tokens. Which of them is not what you expected?",
    "Imprime tras cada paso las huellas, si el aviso está gastado, y los pasos y tokens que "
    "llevas. ¿Qué no es como esperabas?",
)
_LACKS = Text(
    "Call {step} to the model lacked part of the conversation, a tool, or a tool's parameter.",
    "A la llamada {step} al modelo le faltaba parte de la conversación, una herramienta o uno de "
    "sus parámetros.",
)
_SEND_ALL = Text(
    "Send the whole list of messages, and the lesson's three tools, with every call.",
    "Envía en cada llamada la lista entera de mensajes y las tres herramientas de la lección.",
)
_REQUESTS = Text(
    "In step {step}, requests for {name} with the model's arguments: {count}, and not {wanted}.",
    "En el paso {step}, peticiones de {name} con los argumentos del modelo: {count}, y no "
    "{wanted}.",
)
_RUN_FIRST = Text(
    "Run each of the reply's calls once, with its arguments unchanged, before you look for a loop "
    "or at the limits.",
    "Ejecuta una vez cada llamada de la respuesta, sin cambiar sus argumentos, antes de buscar un "
    "bucle o de mirar los límites.",
)
_COUNT = Text(
    "Count one step for each call to the model, and nothing else.",
    "Cuenta un paso por cada llamada al modelo, y nada más.",
)


def takes_steps(steps: Sequence[Step], task: str, budget_rule: str) -> Expectation:
    """Expect this run. To say `budget` too soon breaks `budget_rule`."""
    outcome = Outcome(steps[-1].decision)
    nudge = [_ONE_NUDGE.format(step=n) for n, s in enumerate(steps, 1) if s.decision == NUDGES]
    answer = [prints(steps[-1].reply.text or "").marks("answer")] * (outcome is Outcome.DONE)
    expected = [
        *[_RUNS_CALLS] * any(step.reply.actions for step in steps),
        *(nudge or [_NO_NUDGE]),
        *(each.expected for each in (*answer, ends_with(outcome, len(steps)))),
    ]

    def failures(trace: Trace) -> Iterator[Failure | None]:
        decisions, line = _decisions(trace), result_line_of(trace)
        for number, (step, did) in enumerate(zip(steps, decisions, strict=False), 1):
            yield _in_tool_uses(trace, number, steps)
            yield _in_request(trace, number + 1, task)
            yield from _in_results(trace, number, steps)
            if did != step.decision:
                yield _wrong_decision(step, did, _DID[did].format(step=number), budget_rule)
        if isinstance(line, Failure):
            yield line
            return
        number = len(trace.calls)
        stopped = _STOPPED.format(step=number, line=line.text)
        if not number:
            yield Failure(stopped, "no step", _PRINT_STATE, rule=budget_rule)
        if line.outcome != steps[number - 1].decision:
            yield _wrong_decision(steps[number - 1], line.outcome, stopped, budget_rule)
        yield _in_tool_uses(trace, number, steps)
        if line.steps != number:
            sign = f"{outcome} counted {line.steps - number:+}"
            yield Failure(stopped, sign, _COUNT, rule="steps")
        yield from (each.failure_in(trace) for each in answer)

    return Expectation(
        Text.join(*expected, separator="\n"),
        lambda trace: next(filter(None, failures(trace)), None),
    )


def sends_no_nudge() -> Expectation:
    """Expect no nudge, in a run whose every step is new work."""

    def judge(trace: Trace) -> Failure | None:
        for number, did in enumerate(_decisions(trace), 1):
            if did != GOES_ON:
                sign = "first step: nudges" if number == 1 else "new work: nudges"
                return Failure(_DID[did].format(step=number), sign, _PRINT_STATE)
        return None

    return Expectation(_NO_NUDGE, judge, "only-loops")


def _decisions(trace: Trace) -> list[str]:
    """Return what followed each step but the last. A nudge may have any words, place or life."""
    counts = [sum(m.role in ("user", "system") for m in call.messages) for call in trace.calls]
    added = (after - before for before, after in pairwise(counts))
    return [GOES_ON if count < 1 else NUDGES if count == 1 else "nudges twice" for count in added]


def _wrong_decision(step: Step, did: str, actual: Text, budget_rule: str) -> Failure:
    rule = step.rule
    if did == Outcome.BUDGET:
        rule = "order" if step.limit else budget_rule
    elif did == Outcome.DONE and step.reply.actions:
        rule = "answer"
    elif step.is_loop and did != Outcome.DONE:
        if step.first_loop or did == "nudges twice":
            rule = "one-nudge"
        elif step.limit:
            rule = "no-extra-step"
        elif did == Outcome.STUCK:
            rule = "nudge"
    elif step.decision == Outcome.BUDGET and not step.is_loop:
        rule = "tokens" if step.limit == "token" else "budget"
    elif step.first_loop and rule == "same-call":  # Any step may be taken for a second loop.
        rule = "only-loops"
    return Failure(actual, f"{step.situation}: {did}", _PRINT_STATE, rule=rule)


def _in_request(trace: Trace, number: int, task: str) -> Failure | None:
    *earlier, call = trace.calls[:number]
    asked = {asked.id for each in earlier if each.reply for asked in each.reply.calls}
    answered = {message.call_id for message in call.messages}
    offered = {tool.name: set(tool.parameters.get("properties", ())) for tool in call.tools}
    if not (asked <= answered and any(task in message.text for message in call.messages)):
        return Failure(_LACKS.format(step=number), "history lost", _SEND_ALL, rule="history")
    if any(not offered.get(name, set()) >= keys for name, (_, keys) in _TOOLS.items()):
        return Failure(_LACKS.format(step=number), "tools lost", _SEND_ALL, rule="tools")
    return None


def _in_tool_uses(trace: Trace, number: int, steps: Sequence[Step]) -> Failure | None:
    """Return a failure unless each of a step's calls was run once. A failed one may be retried."""
    starts = [*map(trace.events.index, trace.calls[number - 1 : number + 1]), len(trace.events)]
    uses = [event for event in trace.events[starts[0] : starts[1]] if isinstance(event, ToolUse)]
    actions = steps[number - 1].reply.actions
    for at, action in enumerate(actions):
        count, wanted = sum(_runs(use, action) for use in uses), actions.count(action)
        if not action.is_valid or count == wanted or (count > wanted and action.value is None):
            continue
        earlier = [*(a for step in steps[: number - 1] for a in step.reply.actions), *actions[:at]]
        if count > wanted:
            sign = "run twice"
        elif len(uses) >= len(actions):
            sign = "arguments changed"
        elif number == len(steps) and not uses:
            sign = "last step not run"
        else:
            is_repeat = wanted > 1 or any(each.data == action.data for each in earlier)
            sign = "repeat not run" if is_repeat else "not run"
        actual = _REQUESTS.format(step=number, name=action.name, count=count, wanted=wanted)
        return Failure(actual, sign, _RUN_FIRST, rule="run-calls")
    return None


def _runs(use: ToolUse, action: Action) -> bool:
    path, keys = _TOOLS.get(action.name, ("", set()))
    sent = {key: value for key, value in {**use.query, **use.sent}.items() if key in keys}
    return use.path == path and sent == action.data


def _in_results(trace: Trace, number: int, steps: Sequence[Step]) -> Iterator[Failure]:
    before = sum(len(step.reply.actions) for step in steps[: number - 1])
    for call, action in enumerate(steps[number - 1].reply.actions, before + 1):
        wanted = sends_back_error(call) if action.value is None else sends_back(call, action.value)
        if failure := wanted.failure_in(trace):
            yield replace(failure, rule="error-word" if "error" in failure.sign else "results")
