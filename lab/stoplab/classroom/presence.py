"""Remembers who is at their computer. It is kept in memory, so a heartbeat writes nothing.

After a restart, each open page says again how long its learner has been quiet.
"""

import threading
from dataclasses import dataclass
from datetime import datetime, timedelta

BREAK = timedelta(minutes=45)
"""After doing nothing for this long, a learner has left, even if their page is still open."""


@dataclass(frozen=True)
class Visit:
    module: str | None
    began: datetime
    """When they came to this module, or came back to it after a break."""
    acted: datetime
    """When they last typed, clicked, scrolled or ran a command."""
    seen: datetime
    """When anything of theirs, such as an open page, last reached the lab."""


class Presence:
    def __init__(self) -> None:
        self._visits: dict[str, Visit] = {}
        self._lock = threading.Lock()

    def of(self, person: str) -> Visit | None:
        return self._visits.get(person)

    def note(self, person: str, module: str | None, *, acted: datetime, seen: datetime) -> None:
        """Note a sign of a person. With several pages open, the one that they used last counts."""
        with self._lock:
            old = self._visits.get(person) or Visit(module, acted, acted, seen)
            if acted < old.acted:
                module, acted = old.module, old.acted
            is_back = acted - old.acted > BREAK
            module = module or (None if is_back else old.module)
            began = acted if is_back or module != old.module else old.began
            self._visits[person] = Visit(module, began, acted, seen)
