"""The forms of the items in a response's input or in a conversation, and of their parts."""

from typing import Annotated, Any

from pydantic import Field

from stoplab_ai.api.fields import Name, Url, type_of
from stoplab_ai.api.option_shapes import BREAKPOINT, FORMATS, IMAGE_DETAIL, REASONING
from stoplab_ai.api.shapes import Object, Typed
from stoplab_ai.api.tool_shapes import ENVIRONMENTS, EXECUTION, IMAGE_SETTINGS, REFERENCES, TOOL

_Id = Annotated[str, Field(min_length=1)]
_STATUS = "in_progress completed incomplete"

_SOUND = Typed(
    {"audio/wav audio/mpeg audio/mp4 audio/webm audio/ogg": {}, "audio/pcm": {"sample_rate": int}}
)
_INPUT_PARTS: dict[str, Object] = {
    "input_text": {"text": str, **BREAKPOINT},
    "input_image": {"image_url?": Url, "file_id?": str, "detail?": IMAGE_DETAIL, **BREAKPOINT},
    "input_file": {
        "file_data? file_id? file_url? filename?": str,
        "detail?": "auto low high",
        **BREAKPOINT,
    },
    "input_audio": {"audio_url? file_id?": str, "format?": _SOUND, **BREAKPOINT},
}
_ANNOTATION = Typed(
    {
        "file_citation": {"file_id filename": str, "index": int},
        "url_citation": {"title url": str, "start_index end_index": int},
        "container_file_citation": {
            "container_id file_id filename": str,
            "start_index end_index": int,
        },
        "file_path": {"file_id": str, "index": int},
    }
)
_LOGPROB: Object = {"token": str, "bytes": [int], "logprob": float}
_MESSAGE_PART = Typed(
    {
        **_INPUT_PARTS,
        "input_video_reference": {"execution": EXECUTION, "video_id? file_id?": str, **BREAKPOINT},
        "output_text": {
            "text": str,
            "annotations?": [_ANNOTATION],
            "logprobs?": [{**_LOGPROB, "top_logprobs": [_LOGPROB]}],
        },
        "refusal": {"refusal": str},
    }
)

_CALLER: Object = {"caller?": Typed({"direct": {}, "program": {"caller_id": str}})}
_OWN: Object = {"id? namespace?": str, "status?": _STATUS, **_CALLER}
_CALL: Object = {"call_id": _Id, "name": Name, "async?": bool, **_OWN}
_OUTPUT: Object = {"output": (str, [Typed(_INPUT_PARTS)]), "name?": str, **_OWN}
_ENTRY: Object = {"definition?": TOOL, "reference?": Typed(REFERENCES)}

# These are the items that the mock reads.
_READ: dict[str, Object] = {
    "message": {
        "role": "system developer user assistant",
        "content": (str, [_MESSAGE_PART]),
        "id?": str,
        "phase?": "commentary final_answer",
        "status?": _STATUS,
    },
    "function_call": {**_CALL, "arguments": str},
    "function_call_output": {"call_id?": _Id, **_OUTPUT},
    "custom_tool_call": {**_CALL, "input": str},
    "custom_tool_call_output": {"call_id": _Id, **_OUTPUT},
    "item_reference": {"id": str},
    "additional_tools": {"role": "developer", "tools": [TOOL], "id?": str},
    "tool_search_output": {
        "tools": [TOOL],
        "id? call_id?": str,
        "execution?": EXECUTION,
        "status?": _STATUS,
    },
    "configuration_update": {
        "id?": str,
        "reasoning?": REASONING,
        "text?": {"format": Typed(FORMATS)},
        "tools?": {"replace? add?": [_ENTRY], "remove?": [Typed(REFERENCES)]},
    },
}

_POINT: Object = {"x y": int, "keys?": [str]}
_GESTURE = Typed(
    {
        "click": {**_POINT, "button": "left right wheel back forward"},
        "double_click move": _POINT,
        "drag": {"path": [{"x y": int}], "keys?": [str]},
        "keypress": {"keys": [str]},
        "screenshot wait": {},
        "scroll": {**_POINT, "scroll_x scroll_y": int},
        "type": {"text": str},
    }
)
_SAFETY_CHECKS = [{"id code? message?": str}]
_PATCH = Typed({"create_file update_file": {"path diff": str}, "delete_file": {"path": str}})
_SHELL: Object = {"call_id id?": str, "status?": _STATUS, **_CALLER}
_ENDING = Typed({"timeout": {}, "exit": {"exit_code": int}})
_EXEC: Object = {
    "command": [str],
    "env?": dict[str, str],
    "timeout_ms?": int,
    "user? working_directory?": str,
}

