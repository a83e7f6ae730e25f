"""Shows stored items in their full form, a page at a time."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl

from pydantic import ConfigDict, Field

from stoplab_ai.api import fields
from stoplab_ai.api.fields import Fields
from stoplab_ai.api.items import OUTPUTS
from stoplab_ai.api.option_shapes import INCLUDE
from stoplab_ai.api.shapes import Object, Shape
from stoplab_ai.exchange import ApiError, Request
from stoplab_ai.messages import _

_PART_DEFAULTS: dict[str, Object] = {
    "input_image": {"detail": "auto"},
    "output_text": {"annotations": []},
}
_HAVE_AN_EXECUTION = ("tool_search_call", "tool_search_output", "video_metadata_call_output")


class Query(Fields):
    """The parameters in a URL, which are all texts and so must be converted."""

    model_config = ConfigDict(strict=False)
    include: Annotated[list[str], Shape([INCLUDE])]

    @classmethod
    def of(cls, request: Request) -> Self:
        pairs = parse_qsl(request.query)
        include = [value for name, value in pairs if name in ("include", "include[]")]
        return fields.validated(cls.model_validate, {**dict(pairs), "include": include}, {})


class _Paging(Query):
    after: str | None = None
    limit: int = Field(20, ge=1, le=100)
    order: Literal["asc", "desc"] = "desc"


def page_of(items: list[Object], request: Request) -> Object:
    paging = _Paging.of(request)
    ordered = items if paging.order == "asc" else items[::-1]
    start = 0 if paging.after is None else index_of(paging.after, ordered, "after") + 1
    end = start + paging.limit
    return list_of(ordered[start:end], has_more=end < len(ordered))


def list_of(items: Sequence[Object], *, has_more: bool = False) -> Object:
    return {
        "object": "list",
        "data": [shown(item) for item in items],
        "first_id": items[0]["id"] if items else "",
        "last_id": items[-1]["id"] if items else "",
        "has_more": has_more,
    }


def index_of(name: str, items: Sequence[Object], param: str | None = None) -> int:
    for index, item in enumerate(items):
        if item["id"] == name:
            return index
    text = _("No item here has that id. List the items to see their ids.")
    raise ApiError(text, status=404, param=param, code="not_found")


def shown(item: Object) -> Object:
    """Fill in the fields that a request may leave out and a reply always has."""
    kind, full = item["type"], _with({"status": "completed"}, item)
    if kind == "message" and isinstance(item["content"], str):
        part = "output_text" if item["role"] == "assistant" else "input_text"
        full["content"] = [{"type": part, "text": item["content"]}]
    field = "content" if kind == "message" else "output" if kind in OUTPUTS else None
    if field and isinstance(full[field], list):
        full[field] = [_with(_PART_DEFAULTS.get(part["type"], {}), part) for part in full[field]]
    return _with({"execution": "server"}, full) if kind in _HAVE_AN_EXECUTION else full


def _with(defaults: Object, given: Object) -> Object:
    return given | {name: usual for name, usual in defaults.items() if given.get(name) is None}
