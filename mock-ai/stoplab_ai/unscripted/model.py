"""The unscripted model. It keeps no state: each reply is worked out from the request alone."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from stoplab_ai.conversation import Arguments, Conversation, Message, Reply, Tool
from stoplab_ai.messages import _
from stoplab_ai.unscripted.arguments import ArgumentBuilder
from stoplab_ai.unscripted.entities import AND, Entities
from stoplab_ai.unscripted.planner import plan_for
from stoplab_ai.unscripted.synonyms import is_small_talk, term_of
from stoplab_ai.unscripted.tool_selection import Selection, best_tool, select_tools
from stoplab_ai.words import language_of, words

_MAX_READ = 2000
"""The model reads at most this many characters of any one text."""
_MAX_PARALLEL = 8
_FINAL_TOOLS = ("final_answer", "final_result")
_SHELLS = frozenset(("bash", "cmd", "comando", "command", "exec", "shell", "terminal"))
# Some frameworks hand a tool's result back as the user's words.
_OBSERVATION = re.compile(r"(?:Call id: \S+\s+)?(?:Observation:|(?=Error:))\s*")
_Call = tuple[str, Arguments]


def reply_to(conversation: Conversation) -> Reply:
    question, results = _question_and_results(conversation.messages)
    usable, custom = (
        _usable(conversation.tools, conversation),
        _usable(conversation.custom_tools, conversation),
    )
    final = next((tool for tool in usable if tool.name in _FINAL_TOOLS), None)
    usable = [tool for tool in usable if tool is not final]
    must_call = conversation.tool_choice == "required" and not final
    selections = select_tools(question, usable, must_call=must_call)
    if not selections and (must_call or _is_expected_to_call(question, usable + custom)):
        if custom and (must_call or not results):
            return conversation.reply_with([(best_tool(question, custom).name, question)])
        selections = select_tools(question, usable, must_call=True)
    if calls := _next_calls(selections, results):
        # Frameworks with a final tool may join all results into one text, so they get one call.
        return conversation.reply_with(calls if conversation.parallel and not final else calls[:1])
    if must_call and usable:
        selection = select_tools(question, usable, must_call=True)[-1]
        return conversation.reply_with(_calls_for(selection, results[-1] if results else "")[:1])
    return _answer(conversation, question, results, final)


def _usable(tools: Sequence[Tool], conversation: Conversation) -> list[Tool]:
    allowed = () if conversation.tool_choice == "none" else conversation.allowed
    return [tool for tool in tools if allowed is None or tool.name in allowed]


def _is_expected_to_call(question: str, tools: Sequence[Tool]) -> bool:
    """Return whether to call the only tool on offer, whatever words the question has."""
    if len(tools) != 1 or is_small_talk(question):
        return False
    # A shell would run a stray word of the question as a command.
    names = " ".join([tools[0].name, *tools[0].parameters.get("properties", ())])
    return _SHELLS.isdisjoint(words(names[:_MAX_READ])) and not plan_for(question)


def _question_and_results(messages: Sequence[Message]) -> tuple[str, list[str]]:
    """Return the user's latest message, and the results since then in the order of their calls."""
    question, asked = "", 0
    for index, (before, message) in enumerate(pairwise([messages[0], *messages])):
        is_result = before.role == "assistant" and _OBSERVATION.match(message.text)
        if message.role == "user" and not is_result:
            question, asked = message.text, index
    since = messages[asked + 1 :]
    answers = {message.call_id: message.text for message in since if message.role == "tool"}
    results = []
    for message in since:
        results += [answers.get(call.id, "") for call in message.calls]
        if message.role == "user":
            results.append(_OBSERVATION.sub("", message.text, count=1))
    return (question or messages[0].text)[-_MAX_READ:], [r[:_MAX_READ].strip() for r in results]


def _next_calls(selections: Sequence[Selection], results: Sequence[str]) -> list[_Call]:
    """Retrace the calls of earlier replies, and return the first ones that have no result yet."""
    done = 0
    for selection in selections:
        earlier = results[done - 1] if done else ""
        if re.match(r"\W*error", earlier, re.IGNORECASE):
            break
        calls = _calls_for(selection, earlier)
        if done + len(calls) > len(results):
            return calls[len(results) - done :]
        done += len(calls)
    return []


def _calls_for(selection: Selection, earlier: str) -> list[_Call]:
    """Return one call, or several if the question lists several values for the first parameter."""
    tool, entities = selection.tool, selection.entities
    is_a_list = AND.search(entities.text)
    before, topics = list(entities.unused), list(entities.topics) if is_a_list else []
    about = tool.description[:_MAX_READ]
    builder = ArgumentBuilder(entities, earlier, about=about, chained=selection.chained)
    arguments = builder.build(tool.parameters)
    name, value = next(iter(arguments.items()), ("", None))
    source = next((entity for entity in before if entity.text == str(value)), None)
    spare = [e.text for e in entities.unused if source and e.kind == source.kind]
    things = [source.text, *spare] if source else topics
    listed = entities.listed(things)
    if str(value) in listed and (isinstance(value, str) or all(map(str.isdecimal, listed))):
        typed = listed if isinstance(value, str) else list(map(int, listed))
        return [(tool.name, {**arguments, name: thing}) for thing in typed[:_MAX_PARALLEL]]
    return [(tool.name, arguments)]


def _place_of_weather(question: str) -> str | None:
    """Return the place whose weather the question asks about, if it does."""
    entities = Entities(question)
    if term_of("weather") not in entities.terms:
        return None
    places = (e.text for e in entities.unused if e.kind == "name" and e.labels & {"in", "en"})
    return next(places, None) or entities.take_topic_after(("in", "en"))


def _answer(
    conversation: Conversation, question: str, results: Sequence[str], final: Tool | None
) -> Reply:
    plan = [] if results else plan_for(question)
    if not (plan or results or conversation.tools) and conversation.prompt != question:
        plan = plan_for(conversation.prompt[:_MAX_READ])
    found = "; ".join(results[-20:])
    if plan:
        text = json.dumps(plan, ensure_ascii=False)
    elif results:
        text = _("Here is what I found: {results}", results=found).say(language_of(question))
    elif conversation.tools and conversation.tool_choice != "none":
        text = _(
            "I am a mock model, and none of my tools fits that. Use words from a tool's name or "
            "description. I have: {names}.",
            names=", ".join(tool.name for tool in conversation.tools),
        ).say(language_of(question))
    elif place := _place_of_weather(question):
        # With no way to find out, it makes the answer up, as a real model may.
        text = _("It is 31 degrees and sunny in {place}.", place=place).say(language_of(question))
    else:
        text = _(
            "I am a mock model and have no rule for that. "
            "Try: Plan how to find the prices of bread, milk and kiwi."
        ).say(language_of(question))
    schema = final.parameters if final else conversation.output
    if schema is None:
        return Reply(text)
    if schema:
        entities = Entities("" if results or plan else question)
        entities.topics = plan or list(results) or entities.topics
        entities.text = entities.text or text
        value = ArgumentBuilder(entities, results[-1] if results else "", answer=text).build(schema)
    else:
        value = {"plan": plan} if plan else {"answer": text}
    as_json = json.dumps(value, ensure_ascii=False)
    return conversation.reply_with([(final.name, as_json)]) if final else Reply(as_json)
