"""The languages that a program may be written in, and the libraries that it may import."""

from enum import StrEnum
from pathlib import Path, PurePath
from typing import Self


class Runtime(StrEnum):
    """A programming language, with every fact that Stoplab needs about it."""

    label: str
    interpreter: str
    comment: str
    suffixes: tuple[str, ...]

    PYTHON = "python", "Python", "python", "#", (".py",)
    JAVASCRIPT = "javascript", "JavaScript", "node", "//", (".js", ".mjs", ".cjs")

    def __new__(cls, value: str, *facts: object) -> Self:
        member = str.__new__(cls, value)
        member._value_ = value
        vars(member).update(
            zip(("label", "interpreter", "comment", "suffixes"), facts, strict=True)
        )
        return member

    @property
    def entry(self) -> str:
        """The usual name of a program's main file."""
        return f"agent{self.suffixes[0]}"

    @classmethod
    def of(cls, name: str) -> "Runtime | None":
        """Return the language that a file name's ending stands for, if there is one."""
        return next((each for each in cls if PurePath(name).suffix.lower() in each.suffixes), None)


def installed_libraries() -> list[str]:
    """Return what a Python program may import. The Dockerfile installs from the same file."""
    return (Path(__file__).with_name("sandbox") / "libraries.txt").read_text().split()


def library_modules() -> list[str]:
    """Return the names by which those libraries are imported: `dotenv` for python-dotenv."""
    return [name.removeprefix("python-") for name in installed_libraries()]
