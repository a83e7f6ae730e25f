"""Serves `/v1/embeddings`. A vector is a hashed bag of a text's terms and of their letters."""

import base64
import hashlib
import json
import math
import struct
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field

from stoplab_ai.api import fields
from stoplab_ai.api.fields import Fields
from stoplab_ai.api.model_request import unsupported
from stoplab_ai.api.storage import Storage
from stoplab_ai.exchange import ApiError, Request, Response
from stoplab_ai.messages import _
from stoplab_ai.tokens import tokens_for
from stoplab_ai.unscripted.synonyms import STOP_WORDS, term_of
from stoplab_ai.words import words

_MAX_INPUTS, _MAX_TOKENS = 2048, 8192
_SMALL, _LARGE = 1536, 3072
_MAX_NUMBERS = _MAX_INPUTS * _SMALL
_STOP_WORD_WEIGHT, _LETTERS_WEIGHT, _WHOLE_TEXT_WEIGHT = 0.15, 0.25, 0.05
_PLACES = struct.Struct("<4I")
"""A feature goes to four places in the vector, so that one collision matters little."""

_Input = str | list[int]


class _EmbeddingsRequest(Fields):
    model: str = Field(min_length=1)
    input: fields.TextOrList[fields.NonEmpty[Any]]
    dimensions: int | None = Field(None, ge=1, le=_LARGE)
    encoding_format: Literal["float", "base64"] | None = None
    user: str | None = None


def create(request: Request, storage: Storage) -> Response:
    data = fields.parse_json(request.body)
    fields.refuse_misnamed(_EmbeddingsRequest.model_fields, data, {"messages": "input"})
    asked = fields.validated(_EmbeddingsRequest.model_validate, data, {})
    is_one = isinstance(asked.input, str) or _is_tokens(asked.input)
    inputs: list[Any] = [asked.input] if is_one else list(asked.input)
    size = asked.dimensions or (_LARGE if asked.model.endswith("-large") else _SMALL)
    if len(inputs) > _MAX_INPUTS:
        text = _("{param} is too long. The most is {most}.", param="input", most=_MAX_INPUTS)
        raise ApiError(text, param="input", code="array_above_max_length")
    if len(inputs) * size > _MAX_NUMBERS:
        text = _("The mock makes at most {most} vectors of that size at once. Send fewer texts.")
        raise unsupported("input", text.format(most=_MAX_NUMBERS // size))
    tokens = sum(_tokens(one, "input" if is_one else f"input[{n}]") for n, one in enumerate(inputs))
    return Response(200, _body(asked, inputs, size, tokens))


def _is_tokens(value: object) -> bool:
    return isinstance(value, list) and all(type(token) is int for token in value)


def _tokens(one: Any, param: str) -> int:
    if not one or not (isinstance(one, str) or _is_tokens(one)):
        text = _("{param} must be a text or a list of tokens, and not an empty one.", param=param)
        raise ApiError(text, param=param, code="invalid_value")
    count = tokens_for(len(one)) if isinstance(one, str) else len(one)
    if count > _MAX_TOKENS:
        text = _("{param} has {count} tokens, and the most is {most}. Split it into pieces.")
        text = text.format(param=param, count=count, most=_MAX_TOKENS)
        raise ApiError(text, param=param, code="context_length_exceeded")
    return count


def _body(
    asked: _EmbeddingsRequest, inputs: list[_Input], size: int, tokens: int
) -> Iterator[bytes]:
    """Write the reply one vector at a time, since all together can have many megabytes."""
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    head = json.dumps({"object": "list", "model": asked.model, "usage": usage})
    yield f'{head[:-1]}, "data": ['.encode()
    floats = struct.Struct(f"<{size}f")
    for index, one in enumerate(inputs):
        packed = floats.pack(*_vector(_features(one), size))
        as_text = asked.encoding_format == "base64"
        vector = base64.b64encode(packed).decode() if as_text else floats.unpack(packed)
        entry = json.dumps({"object": "embedding", "index": index, "embedding": vector})
        yield f"{', ' if index else ''}{entry}".encode()
    yield b"]}"


def _features(one: _Input) -> dict[str, float]:
    """Weigh a text's terms, which synonyms share, and its runs of three letters."""
    features = {f"text {one}": _WHOLE_TEXT_WEIGHT}
    if not isinstance(one, str):
        return features | {f"token {n}": math.sqrt(count) for n, count in Counter(one).items()}

    def add(feature: str, weight: float) -> None:
        features[feature] = features.get(feature, 0) + weight

    for word, count in Counter(word[:30] for word in words(one)).items():
        if word in STOP_WORDS:
            add(f"term {word}", _STOP_WORD_WEIGHT * math.sqrt(count))
            continue
        add(f"term {term_of(word)}", math.sqrt(count))
        for start in range(len(word)):
            add(f" {word} "[start : start + 3], _LETTERS_WEIGHT)
    return features


def _vector(features: Mapping[str, float], size: int) -> list[float]:
    """Return a vector of length 1."""
    vector = [0.0] * size
    for feature, weight in features.items():
        digest = hashlib.blake2b(feature.encode(), digest_size=_PLACES.size).digest()
        for place in _PLACES.unpack(digest):
            vector[(place >> 1) % size] += weight if place & 1 else -weight
    length = math.hypot(*vector)
    return [number / length for number in vector] if length else [1.0, *vector[1:]]