# A real model may have put the rest in the history. First come the tools that the client runs.
_RUN_BY_THE_CLIENT: dict[str, Object] = {
    "apply_patch_call": {
        "call_id id?": str,
        "operation": _PATCH,
        "status": "in_progress completed",
        **_CALLER,
    },
    "apply_patch_call_output": {
        "call_id id? output?": str,
        "status": "completed failed",
        **_CALLER,
    },
    "computer_call": {
        "id call_id": str,
        "pending_safety_checks": _SAFETY_CHECKS,
        "status": _STATUS,
        "action?": _GESTURE,
        "actions?": [_GESTURE],
    },
    "computer_call_output": {
        "call_id id?": str,
        "output": Typed({"computer_screenshot": {"file_id? image_url?": str}}),
        "acknowledged_safety_checks?": _SAFETY_CHECKS,
        "status?": _STATUS,
    },
    "local_shell_call": {"call_id id?": str, "action": Typed({"exec": _EXEC}), "status": _STATUS},
    "local_shell_call_output": {"id output": str, "status?": _STATUS},
    "shell_call": {
        **_SHELL,
        "action": {"commands": [str], "max_output_length? timeout_ms?": int},
        "environment?": Typed(ENVIRONMENTS),
    },
    "shell_call_output": {
        **_SHELL,
        "output": [{"stdout stderr": str, "outcome": _ENDING}],
        "max_output_length?": int,
    },
    "tool_search_call": {
        "arguments": Any,
        "id? call_id?": str,
        "execution?": EXECUTION,
        "status?": _STATUS,
    },
}

_SIZE: Object = {"height width": int}
_VIDEO: Object = {"id call_id file_id? video_id?": str, "execution": EXECUTION}
_VIDEO_FACTS: Object = {**_SIZE, "duration_seconds source_fps?": float, "has_audio": bool}
_CLIP: Object = {
    "audio?": {"audio_url": str, "start_seconds": float},
    "frames?": [{"image_url": str, "timestamp_seconds": float}],
    **BREAKPOINT,
}
_VIDEOS: dict[str, Object] = {
    "video_metadata_call": _VIDEO,
    "video_metadata_call_output": {
        "call_id id?": str,
        "output": (str, _VIDEO_FACTS),
        "execution?": EXECUTION,
    },
    "video_read_call": {
        **_VIDEO,
        "start_seconds end_seconds compression?": float,
        "modalities": ["frames audio"],
        "status": "completed",
        "frames?": {"fps": float, "crop?": {**_SIZE, "x y": int}, "size?": _SIZE},
    },
    "video_read_call_output": {
        "call_id id?": str,
        "execution": EXECUTION,
        "output": (str, _CLIP),
        "status": "completed",
    },
}

_BROWSING = Typed(
    {
        "search": {"query?": str, "queries?": [str], "sources?": [Typed({"url": {"url": str}})]},
        "open_page": {"url?": str},
        "find_in_page": {"pattern url": str},
    }
)
_FOUND = Typed(
    {
        "text_result": {"snippet? title? url?": str},
        "image_result": {
            "image_url source_website_url caption? thumbnail_url?": str,
            "image_height? image_width? thumbnail_height? thumbnail_width?": int,
        },
    }
)
_MCP_ERROR = Typed(
    {
        "mcp_protocol_error http_error": {"code": int, "message": str},
        "mcp_tool_execution_error": {"content": Any},
    }
)
_MODERATED: Object = {"categories": [str], "moderation_stage": "input output unknown"}
_HOSTED: dict[str, Object] = {
    "clock_call": {"id call_id": str},
    "clock_call_output": {"id call_id output": str},
    "code_interpreter_call": {
        "id container_id code?": str,
        "outputs?": [Typed({"logs": {"logs": str}, "image": {"url": str}})],
        "status": f"{_STATUS} interpreting failed",
    },
    "file_search_call": {
        "id": str,
        "queries": [str],
        "status": f"{_STATUS} searching failed",
        "results?": [{"attributes?": Object, "file_id? filename? text?": str, "score?": float}],
    },
    "image_generation_call": {
        **IMAGE_SETTINGS,
        "id result? revised_prompt?": str,
        "status": "in_progress completed generating failed",
        "error?": {"type message code? param?": str, "moderation_details?": _MODERATED},
        "svg_usage?": {
            "model": str,
            "input_tokens output_tokens reasoning_tokens total_tokens": int,
        },
    },
    "mcp_approval_request": {"id name arguments server_label": str},
    "mcp_approval_response": {"approval_request_id id? reason?": str, "approve": bool},
    "mcp_call": {
        "id name arguments server_label approval_request_id? output?": str,
        "error?": (str, _MCP_ERROR),
        "status?": f"{_STATUS} calling failed",
    },
    "mcp_list_tools": {
        "id server_label error?": str,
        "tools": [{"name description?": str, "input_schema": Any}],
    },
    "program": {"id call_id code fingerprint": str},
    "program_output": {"id call_id result": str, "status": "completed incomplete"},
    "web_search_call": {
        "id?": str,
        "action": _BROWSING,
        "status": f"{_STATUS} searching failed",
        "results?": [_FOUND],
    },
}
_NOTES: dict[str, Object] = {
    "compaction": {"encrypted_content id?": str},
    "compaction_trigger": {"id?": str},
    "current_time_reminder": {"id current_time": str},
    "reasoning": {
        "summary": [Typed({"summary_text": {"text": str}})],
        "content?": [Typed({"reasoning_text": {"text": str}})],
        "id? encrypted_content?": str,
        "status?": _STATUS,
    },
    "reasoning_deadline": {"id deadline": str, "reason": "activated turn_start updated"},
}

ITEM = Typed(_READ | _RUN_BY_THE_CLIENT | _VIDEOS | _HOSTED | _NOTES, type_of)
