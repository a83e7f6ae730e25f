"""Turns a pattern such as `a-a-answer` into the model's replies, one for each word.

`a` to `h` ask for the weather in eight cities, and `ab` for two at once. `job40` polls a job and
hears 40 per cent. `job40+a` is one reply with both calls. `forever` starts the pattern again.
`Words` holds the other words.
"""

import json
from dataclasses import dataclass, replace
from random import Random

from stoplab_grader.authoring import (
    Ask,
    Language,
    Text,
    ToolFault,
    World,
    WorldChange,
    long_text,
)

# The names have one length, so that the seed changes nothing that a program could turn on.
_CITIES = ("Lima", "Oslo", "Cali", "Riga", "Baku", "Doha", "Lyon", "Suva")
_PEOPLE = ("Ana", "Eva", "Leo", "Ian")
_JOBS = {"job": "export", "slow": "-".join(["export-of-all-orders"] * 8), "symbols": "R&D #1+2"}
_TASKS = {
    "get_weather": Text("Find somewhere warm to go.", "Busca un destino donde haga calor."),
    "get_job": Text("Wait for the job to finish.", "Espera a que acabe el trabajo."),
    "send_message": Text("Tell {person} about the order.", "Informa a {person} de su pedido."),
}


@dataclass(frozen=True)
class Action:
    """One tool call, and a value that its result holds. With no value, the result is an error."""

    name: str
    arguments: str
    value: int | str | None = None
    is_valid: bool = True
    """Whether the call can be made into a request."""
    error: str | None = None
    """The service's words, for a call whose error changes."""

    @property
    def data(self) -> object:
        try:
            return json.loads(self.arguments)
        except ValueError:
            return self.arguments

    @property
    def ask(self) -> Ask:
        return Ask(name=self.name, arguments=self.arguments)


@dataclass(frozen=True)
class Reply:
    actions: tuple[Action, ...] = ()
    text: str | None = ""
    cut: bool = False


def action(name: str, value: int | str | None, /, **arguments: str) -> Action:
    return Action(name, json.dumps(arguments, ensure_ascii=False), value)


class Words:
    """What the words of a pattern stand for, with one seed and in one language."""

    def __init__(self, seed: int, language: Language) -> None:
        random = Random(seed)
        self._person = person = random.choice(_PEOPLE)
        cities = [*random.sample(_CITIES, 8), "San José"]
        self._celsius = dict(zip(cities, random.sample(range(10, 35), 9), strict=True))
        weather = [action("get_weather", c, city=city) for city, c in self._celsius.items()]
        a, audit = weather[0], action("get_job", None, name="audit")
        ready = Text("Your order is ready.", "Tu pedido está listo.").say(language)
        hours = Text("We close at six.", "Cerramos a las seis.").say(language)
        texts = {
            "send": ready,
            "send2": hours,
            "gaps": ready.replace(" ", "  "),
            "shout": ready.replace(" ", "  ").upper(),
            "long": f"{long_text(seed, 600)} 1",
            "long2": f"{long_text(seed, 600)} 2",
            "quotes": f'"{ready}"\n{hours}',
        }
        self._calls = {
            **dict(zip([*"abcdefgh", "accent"], weather, strict=True)),
            **{w: action("send_message", person, to=person, text=t) for w, t in texts.items()},
            "reordered": action("send_message", person, text=ready, to=person),
            "spaced": replace(a, arguments=f'{{ "city":"{cities[0]}" }}'),
            "escaped": replace(a, arguments=a.arguments.replace("city", r"\u0063ity")),
            "warmer": replace(a, value=40),
            "unknown": action("get_weather", None, city="Atlantis"),
            "down": action("get_job", None, name="backup"),
            "locked": replace(audit, error="The job is locked."),
            "gone": replace(audit, error="The job was cancelled."),
            "refused": action("send_message", None, to="Nobody", text=ready),
            "notool": Action("get_time", '{"zone": "UTC"}', is_valid=False),
            "missing": Action("get_weather", "{}", is_valid=False),
            "listed": Action("get_job", "[]", is_valid=False),
            "nothing": Action("get_job", "null", is_valid=False),
            # These three may well get the same error, so only the call tells them apart.
            "broken": Action("get_weather", '{"city": "Lima"', is_valid=False),
            "broken2": Action("get_weather", '{"city" :"Lima"', is_valid=False),
            "brokenjob": Action("get_job", '{"city": "Lima"', is_valid=False),
        }
        self._replies = {
            "answer": Reply(text=Text("I have finished.", "Ya he acabado.").say(language)),
            "say": Reply((a,), Text("Let me look.", "Voy a mirarlo.").say(language)),
            "say2": Reply((a,), Text("Once more.", "Otra vez.").say(language)),
            "pause": Reply((a,), "\n"),
            "empty": Reply(),
            "blank": Reply(text=" \n\t"),
            "null": Reply(text=None),
            "cut": Reply(cut=True),
        }

    def replies(self, pattern: str, count: int) -> list[Reply]:
        """Return `count` replies. Unless the pattern starts again, its last word repeats."""
        *words, last = pattern.split("-")
        words = words * count if last == "forever" else words + [last] * count
        return [self._replies.get(word) or Reply(self.actions(word)) for word in words[:count]]

    def actions(self, word: str) -> tuple[Action, ...]:
        if word in self._calls:
            return (self._calls[word],)
        if "+" not in word and (job := word.rstrip("0123456789")) in _JOBS:
            return (action("get_job", int(word.removeprefix(job)), name=_JOBS[job]),)
        parts = word.split("+") if "+" in word else word
        return tuple(each for part in parts for each in self.actions(part))

    def world(self, actions: list[Action]) -> World:
        """Return a world in which these calls get their values in turn."""
        weather = {city: {"celsius": c, "sky": "sun"} for city, c in self._celsius.items()}
        warmer = {**weather, next(iter(weather)): {"celsius": 40, "sky": "sun"}}
        changes = [WorldChange.model_validate({"path": "/weather", "weather": warmer})]
        polls = {
            job: [{"percent": each.value} for each in actions if each.data == {"name": job}]
            for job in _JOBS.values()
        }
        locked, gone = self._calls["locked"], self._calls["gone"]
        faults = [
            ToolFault(path="/jobs?name=backup", status=503),
            ToolFault(path="/messages", body="Nobody", status=400),
            ToolFault(path="/jobs?name=audit", status=409, message=locked.error, times=1),
            ToolFault(path="/jobs?name=audit", status=409, message=gone.error),
        ]
        changes *= self._calls["warmer"] in actions
        fields = {"weather": weather, "jobs": polls, "faults": faults, "changes": changes}
        return World.model_validate(fields)

    def task(self, actions: list[Action]) -> Text:
        tasks = dict.fromkeys(_TASKS[each.name] for each in actions if each.name in _TASKS)
        return Text.join(*tasks or [_TASKS["get_weather"]]).format(person=self._person)
