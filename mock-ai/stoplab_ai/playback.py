"""Picks the rule that answers a request, and counts how often each rule has answered."""

import threading

from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.scenario import Rule, Scenario

NO_RULE = Rule()


class Playback:
    def __init__(self, scenario: Scenario) -> None:
        self._rules = scenario.rules
        self._uses = [0] * len(scenario.rules)
        self._lock = threading.Lock()

    @property
    def uses(self) -> list[int]:
        """Return how often each rule has been used, in the order of the rules."""
        return list(self._uses)

    def answer(self, conversation: Conversation) -> tuple[Rule, Reply | None]:
        """Return the rule that fits, and its reply unless it leaves that to another model."""
        for index, rule in enumerate(self._rules):
            if rule.when.holds(conversation) and self._take(index):
                return rule, rule.reply(conversation)
        return NO_RULE, None

    def _take(self, index: int) -> bool:
        with self._lock:
            if self._uses[index] == self._rules[index].times:
                return False
            self._uses[index] += 1
            return True
