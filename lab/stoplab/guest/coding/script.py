"""Plays a module's script in the mock, going on from the attempt that the learner has reached."""

import fcntl
import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import httpx
from pydantic import Field, NonNegativeInt, ValidationError

from stoplab.guest.project import CODING_PROGRESS, write_file
from stoplab.guest.scenarios import loaded_scenario
from stoplab.messages import _
from stoplab_ai.frozen import Frozen
from stoplab_ai.scenario import Scenario
from stoplab_grader.errors import InputError

_SAVE_SECONDS = 2


class _Place(Frozen):
    """How far a learner has got in a script."""

    script: str
    """A digest of the script."""
    uses: tuple[NonNegativeInt, ...]
    """How often each rule had been used when `scenario` was posted."""
    scenario: str = Field("", pattern=r"^[\w-]*$")
    """The id of what is left of the script in the mock. A killed command leaves it there."""
    since: tuple[NonNegativeInt, ...] = ()
    """How often each rule of `scenario` had been used at the last look."""


@contextmanager
def playing(script: Scenario, folder: Path, ai_url: str) -> Iterator[str]:
    """Post what is left of a script, and yield its base URL. The place is kept in `folder`."""
    file = folder / CODING_PROGRESS
    with _alone_in(folder), httpx.Client(timeout=10, trust_env=False) as http:
        place = _read_place(file, script)
        if place.scenario:
            place = _looked_up(place, ai_url, http)
            with suppress(httpx.HTTPError):
                http.delete(f"{ai_url}/scenarios/{place.scenario}")
        uses = _all_uses(script, place)
        rest = _rest_of(script, uses)
        with loaded_scenario(rest, ai_url, http, "offline") as url:
            place = _Place(script=place.script, uses=uses, scenario=url.rpartition("/")[2])
            has_attempts = any(rule.times for rule in script.rules)
            with _saving(file, place, ai_url, http) if has_attempts else nullcontext():
                yield f"{url}/v1"


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two agents in one folder would both play the same attempt."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            text = _(
                "A coding agent is already open in {path}. Leave that one first. If you paused it "
                "with Ctrl+Z, `fg` brings it back."
            )
            raise InputError(text.format(path=folder)) from error
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _saving(file: Path, place: _Place, ai_url: str, http: httpx.Client) -> Iterator[None]:
    """Save the place whenever it has moved, because a killed command has no time to."""
    has_ended = threading.Event()

    def keep_saving(saved: _Place) -> None:
        is_last = False
        while not is_last:
            is_last = has_ended.wait(_SAVE_SECONDS)
            if (latest := _looked_up(saved, ai_url, http)) != saved:
                with suppress(OSError):
                    _write_place(file, saved := latest)

    _write_place(file, place)
    saver = threading.Thread(target=keep_saving, args=(place,), daemon=True)
    saver.start()
    try:
        yield
    finally:
        has_ended.set()
        saver.join()


def _looked_up(place: _Place, ai_url: str, http: httpx.Client) -> _Place:
    """Return the place with the mock's own count, if the mock still has its scenario."""
    with suppress(httpx.HTTPError):
        journal = http.get(f"{ai_url}/scenarios/{place.scenario}/journal").raise_for_status()
        return place.model_copy(update={"since": tuple(journal.json()["rule_uses"])})
    return place


def _all_uses(script: Scenario, place: _Place) -> tuple[int, ...]:
    since = dict(zip(_not_spent(script, place.uses), place.since, strict=False))
    return tuple(used + since.get(index, 0) for index, used in enumerate(place.uses))


def _rest_of(script: Scenario, uses: Sequence[int]) -> Scenario:
    left = [(script.rules[index], uses[index]) for index in _not_spent(script, uses)]
    rules = (rule.model_copy(update={"times": rule.times and rule.times - n}) for rule, n in left)
    return script.model_copy(update={"rules": tuple(rules)})


def _not_spent(script: Scenario, uses: Sequence[int]) -> list[int]:
    return [n for n, rule in enumerate(script.rules) if not rule.times or uses[n] < rule.times]


def _read_place(file: Path, script: Scenario) -> _Place:
    """Return the saved place, or the beginning if the file is damaged or from another script."""
    # What the model says is left out, so that a change of language keeps the place.
    said: Any = {"rules": {"__all__": {"text": True, "intents": {"__all__": {"say"}}}}}
    deeds = script.model_dump_json(exclude=said, exclude_defaults=True)
    digest = hashlib.sha256(deeds.encode()).hexdigest()
    start = _Place(script=digest, uses=(0,) * len(script.rules))
    try:
        saved = _Place.model_validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return start
    return saved if (saved.script, len(saved.uses)) == (digest, len(script.rules)) else start


def _write_place(file: Path, place: _Place) -> None:
    write_file(file, place.model_dump_json().encode())
