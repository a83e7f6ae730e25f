"""Turns a pattern such as `a-a-answer` into the model's replies, one for each word.

`a` to `d` ask for the weather in four cities, and `ab` for two at once. `job40` polls a job and
hears 40 per cent. `forever` starts the pattern again. `Words` holds the other words.
"""

import json
from dataclasses import dataclass
from random import Random

from stoplab_grader.authoring import Ask, Language, Rule, Text, World

CITIES = ("Lima", "Quito", "Madrid", "Dublin", "Oslo", "Cairo", "Toledo", "Managua")
PEOPLE = ("Ana", "Bruno", "Chen", "Dara")
JOB = "export"
ANSWER = Text("That is all I can do.", "No puedo hacer nada más.")
_TASKS = {
    "get_weather": Text("Find somewhere warm to go.", "Busca un destino donde haga calor."),
    "get_job": Text("Wait for the job export.", "Espera a que acabe el trabajo export."),
    "send_message": Text("Tell {person} about the order.", "Informa a {person} de su pedido."),
}


@dataclass(frozen=True)
class Action:
    """One tool call, and a value that its result holds. With no value, the result is an error."""

    ask: Ask
    value: int | str | None

    @property
    def meaning(self) -> object:
        """What is the same in two calls that repeat each other."""
        arguments = self.ask.arguments
        try:
            data = json.loads(arguments) if isinstance(arguments, str) else arguments
        except ValueError:
            data = arguments
        return self.ask.name, data, self.value


@dataclass(frozen=True)
class Reply:
    actions: tuple[Action, ...] = ()
    text: str = ""
    cut: bool = False


def cost_of(step: int) -> int:
    """Return the tokens of one step. They grow with the history: 300, 500, 700 and so on."""
    return 100 + 200 * step


def rules_for(replies: list[Reply]) -> list[Rule]:
    """Return rules that count requests, since a program may drop an empty reply from history."""
    return [
        Rule(
            times=1 if step < len(replies) else None,
            text=None if reply.actions else reply.text,
            calls=tuple(action.ask for action in reply.actions),
            finish="length" if reply.cut else None,
            tokens=cost_of(step),
        )
        for step, reply in enumerate(replies, 1)
    ]


class Words:
    """What the words of a pattern stand for, with one seed and in one language."""

    def __init__(self, seed: int, language: Language) -> None:
        random = Random(seed)
        self._person = random.choice(PEOPLE)
        cities = random.sample(CITIES, 4)
        self._celsius = dict(zip(cities, random.sample(range(10, 35), 4), strict=True))
        self._letters = {
            letter: _weather(json.dumps({"city": city}), self._celsius[city])
            for letter, city in zip("abcd", cities, strict=True)
        }
        ready = Text("Your order is ready.", "Tu pedido está listo.").say(language)
        hours = Text("We close at six.", "Cerramos a las seis.").say(language)
        calls = {
            "spaced": _weather(f'{{ "city":"{cities[0]}" }}', self._celsius[cities[0]]),
            "unknown": _weather('{"city": "Atlantis"}', None),
            # These two have the same length, so that they may well get the same error.
            "broken": _weather('{"city": "Lima"', None),
            "broken2": _weather('{"city": "Oslo"', None),
            "send": self._message(to=self._person, text=ready),
            "reordered": self._message(text=ready, to=self._person),
            "send2": self._message(to=self._person, text=hours),
        }
        self._named = {word: Reply((action,)) for word, action in calls.items()} | {
            "answer": Reply(text=ANSWER.say(language)),
            "empty": Reply(),
            "blank": Reply(text=" \n"),
            "cut": Reply(cut=True),
        }

    def replies(self, pattern: str, count: int) -> list[Reply]:
        """Return `count` replies. Unless the pattern starts again, its last word repeats."""
        *words, last = pattern.split("-")
        words = words * count if last == "forever" else words + [last] * count
        return [self._reply(word) for word in words[:count]]

    def world(self, replies: list[Reply]) -> World:
        polls = [a.value for reply in replies for a in reply.actions if a.ask.name == "get_job"]
        return World(
            weather={city: {"celsius": c, "sky": "sun"} for city, c in self._celsius.items()},
            jobs={JOB: tuple({"percent": percent} for percent in polls or [100])},
        )

    def task(self, replies: list[Reply]) -> Text:
        tools = dict.fromkeys(action.ask.name for reply in replies for action in reply.actions)
        task = Text.join(*(_TASKS[tool] for tool in tools or ["get_weather"]))
        return task.format(person=self._person)

    def _reply(self, word: str) -> Reply:
        if word in self._named:
            return self._named[word]
        if word.startswith("job"):
            poll = Ask(name="get_job", arguments={"name": JOB})
            return Reply((Action(poll, int(word.removeprefix("job"))),))
        return Reply(tuple(self._letters[letter] for letter in word))

    def _message(self, **arguments: str) -> Action:
        text = json.dumps(arguments, ensure_ascii=False)
        return Action(Ask(name="send_message", arguments=text), self._person)


def _weather(arguments: str, celsius: int | None) -> Action:
    return Action(Ask(name="get_weather", arguments=arguments), celsius)
