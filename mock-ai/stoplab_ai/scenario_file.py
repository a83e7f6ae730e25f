"""Reads a scenario from JSON, whether it was posted or saved in a file."""

import json

from pydantic import ValidationError

from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.scenario import Scenario

MAX_SCENARIO_BYTES = 256 * 1024


def read_scenario(data: bytes) -> Scenario:
    """Takes UTF-8 and UTF-16, with or without a BOM. Raises `ApiError` with the fault's place."""
    if len(data) > MAX_SCENARIO_BYTES:
        text = _("A scenario may have at most {most} bytes. Split it.", most=MAX_SCENARIO_BYTES)
        raise ApiError(text, status=413, code="request_too_large")
    try:
        source = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise ApiError(_("The scenario is not in UTF-8. Save it as UTF-8.")) from error
    try:
        return Scenario.model_validate_json(source, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])[1:]
        if first["type"] == "json_invalid":
            text = _("The scenario is not valid JSON: {reason}.", reason=first["ctx"]["error"])
        elif first["type"] == "extra_forbidden":
            text = _("A scenario has no field {place}. Check its spelling.", place=place)
        elif place:
            text = _(
                "In the scenario, {place} is wrong: {reason}.", place=place, reason=first["msg"]
            )
        else:
            text = _('A scenario is an object such as {"rules": [{"text": "Hello"}]}.')
        raise ApiError(text, param=place or None, code="invalid_scenario") from error
