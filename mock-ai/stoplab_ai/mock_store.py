"""Holds one mock for each scenario, and one for each caller's plain calls, which name none."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario

MAX_MOCKS = 256
CAPTURE_SECONDS = 30


@dataclass
class ActiveMock:
    mock: Mock
    offline: bool = False
    """An offline mock never passes a request on to a real model."""


class MockStore:
    """Keeps the most recently used mocks and forgets the others, except those it started with."""

    def __init__(
        self, permanent: Mapping[str, Scenario], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._permanent = {name: ActiveMock(Mock(scenario)) for name, scenario in permanent.items()}
        self._posted: OrderedDict[str, ActiveMock] = OrderedDict()
        self._plain: OrderedDict[str, ActiveMock] = OrderedDict()
        self._captures: dict[str, tuple[str, float]] = {}

    def add(self, scenario: Scenario, *, offline: bool = False, capture: str | None = None) -> str:
        """Start a scenario and return its id. It briefly takes the plain calls of `capture` too.

        That lets this caller replay a case even if its program hard-codes the mock's address.
        """
        name, now = secrets.token_hex(8), self._clock()
        with self._lock:
            _keep(self._posted, name, ActiveMock(Mock(scenario), offline))
            self._captures = {c: held for c, held in self._captures.items() if held[1] > now}
            if capture is not None:
                self._captures[capture] = (name, now + CAPTURE_SECONDS)
        return name

    def get(self, name: str) -> ActiveMock:
        with self._lock:
            if name in self._permanent:
                return self._permanent[name]
            if name in self._posted:
                self._posted.move_to_end(name)
                return self._posted[name]
        text = _("That scenario does not exist, or was dropped. POST it to /scenarios again.")
        raise ApiError(text, status=404, code="unknown_scenario")

    def restart(self, name: str) -> None:
        active = self.get(name)
        active.mock = Mock(active.mock.scenario)

    def remove(self, name: str) -> None:
        with self._lock:
            self._posted.pop(name, None)
            self._permanent.pop(name, None)

    def plain_for(self, caller: str) -> ActiveMock:
        with self._lock:
            name, until = self._captures.get(caller, ("", 0))
            if name in self._posted and until > self._clock():
                return self._posted[name]
            _keep(self._plain, caller, self._plain.get(caller) or ActiveMock(Mock(Scenario())))
            return self._plain[caller]

    def restart_plain(self, caller: str) -> None:
        with self._lock:
            self._plain.pop(caller, None)


def _keep(recent: OrderedDict[str, ActiveMock], name: str, active: ActiveMock) -> None:
    recent[name] = active
    recent.move_to_end(name)
    if len(recent) > MAX_MOCKS:
        recent.popitem(last=False)
