"""Picks the rule that answers a request, and counts how often each rule has answered."""

import threading

from stoplab_ai.coding import side_requests
from stoplab_ai.coding.model import play, rule_in_progress
from stoplab_ai.coding.task import Task, task_of
from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.scenario import Rule, Scenario

NO_RULE = Rule()


class Playback:
    def __init__(self, scenario: Scenario) -> None:
        self._rules = scenario.rules
        self._coding = {index for index, rule in enumerate(self._rules) if rule.intents}
        self._uses = [0] * len(scenario.rules)
        self._lock = threading.Lock()

    @property
    def uses(self) -> list[int]:
        """Return how many requests each rule has answered, or for one with intents, tasks."""
        return list(self._uses)

    def answer(self, conversation: Conversation) -> tuple[Rule, Reply | None]:
        """Return the rule that fits, and its reply unless it leaves that to another model."""
        if self._coding:
            return self._answer_coding_agent(conversation)
        for index, rule in enumerate(self._rules):
            if rule.fits(conversation) and self._take(index):
                return rule, rule.reply(conversation)
        return NO_RULE, None

    def _answer_coding_agent(self, conversation: Conversation) -> tuple[Rule, Reply | None]:
        task = task_of(conversation)
        playing = rule_in_progress(task)
        is_new = playing not in self._coding
        if (is_new or not conversation.tools) and side_requests.is_side_request(conversation):
            return self._answer_side_request(task, conversation)
        for index, rule in enumerate(self._rules):
            if not rule.intents:
                if rule.fits(conversation) and self._take(index):
                    return rule, rule.reply(conversation)
            elif index == playing or (is_new and rule.starts(task) and self._take(index)):
                return rule, play(rule.intents, index, task, conversation)
        return NO_RULE, None

    def _answer_side_request(
        self, task: Task, conversation: Conversation
    ) -> tuple[Rule, Reply | None]:
        if reply := side_requests.known_answer(task, conversation):
            return NO_RULE, reply
        for index, rule in enumerate(self._rules):
            endless = not rule.intents and rule.times is None
            if endless and rule.fits(conversation) and self._take(index):
                return rule, rule.reply(conversation)
        return NO_RULE, side_requests.other_answer(task, conversation)

    def _take(self, index: int) -> bool:
        with self._lock:
            if self._uses[index] == self._rules[index].times:
                return False
            self._uses[index] += 1
            return True
