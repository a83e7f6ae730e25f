"""Gives the probability of a token. The mock is sure of every token that it writes."""

from string import ascii_lowercase

from stoplab_ai.api.shapes import Object

_IMPOSSIBLE = -9999.0


def logprob_of(token: str, top: int) -> Object:
    """Describe a token with the `top` likeliest in its place: itself, and then single letters."""
    others = [_entry(letter, _IMPOSSIBLE) for letter in ascii_lowercase[:top] if letter != token]
    return {**_entry(token, 0.0), "top_logprobs": [_entry(token, 0.0), *others][:top]}


def _entry(token: str, logprob: float) -> Object:
    return {"token": token, "logprob": logprob, "bytes": list(token.encode(errors="replace"))}
