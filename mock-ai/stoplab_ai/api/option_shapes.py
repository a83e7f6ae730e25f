"""The forms of a request's options that the mock checks, and then repeats, ignores or declines."""

from typing import Annotated

from pydantic import Field

from stoplab_ai.api.fields import Name
from stoplab_ai.api.shapes import Object, Typed
from stoplab_ai.api.tool_shapes import EFFORT, PLACE, SEARCH_SIZE

Metadata = Annotated[
    dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]],
    Field(max_length=16),
]
BREAKPOINT: Object = {"prompt_cache_breakpoint?": {"mode": "explicit", "ttl?": "30m 12h"}}
IMAGE_DETAIL = "auto low high original"
VERBOSITY = "low medium high"
INCLUDE = """
    code_interpreter_call.outputs computer_call_output.output.image_url file_search_call.results
    message.input_image.image_url message.output_text.logprobs reasoning.encrypted_content
    web_search_call.action.sources web_search_call.results
"""
FORMATS: dict[str, Object] = {
    "text json_object": {},
    "json_schema": {"name": Name, "schema": Object, "description?": str, "strict?": bool},
}
REASONING: Object = {
    "context?": "auto current_turn all_turns",
    "effort?": EFFORT,
    "experimental?": {"persistent?": {"deadline": "24h"}},
    "mode?": str,
    "summary? generate_summary?": "auto concise detailed",
}

_TIERS = "auto default flex scale priority fast"
_CACHE: Object = {"mode?": "implicit explicit", "ttl?": "30m 12h"}
_SHARED: Object = {
    "metadata?": Metadata,
    "moderation?": {"model": str, "policy?": {"input? output?": {"mode": "score block"}}},
    "prompt_cache_key? safety_identifier? user?": str,
    "prompt_cache_retention?": "in_memory 24h",
    "temperature?": Annotated[float, Field(ge=0.0, le=2.0)],
    "top_p?": Annotated[float, Field(ge=0.0, le=1.0)],
}
_TEXT_PART = Typed({"text": {"text": str, **BREAKPOINT}})

CHAT_OPTIONS: Object = {
    **_SHARED,
    "audio?": {"format": "wav aac mp3 flac opus pcm16", "voice": (str, {"id": str})},
    "frequency_penalty? presence_penalty?": Annotated[float, Field(ge=-2.0, le=2.0)],
    "logit_bias?": dict[str, Annotated[float, Field(ge=-100.0, le=100.0)]],
    "modalities?": ["text audio"],
    "prediction?": Typed({"content": {"content": (str, [_TEXT_PART])}}),
    "prompt_cache_options?": _CACHE,
    "reasoning_effort?": EFFORT,
    "seed?": int,
    "service_tier?": _TIERS,
    "store?": bool,
    "verbosity?": VERBOSITY,
    "web_search_options?": {
        **SEARCH_SIZE,
        "user_location?": Typed({"approximate": {"approximate": PLACE}}),
    },
}
RESPONSES_OPTIONS: Object = {
    **_SHARED,
    "access_programs?": {"cyber?": "standard daybreak_blue daybreak_red"},
    "background_options?": {"completion_window?": "soonest 2h 8h", "continuation_id?": str},
    "context_management?": [Typed({"compaction": {"compact_threshold?": int}})],
    "image?": {"context_compression?": "auto enabled disabled"},
    "max_tool_calls?": int,
    "personality?": str,
    "prompt?": {"id version?": str, "variables?": Object},
    "prompt_cache_options?": {**_CACHE, "comparison_response_id?": str, "prewarm?": bool},
    "reasoning?": REASONING,
    "service_tier?": f"{_TIERS} ultrafast",
    "storage_routing?": {"routing_key?": str},
    "stream_options?": {"include_obfuscation?": bool},
}
