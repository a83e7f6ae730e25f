"""Finds the endpoint for a request's path and method, and checks its API key."""

import re
from collections.abc import Callable

from stoplab_ai.api import conversations, embeddings, stored_responses
from stoplab_ai.api.model_request import unsupported
from stoplab_ai.api.responses_request import NO_COMPACTION
from stoplab_ai.api.storage import Storage
from stoplab_ai.exchange import ApiError, Request, Response
from stoplab_ai.messages import _

CHAT, RESPONSES, MODELS = "/v1/chat/completions", "/v1/responses", "/v1/models"
_NOT_STORED = _("The mock does not store chat completions. Use /v1/responses, which it stores.")
_UNSET = ("none", "null", "undefined")

Handler = Callable[..., Response]
"""Takes the request, the mock's storage, and the ids in the path."""


def _list_models(request: Request, storage: Storage) -> Response:
    """The mock accepts any model name, but lists only one."""
    return Response.json({"object": "list", "data": [_model("lab")]})


def _retrieve_model(request: Request, storage: Storage, name: str) -> Response:
    return Response.json(_model(name))


def _model(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "stoplab"}


def _compact(request: Request, storage: Storage) -> Response:
    raise unsupported("input", NO_COMPACTION)


# The two endpoints without a handler are those at which the model answers.
_ROUTES: dict[str, dict[str, Handler | None]] = {
    CHAT: {"POST": None},
    RESPONSES: {"POST": None},
    MODELS: {"GET": _list_models},
    f"{MODELS}/NAME": {"GET": _retrieve_model},
    "/v1/embeddings": {"POST": embeddings.create},
    f"{RESPONSES}/compact": {"POST": _compact},
    f"{RESPONSES}/input_tokens": {"POST": stored_responses.count_tokens},
    f"{RESPONSES}/ID": {"GET": stored_responses.retrieve, "DELETE": stored_responses.delete},
    f"{RESPONSES}/ID/cancel": {"POST": stored_responses.cancel},
    f"{RESPONSES}/ID/input_items": {"GET": stored_responses.list_input},
    "/v1/conversations": {"POST": conversations.create},
    "/v1/conversations/ID": {
        "GET": conversations.retrieve,
        "POST": conversations.update,
        "DELETE": conversations.delete,
    },
    "/v1/conversations/ID/items": {
        "GET": conversations.list_items,
        "POST": conversations.add_items,
    },
    "/v1/conversations/ID/items/ID": {
        "GET": conversations.retrieve_item,
        "DELETE": conversations.delete_item,
    },
}
_MAIN = f"POST {CHAT}, POST {RESPONSES}, POST /v1/conversations, POST /v1/embeddings, GET {MODELS}"


def route(request: Request) -> tuple[Handler | None, tuple[str, ...]]:
    """Return the handler and the path's ids. Raise `ApiError` for a wrong path, method or key."""
    methods, ids = _find(request.path)
    if not methods:
        raise _unknown_url(request.method, request.path)
    if request.method not in methods:
        raise wrong_method(request.path[:200], request.method, ", ".join(methods))
    scheme, _space, key = request.authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not key:
        text = _(
            "There is no API key. Send the header Authorization: Bearer KEY, "
            "with the key from OPENAI_API_KEY. Here the key lab always works."
        )
        raise ApiError(text, status=401)
    if key.strip().lower() in _UNSET:
        text = _(
            "The API key is {key}, so the variable that it came from is not set. "
            "Set OPENAI_API_KEY to lab.",
            key=key.strip(),
        )
        raise ApiError(text, status=401, code="invalid_api_key")
    return methods[request.method], ids


def _find(path: str) -> tuple[dict[str, Handler | None], tuple[str, ...]]:
    if path in (CHAT, RESPONSES):
        return _ROUTES[path], ()
    for template, methods in _ROUTES.items():
        if found := re.fullmatch(template.replace("ID", "([^/]+)").replace("NAME", "(.+)"), path):
            return methods, found.groups()
    return {}, ()


def wrong_method(path: str, method: str, right: str) -> ApiError:
    text = _("{path} takes {right}, not {method}.", path=path, right=right, method=method[:20])
    return ApiError(text, status=405, code="method_not_supported", headers={"allow": right})


def _unknown_url(method: str, path: str) -> ApiError:
    meant = "/v1/" + re.sub(r"^(?:/*v1)*/*", "", path[:200].rstrip("/"))
    exists = bool(_find(meant)[0])
    if exists and "v1" not in path:
        text = _("Nothing answers {request}. The base URL must end in /v1, which gives {meant}.")
    elif exists:
        text = _("Nothing answers {request}. The path is exactly {meant}.")
    elif meant.startswith(f"{CHAT}/"):
        return ApiError(_NOT_STORED, status=404, code="unsupported_by_mock")
    else:
        meant = _MAIN
        text = _("Nothing answers {request}. The mock has: {meant}.")
    text = text.format(request=f"{method[:20]} {path[:200]}", meant=meant)
    return ApiError(text, status=404, code="unknown_url")
