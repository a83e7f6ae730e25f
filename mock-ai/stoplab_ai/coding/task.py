"""Finds the task in a coding agent's conversation: what the person typed last, and what followed.

Agents send context of their own as the user's messages, and wrap the person's words in theirs.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from stoplab_ai.conversation import Conversation, Message
from stoplab_ai.text import Language
from stoplab_ai.words import has_any, language_of, words

# Unlike HTML that a person may paste, an agent's tags are in capitals or have several words.
_TAG = re.compile(r"<(/?)([a-zA-Z]{1,30}[_-][\w-]{1,40}|[A-Z]{4,30})(?: [^<>]{0,300})?>")
_AROUND_THE_TASK = re.compile(r"</?(?:task|user_(?:query|message|input|request))>", re.IGNORECASE)
_CODEX_HEADING = re.compile(r"^# AGENTS\.md instructions.*", re.MULTILINE)
_MINI_OPENING = re.compile(
    r"Please solve this issue:|The user added a new task:|Interrupted by user:"
    r"|Commands not executed\. The user rejected your commands with the following message:"
)
_MINI_MANUAL = "\n\nYou can execute bash commands"
_MINI_COMPLAINT = "Tool call error:"
# A task is often too short to hold any of the common words by which a language is told.
_SPANISH = """
    arregla arreglalo arreglar corrige corrigelo ejecuta explica explicalo explicame falla fallo
    intenta intentalo otra prueba pruebas repara repite sigue
"""
_ENGLISH = "again bug explain failing fix repair retry run try why"


@dataclass(frozen=True)
class Task(Conversation):
    """A conversation cut down to what the person typed last, and the replies and results since."""

    earlier: tuple[str, ...] = ()
    """The last few things that the person typed before."""

    @cached_property
    def language(self) -> Language:
        return self.language_or(Language.EN)

    def language_or(self, otherwise: Language) -> Language:
        """Return the person's language. Where the task does not show it, earlier tasks may."""
        for typed in (*self.earlier, self.prompt):
            otherwise = _language_of(typed, otherwise)
        return otherwise


def task_of(conversation: Conversation) -> Task:
    typed: list[str] = []
    since: list[Message] = []
    for message in conversation.messages:
        if message.role in ("assistant", "tool"):
            since.append(message)
        elif message.role == "user" and (text := typed_in(message.text)):
            typed.append(text)
            since.clear()
    return Task(
        messages=(Message("user", typed[-1] if typed else ""), *since),
        tools=conversation.tools,
        earlier=tuple(typed[-6:-1]),
    )


def typed_in(message: str) -> str:
    """Return the part of a user's message that a person typed, which may be nothing."""
    if message.startswith(_MINI_COMPLAINT):
        return ""
    if opening := _MINI_OPENING.match(message):
        return message[opening.end() :].partition(_MINI_MANUAL)[0].strip()
    text = _CODEX_HEADING.sub("", _without_blocks(_AROUND_THE_TASK.sub("", message))).strip()
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text


def _without_blocks(text: str) -> str:
    """Remove each of the agent's tags that is closed, with all that it holds, in one pass."""
    tags = list(_TAG.finditer(text))
    last_closed = {tag[2]: tag.start() for tag in tags if tag[1]}
    kept, at, inside = [], 0, None
    for tag in tags:
        if inside is None and not tag[1] and last_closed.get(tag[2], 0) > tag.start():
            kept.append(text[at : tag.start()])
            inside = tag[2]
        elif tag[1] and tag[2] == inside:
            at, inside = tag.end(), None
    return " ".join([*kept, text[at:]])


def _language_of(text: str, otherwise: Language) -> Language:
    said = words(text[:2000])
    if has_any(said, _SPANISH.split()):
        otherwise = Language.ES
    elif has_any(said, _ENGLISH.split()):
        otherwise = Language.EN
    return language_of(text[:2000], otherwise)
