"""Puts a scenario in the mock AI for as long as a command needs it."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from stoplab.messages import _
from stoplab_ai.scenario import Scenario
from stoplab_grader.errors import LabError


@contextmanager
def loaded_scenario(
    scenario: Scenario, ai_url: str, http: httpx.Client, options: str
) -> Iterator[str]:
    """Yield the scenario's address. `options` is the query with which it is posted."""
    try:
        posted = http.post(f"{ai_url}/scenarios?{options}", content=scenario.model_dump_json())
        url = f"{ai_url}/scenarios/{posted.raise_for_status().json()['id']}"
        try:
            yield url
        finally:
            http.delete(url)
    except httpx.HTTPError as error:
        raise LabError(
            _("The mock AI does not answer. Whoever runs the lab can start it with `lab up`.")
        ) from error
