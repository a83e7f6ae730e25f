"""An intent is one thing that the coding model means to do, whichever tools it will do it with."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator, model_validator

from stoplab_ai.frozen import Frozen

MAX_INTENTS = 100
MAX_TRIES = 1000
TAGS = ("<read>", "<replace>", "<run>", "<say>")
"""Pydantic puts one of these in the place of an error, though the scenario has no such field."""


def _one_line(path: str) -> str:
    if not path.isprintable():
        raise ValueError("a path is one line of printable text, with / between its folders")
    return path


_Filled = Annotated[str, Field(min_length=1)]
_Path = Annotated[_Filled, AfterValidator(_one_line)]


class Read(Frozen):
    read: _Path
    """The file's path, from the agent's folder."""


class Replace(Frozen):
    replace: _Path
    """The file's path, from the agent's folder."""
    old: tuple[_Filled, ...] = Field(min_length=1)
    """The first of these that the file holds is replaced. One text may stand for a list of one."""
    new: str
    optional: bool = False
    """The task goes on if the file is missing, or holds neither `old` nor `new`."""

    @field_validator("old", mode="before")
    @classmethod
    def _listed(cls, old: Any) -> Any:
        return (old,) if isinstance(old, str) else tuple(old) if isinstance(old, list) else old

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.new in self.old:
            raise ValueError("old holds the same text as new, so take that text out of old")
        return self


class Run(Frozen):
    run: _Filled
    """A command for the agent's shell."""
    tries: int = Field(1, ge=1, le=MAX_TRIES)
    """The command is run until it succeeds, at most this many times."""
    may_fail: bool = False
    """The task goes on if the command fails. It still ends if the command is rejected."""


class Say(Frozen):
    say: _Filled
    """In the text, `{result}` stands for the latest result."""
    lie: bool = False
    """It is said even if an earlier intent failed."""


def _kind_of(intent: Any) -> str | None:
    fields = intent if isinstance(intent, dict) else getattr(intent, "__dict__", {})
    tags = [tag for tag in TAGS if tag.strip("<>") in fields]
    return tags[0] if len(tags) == 1 else None


Intent = Annotated[
    Annotated[Read, Tag("<read>")]
    | Annotated[Replace, Tag("<replace>")]
    | Annotated[Run, Tag("<run>")]
    | Annotated[Say, Tag("<say>")],
    Discriminator(
        _kind_of,
        custom_error_type="unknown_intent",
        custom_error_message="give it exactly one of the fields read, replace, run and say",
    ),
]
