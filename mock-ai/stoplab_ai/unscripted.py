"""The small deterministic model that answers when no scenario does."""

import json

from stoplab_ai.conversation import Conversation, Reply
from stoplab_ai.planner import plan_for
from stoplab_ai.words import language_of

_NO_RULE = {
    "en": "I am a mock model and have no rule for that. "
    "Try: Plan how to find the prices of bread, milk and kiwi.",
    "es": "Soy un modelo simulado (mock) y no tengo una regla para eso. "
    "Prueba con: Planifica cómo averiguar el precio del pan, la leche y el kiwi.",
}


def reply_to(conversation: Conversation) -> Reply:
    if plan := plan_for(conversation.question) or plan_for(conversation.prompt):
        return Reply(json.dumps(plan, ensure_ascii=False))
    return Reply(_NO_RULE[language_of(conversation.question)])
