"""Answers what an agent asks for itself beside its tasks, such as a title or a summary."""

import re
from textwrap import shorten

from stoplab_ai.coding.model import unfinished
from stoplab_ai.coding.task import Task
from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.messages import _
from stoplab_ai.unscripted.model import reply_to

_TITLE = re.compile(r"\b(?:title|título)", re.IGNORECASE)
_SUMMARY = re.compile(r"\b(?:summar[iy]|resum[ei][nr])", re.IGNORECASE)
_QUOTED = re.compile(r'"([^"\n]+)"')
_MAX_TITLE = 50


def is_side_request(conversation: Conversation) -> bool:
    """A task needs tools, so a request that lets the model call none is not one."""
    return not conversation.tools or conversation.tool_choice == "none"


def known_answer(task: Task, conversation: Conversation) -> Reply | None:
    """Answer a side request, if it is of a known kind."""
    if conversation.tools:
        return Reply(unfinished(task).say(task.language))
    calls = sum(len(message.calls) for message in conversation.messages)
    wants_title = not calls and _TITLE.search(conversation.prompt)
    if not (wants_title or calls or _SUMMARY.search(conversation.prompt)):
        return None
    if conversation.output is not None:
        return reply_to(conversation)
    if wants_title:
        return Reply(_title(task))
    summary = _("I am a mock model, and have no summary. Calls made: {count}.", count=calls)
    return Reply(summary.say(task.language))


def other_answer(task: Task, conversation: Conversation) -> Reply:
    if conversation.output is not None:
        return reply_to(conversation)
    text = _("I am a mock coding model, and this request offers me no tools to work with.")
    return Reply(text.say(task.language))


def _title(task: Task) -> str:
    """The person's words are in quotes, or else at the end of the agent's own."""
    lines = [line for line in task.prompt[-2000:].splitlines() if re.match(r"\s*[^\s<]", line)]
    said = (_QUOTED.findall("\n".join(lines)) or lines or [""])[-1]
    return shorten(said, _MAX_TITLE, placeholder="") or _("A coding task").say(task.language)
