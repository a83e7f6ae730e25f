"""The scenarios that the service is playing, each under its own id."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable

from stoplab_ai.exchange import ApiError
from stoplab_ai.mock import Mock
from stoplab_ai.scenario import Scenario

MAX_SCENARIOS = 256
CAPTURE_SECONDS = 30


class Stage:
    """Keeps the most recently used scenarios, and forgets the others."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._unscripted = Mock(Scenario())
        self._mocks: OrderedDict[str, Mock] = OrderedDict()
        self._captures: dict[str, tuple[str, float]] = {}

    def add(self, scenario: Scenario, capture: str | None = None) -> str:
        """Start a scenario. For a short while it also takes the plain calls of caller `capture`.

        That lets a program with the mock's address written into it replay a case too.
        """
        name, now = secrets.token_hex(8), self._clock()
        with self._lock:
            self._mocks[name] = Mock(scenario)
            if len(self._mocks) > MAX_SCENARIOS:
                self._mocks.popitem(last=False)
            self._captures = {c: held for c, held in self._captures.items() if held[1] > now}
            if capture is not None:
                self._captures[capture] = (name, now + CAPTURE_SECONDS)
        return name

    def get(self, name: str) -> Mock:
        with self._lock:
            if name not in self._mocks:
                raise ApiError(
                    "That scenario does not exist, or was dropped. POST it to /scenarios again.",
                    status=404,
                )
            self._mocks.move_to_end(name)
            return self._mocks[name]

    def default_for(self, caller: str) -> Mock:
        name, until = self._captures.get(caller, ("", 0))
        mock = self._mocks.get(name)
        return mock if mock and until > self._clock() else self._unscripted

    def remove(self, name: str) -> None:
        with self._lock:
            self._mocks.pop(name, None)
