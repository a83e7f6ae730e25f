"""Reads the items of a response's input or of a conversation, and turns them into messages."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace

from stoplab_ai.api import fields
from stoplab_ai.api.fields import type_of
from stoplab_ai.api.model_request import require_one_of
from stoplab_ai.api.shapes import Object
from stoplab_ai.api.storage import Storage
from stoplab_ai.attachments import was_dropped
from stoplab_ai.conversation import Message, Role, ToolCall
from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.text import Text

ARGUMENTS = {"function_call": "arguments", "custom_tool_call": "input"}
"""The types of call that the mock reads and makes, each with the field for its arguments."""
OUTPUTS = ("function_call_output", "custom_tool_call_output")
_PREFIXES = {"message": "msg", "function_call": "fc", "custom_tool_call": "ctc"}
_SOURCES = {
    "input_image": ("image_url", "file_id"),
    "input_file": ("file_data", "file_id", "file_url"),
    "input_audio": ("audio_url", "file_id", "input_audio"),
    "input_video_reference": ("video_id", "file_id"),
}
_PARTS = _('A list here holds parts such as {"type": "input_text", "text": "Hello"}.')
_AS_OUTPUT = _(
    'A result goes back as {"type": "function_call_output", "call_id": ..., "output": ...}.'
)
ADVICE = {
    "input.content": fields.SERIALISE,
    "input.output": fields.SERIALISE,
    "content.type": Text.join(_PARTS, fields.SERIALISE),
    "output.type": Text.join(_PARTS, fields.SERIALISE),
    "input.role": _AS_OUTPUT,
    "input.arguments": fields.ARGUMENTS_AS_TEXT,
}


def new_id(kind: str) -> str:
    return f"{_PREFIXES.get(kind, 'item')}_{secrets.token_hex(12)}"


def has_our_id(item: Object) -> bool:
    return bool(re.fullmatch("[a-z]+_[0-9a-f]{24}", item.get("id") or ""))


def as_list(given: str | list[Object] | None) -> list[Object]:
    return [{"role": "user", "content": given}] if isinstance(given, str) else given or []


def refuse_chat_calls(items: object, param: str) -> None:
    for index, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict) and item.get("tool_calls"):
            text = _(
                "Here a message has no tool_calls. Each call is an item of its own: "
                '{"type": "function_call", "call_id": ..., "name": ..., "arguments": ...}.'
            )
            raise ApiError(text, param=f"{param}[{index}].tool_calls", code="unknown_parameter")


def read(items: Sequence[Object], param: str, storage: Storage) -> list[Object]:
    """Return the items with their types, and with what each reference stands for in its place."""
    items = [{**item, "type": type_of(item)} for item in items]
    wanted = {item["id"] for item in items if item["type"] == "item_reference"}
    stored = storage.find_items(wanted) if wanted else {}
    whole = []
    for index, item in enumerate(items):
        if item["type"] != "item_reference":
            _require_sound_parts(item, f"{param}[{index}]")
            whole.append(item)
        elif item["id"] in stored:
            whole.append(stored.pop(item["id"]))
        elif any(earlier.get("id") == item["id"] for earlier in whole):
            text = _("The item {id} is there twice. Leave one out.", id=item["id"][:100])
            raise ApiError(text, param=f"{param}[{index}].id", code="invalid_value")
        else:
            text = _(
                "No stored item has the id {id}. The mock keeps only recent ones, and none from a "
                'response with "store": false. Send the item whole.',
                id=item["id"][:100],
            )
            raise ApiError(text, status=404, param=f"{param}[{index}].id", code="not_found")
    return whole


def joined(earlier: list[Object], items: Iterable[Object]) -> list[Object]:
    """Return both lists as one, in which each item has an id of its own."""
    history, taken = list(earlier), {item["id"] for item in earlier}
    for item in items:
        is_named = item.get("id") and item["id"] not in taken
        history.append(item if is_named else {**item, "id": new_id(item["type"])})
        taken.add(history[-1]["id"])
    return history


def _content_of(item: Object) -> str | list[Object]:
    kind = item["type"]
    content: str | list[Object] = (
        item["content"] if kind == "message" else item["output"] if kind in OUTPUTS else ""
    )
    return content


def _parts_of(item: Object) -> list[Object]:
    content = _content_of(item)
    return [] if isinstance(content, str) else content


def _require_sound_parts(item: Object, param: str) -> None:
    role = item["role"] if item["type"] == "message" else None
    own = "output_text" if role == "assistant" else "input_text"
    foreign = ("input_text",) if role == "assistant" else ("output_text", "refusal")
    for index, part in enumerate(_parts_of(item)):
        place = f"{param}.{'content' if role else 'output'}[{index}]"
        if part["type"] in _SOURCES:
            require_one_of(_SOURCES[part["type"]], part, place)
        elif part["type"] in foreign:
            text = _("In a message from {role}, text has the type {type}.", role=role, type=own)
            raise ApiError(text, param=place, code="invalid_value")


def attachments_in(items: Iterable[Object]) -> int:
    return sum(part["type"] in _SOURCES for item in items for part in _parts_of(item))


def lacks_an_attachment(item: Object) -> bool:
    """Return whether the data of one was dropped as the item arrived."""
    return any(was_dropped(part) for part in _parts_of(item) if part["type"] in _SOURCES)


def text_of(item: Object) -> str:
    content = _content_of(item)
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"].endswith("_text"))


def call_of(item: Object) -> ToolCall:
    return ToolCall(item["call_id"], item["name"], item[ARGUMENTS[item["type"]]])


def messages_of(items: Iterable[Object]) -> list[Message]:
    """Turn items into messages. The text and calls of one reply become one message, as in chat."""
    messages: list[Message] = []
    calls: dict[int, list[ToolCall]] = {}
    for item in items:
        if item["type"] == "message":
            role: Role = "system" if item["role"] == "developer" else item["role"]
            messages.append(Message(role, text_of(item)))
        elif item["type"] in OUTPUTS:
            messages.append(Message("tool", text_of(item), call_id=item.get("call_id")))
        elif item["type"] in ARGUMENTS:
            if not messages or messages[-1].role != "assistant":
                messages.append(Message("assistant", ""))
            calls.setdefault(len(messages) - 1, []).append(call_of(item))
    return [replace(m, calls=tuple(calls[n])) if n in calls else m for n, m in enumerate(messages)]


def require_calls_answered(history: Sequence[Object], new: int) -> None:
    """Require an output for each call. The last `new` items are those of the request's input."""
    asked: dict[str, str] = {}
    waiting: dict[str, str] = {}
    nameless = None
    for index, item in enumerate(history, new - len(history)):
        kind, call = item["type"], item.get("call_id")
        if kind in ARGUMENTS:
            asked[item["call_id"]] = waiting[item["call_id"]] = kind
        elif kind in OUTPUTS and call is None:
            # An output may stand alone, as news from a tool. It then answers no call.
            nameless = index if waiting and index >= 0 else nameless
        elif kind in OUTPUTS and f"{asked.get(item['call_id'])}_output" == kind:
            waiting.pop(item["call_id"], None)
        elif kind in OUTPUTS:
            text = _(
                "No {type} before this output has the call_id {id}. Add the items of the "
                "model's output to the input first, and then the results.",
                type=kind.removesuffix("_output"),
                id=call,
            )
            raise ApiError(text, param="input")
    if waiting:
        text = _(
            "These calls have no output: {ids}. Add one "
            '{{"type": "{type}_output", "call_id": ..., "output": ...}} for each call, '
            "also for a call that failed.",
            ids=", ".join(waiting),
            type=next(iter(waiting.values())),
        )
        if nameless is None:
            raise ApiError(text, param="input")
        raise ApiError(text, param=f"input[{nameless}].call_id", code="missing_required_parameter")


def later_half(history: list[Object]) -> list[Object]:
    """Drop about the first half of a history, but no call whose output stays, nor the last item."""
    waiting: set[str] = set()
    starts = []
    for index, item in enumerate(history):
        if index and not waiting:
            starts.append(index)
        if item["type"] in ARGUMENTS:
            waiting.add(item["call_id"])
        elif item["type"] in OUTPUTS:
            waiting.discard(item.get("call_id", ""))
    return history[starts[len(starts) // 2] :] if starts else history
