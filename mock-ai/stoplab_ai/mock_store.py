"""Holds one mock for each scenario, and one for each caller's plain calls, which name none."""

import secrets
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from stoplab_ai.exchange import ApiError
from stoplab_ai.messages import _
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario

MAX_MOCKS = 256
CAPTURE_SECONDS = 30
ABANDONED_SECONDS = 12 * 3600


@dataclass
class ActiveMock:
    mock: Mock
    owner: str = ""
    used_at: float = 0
    offline: bool = False
    """An offline mock never passes a request on to a real model."""


class MockStore:
    """Keeps a bounded number of mocks, besides those it started with, and shares the room out."""

    def __init__(
        self, permanent: Mapping[str, Scenario], clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._permanent = {name: ActiveMock(Mock(scenario)) for name, scenario in permanent.items()}
        self._posted: OrderedDict[str, ActiveMock] = OrderedDict()
        self._plain: OrderedDict[str, ActiveMock] = OrderedDict()
        self._captures: dict[str, tuple[str, float]] = {}

    def add(
        self, scenario: Scenario, caller: str, *, offline: bool = False, capture: bool = False
    ) -> str:
        """Start a scenario and return its id. With `capture`, it briefly takes plain calls too.

        That lets the caller replay a case even if its program hard-codes the mock's address.
        """
        name, now = secrets.token_hex(8), self._clock()
        with self._lock:
            _keep(self._posted, name, ActiveMock(Mock(scenario), caller, now, offline))
            self._captures = {c: held for c, held in self._captures.items() if held[1] > now}
            if capture:
                self._captures[caller] = (name, now + CAPTURE_SECONDS)
        return name

    def get(self, name: str) -> ActiveMock:
        with self._lock:
            if name in self._permanent:
                return self._permanent[name]
            if name in self._posted:
                return self._use(self._posted, name)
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
                return self._use(self._posted, name)
            if caller not in self._plain:
                # A caller chooses the workspace that it names, but not its address.
                address = caller.partition("/")[0]
                _keep(self._plain, caller, ActiveMock(Mock(Scenario()), address, self._clock()))
            return self._use(self._plain, caller)

    def restart_plain(self, caller: str) -> None:
        with self._lock:
            self._plain.pop(caller, None)

    def _use(self, recent: OrderedDict[str, ActiveMock], name: str) -> ActiveMock:
        recent.move_to_end(name)
        recent[name].used_at = self._clock()
        return recent[name]


def _keep(recent: OrderedDict[str, ActiveMock], name: str, new: ActiveMock) -> None:
    recent[name] = new
    if len(recent) > MAX_MOCKS:
        del recent[_least_needed(recent, new)]


def _least_needed(recent: OrderedDict[str, ActiveMock], new: ActiveMock) -> str:
    """Return an abandoned mock, or else the least recently used one of whoever has the most."""
    name, oldest = next(iter(recent.items()))
    if new.used_at - oldest.used_at > ABANDONED_SECONDS:
        return name
    counts = Counter(active.owner for active in recent.values())
    most = max(counts.values())
    owners = {owner for owner, count in counts.items() if count == most}
    if most > 1 and new.owner in owners:
        owners = {new.owner}
    return next(name for name, active in recent.items() if active.owner in owners)
