"""Checks a request's path, method and API key before any endpoint reads it."""

import re

from stoplab_ai.exchange import ApiError, Request
from stoplab_ai.messages import _

CHAT, RESPONSES, MODELS = "/v1/chat/completions", "/v1/responses", "/v1/models"
_METHODS = {CHAT: "POST", RESPONSES: "POST", MODELS: "GET"}
_UNSET = ("none", "null", "undefined")


def endpoint_of(request: Request) -> str:
    """Return the request's endpoint. Raise `ApiError` if its path, method or key is wrong."""
    endpoint = MODELS if request.path.startswith(f"{MODELS}/") else request.path
    if endpoint not in _METHODS:
        raise _unknown_url(request.method, request.path)
    if request.method != _METHODS[endpoint]:
        raise wrong_method(endpoint, request.method, _METHODS[endpoint])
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
    return endpoint


def wrong_method(path: str, method: str, right: str) -> ApiError:
    text = _("{path} takes {right}, not {method}.", path=path, right=right, method=method[:20])
    return ApiError(text, status=405, code="method_not_supported", headers={"allow": right})


def _unknown_url(method: str, path: str) -> ApiError:
    meant = "/v1/" + re.sub(r"^(?:/*v1)*/*", "", path.rstrip("/"))
    if meant in _METHODS and "v1" not in path:
        text = _("Nothing answers {request}. The base URL must end in /v1, which gives {meant}.")
    elif meant in _METHODS:
        text = _("Nothing answers {request}. The path is exactly {meant}.")
    else:
        meant = ", ".join(f"{its_method} {its_path}" for its_path, its_method in _METHODS.items())
        text = _("Nothing answers {request}. The mock has: {meant}.")
    text = text.format(request=f"{method[:20]} {path[:200]}", meant=meant)
    return ApiError(text, status=404, code="unknown_url")
