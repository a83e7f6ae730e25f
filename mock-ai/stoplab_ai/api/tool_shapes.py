"""The forms of the tools, and of the choice among them, in `/v1/responses`."""

from typing import Any

from stoplab_ai.api.fields import Name
from stoplab_ai.api.shapes import Object, Typed

EFFORT = "none minimal low medium high xhigh max"
EXECUTION = "client server"
GRAMMAR: Object = {"definition": str, "syntax": "lark regex"}
PLACE: Object = {"city? country? region? timezone?": str}
SEARCH_SIZE: Object = {"search_context_size?": "low medium high"}
IMAGE_SETTINGS: Object = {
    "action?": "generate edit auto",
    "background?": "transparent opaque auto",
    "output_format?": "png webp jpeg gif svg",
    "quality?": "low medium high xhigh max auto",
    "size?": str,
}

_CALLERS: Object = {"allowed_callers?": ["direct programmatic"]}
_NAMED: Object = {"name": Name, "description?": str, "async? defer_loading?": bool, **_CALLERS}
_OWN: dict[str, Object] = {
    "function": {**_NAMED, "parameters? output_schema?": Object, "strict?": bool},
    "custom": {**_NAMED, "format?": Typed({"text": {}, "grammar": GRAMMAR})},
}

_SECRETS: Object = {"domain_secrets?": [{"domain name value": str}]}
_CONTAINER: Object = {
    "file_ids?": [str],
    "memory_limit?": "1g 4g 16g 64g",
    "network_policy?": Typed({"disabled": {}, "allowlist": {"allowed_domains": [str], **_SECRETS}}),
}
_ZIP = Typed({"base64": {"data": str, "media_type": "application/zip"}})
_SKILL = Typed(
    {
        "skill_reference": {"skill_id version?": str},
        "inline": {"name description": str, "source": _ZIP},
    }
)
ENVIRONMENTS: dict[str, Object] = {
    "local": {"skills?": [{"name description path": str}]},
    "container_reference": {"container_id": str},
}
_SHELL = Typed({**ENVIRONMENTS, "container_auto": {**_CONTAINER, "skills?": [_SKILL]}})

_FILE_SEARCH: Object = {
    "vector_store_ids": [str],
    "filters?": Typed(
        {"eq ne gt gte lt lte in nin": {"key": str, "value": Any}, "and or": {"filters": [Any]}}
    ),
    "max_num_results?": int,
    "ranking_options?": {
        "hybrid_search?": {"embedding_weight text_weight": float},
        "ranker?": "auto default-2024-11-15",
        "score_threshold?": float,
    },
}
_SEARCH: Object = {**SEARCH_SIZE, "search_content_types?": ["text image"]}
_WEB_SEARCH: Object = {
    **_SEARCH,
    "external_web_access?": bool,
    "filters?": {"allowed_domains?": [str]},
    "image_settings?": {"caption?": bool, "max_results?": int},
    "user_location?": {"type?": "approximate", **PLACE},
}
_MCP_FILTER: Object = {"read_only?": bool, "tool_names?": [str]}
_CONNECTORS = """
    dropbox gmail googlecalendar googledrive microsoftteams outlookcalendar outlookemail sharepoint
"""
_MCP: Object = {
    **_CALLERS,
    "server_label authorization? server_description? server_url? tunnel_id?": str,
    "allowed_tools?": ([str], _MCP_FILTER),
    "connector_id?": " ".join(f"connector_{name}" for name in _CONNECTORS.split()),
    "defer_loading?": bool,
    "headers?": dict[str, str],
    "require_approval?": ("always never", {"always? never?": _MCP_FILTER}),
}
_IMAGE_GENERATION: Object = {
    **IMAGE_SETTINGS,
    "complexity?": "low medium high",
    "frame_count? frame_duration_ms? output_compression? partial_images?": int,
    "input_fidelity?": "high low",
    "input_image_mask?": {"file_id? image_url?": str},
    "model?": str,
    "moderation?": "auto low",
    "svg?": {"model?": str, "reasoning?": {"effort?": EFFORT}},
}
_SCREEN: Object = {
    "display_height display_width": int,
    "environment": "windows mac linux ubuntu browser",
}

TOOL = Typed(
    {
        **_OWN,
        "namespace": {"name description": str, "tools": [Typed(_OWN)]},
        "apply_patch": _CALLERS,
        "clock computer local_shell programmatic_tool_calling": {},
        "code_interpreter": {"container": (str, Typed({"auto": _CONTAINER})), **_CALLERS},
        "computer_use_preview": _SCREEN,
        "file_search": _FILE_SEARCH,
        "image_generation": _IMAGE_GENERATION,
        "mcp": _MCP,
        "shell": {"environment?": _SHELL, **_CALLERS},
        "tool_search": {"description?": str, "execution?": EXECUTION},
        "video_read": {"execution": EXECUTION},
        "web_search web_search_2025_08_26": _WEB_SEARCH,
        "web_search_preview web_search_preview_2025_03_11": {
            **_SEARCH,
            "user_location?": Typed({"approximate": PLACE}),
        },
    }
)

_NAMES: dict[str, Object] = {
    "function custom": {"name namespace?": str},
    "namespace": {"name": str},
    "mcp": {"server_label name?": str},
}
_BUILT_IN = [kind for kinds in TOOL.kinds for kind in kinds.split()]
_BUILT_IN = [kind for kind in _BUILT_IN if kind not in " ".join(_NAMES).split()]
REFERENCES: dict[str, Object] = {**_NAMES, " ".join([*_BUILT_IN, "computer_use"]): {}}
"""The ways to name a tool without defining it."""

_ALLOWED: Object = {"mode": "auto required", "tools": [Typed(REFERENCES)]}
TOOL_CHOICE = ("none auto required", Typed({**REFERENCES, "allowed_tools": _ALLOWED}))
