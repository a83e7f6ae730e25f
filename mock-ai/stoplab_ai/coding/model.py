"""The coding model. It keeps no state: it retraces a task's calls to find the next one.

Each call's id ends with the number of its rule, so a request shows which rule it continues.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from stoplab_ai.coding.edit import Edit
from stoplab_ai.coding.intents import Intent, Read, Say
from stoplab_ai.coding.script import Script
from stoplab_ai.coding.task import Task
from stoplab_ai.coding.toolset import Call, Step, Toolset
from stoplab_ai.conversation import Conversation, Reply, ToolCall
from stoplab_ai.messages import _
from stoplab_ai.text import Text
from stoplab_ai.words import language_of

_OWN_ID = re.compile(r"call_[0-9a-f]+_rule(\d{1,3})")


def rule_in_progress(task: Task) -> int | None:
    """Return the index of the rule that has made calls for this task, if one has."""
    return next((rule for rule, _call in _own_calls(task)), None)


def play(intents: Sequence[Intent], rule: int, task: Task, conversation: Conversation) -> Reply:
    """Return the next reply of the task. `rule` is the index of the rule that has these intents."""
    language = task.language_or(language_of(" ".join(i.say for i in intents if isinstance(i, Say))))
    script, toolset = Script(intents, language), Toolset(conversation)
    answers = {message.call_id: message.text for message in task.messages if message.role == "tool"}
    steps = script.steps()
    step, ended = next(steps, None), False
    for _rule, made in _own_calls(task):
        if step is None:
            ended = True
            break
        try:
            step = steps.send(toolset.result_of(step, made.name, answers.get(made.id, "")))
        except StopIteration:
            step = None

    if conversation.tool_choice == "none":
        return Reply(unfinished(task).say(language) if step else script.text)
    call = toolset.call_for(step) if step else None
    text = _no_tool_for(step).say(language) if step and not call else script.text
    call = call or (None if ended else toolset.call_to_finish(text))
    return _calling(call, text, rule, conversation) if call else Reply(text)


def unfinished(task: Task) -> Text:
    return _(
        "I may call no more tools, so I stop here. Calls made: {count}. The task is not finished.",
        count=sum(len(message.calls) for message in task.messages),
    )


def _own_calls(task: Task) -> Iterator[tuple[int, ToolCall]]:
    for message in task.messages:
        for call in message.calls:
            if own := _OWN_ID.fullmatch(call.id):
                yield int(own[1]), call


def _calling(call: Call, text: str, rule: int, conversation: Conversation) -> Reply:
    reply = conversation.reply_with([call], text)
    return replace(reply, calls=tuple(replace(c, id=f"{c.id}_rule{rule}") for c in reply.calls))


def _no_tool_for(step: Step) -> Text:
    if isinstance(step, Read):
        lacking = _("None of my tools can read {path}.", path=step.read)
    elif isinstance(step, Edit):
        lacking = _("None of my tools can edit {path}.", path=step.path)
    else:
        lacking = _("None of my tools can run `{command}`.", command=step.run)
    return Text.join(lacking, _("The task is not finished."))
