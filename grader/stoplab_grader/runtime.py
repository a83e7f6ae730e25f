"""The programming languages that a program may be written in."""

from enum import StrEnum
from pathlib import PurePath


class Runtime(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"

    @property
    def entry(self) -> str:
        """The usual name of a program's main file."""
        return "agent.py" if self is Runtime.PYTHON else "agent.js"

    @classmethod
    def of(cls, name: str) -> "Runtime | None":
        return _SUFFIXES.get(PurePath(name).suffix.lower())


_SUFFIXES = {
    ".py": Runtime.PYTHON,
    ".js": Runtime.JAVASCRIPT,
    ".mjs": Runtime.JAVASCRIPT,
    ".cjs": Runtime.JAVASCRIPT,
}
