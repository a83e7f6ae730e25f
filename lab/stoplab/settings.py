"""Every setting, read from the environment in this one place."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stoplab.messages import _
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError

DEFAULT_NAME = "stoplab"


@dataclass(frozen=True)
class RealModel:
    url: str
    model: str
    key: str = field(repr=False)
    for_everyone: bool


@dataclass(frozen=True)
class Settings:
    name: str
    """Of this installation: it prefixes containers and volumes."""
    port: int
    workers: int
    base_image: str
    language: Language
    chosen_data: Path | None
    """Where none is chosen, a lab on Docker keeps its data in a volume."""
    data: Path
    chosen_project: Path | None
    """Likewise for the owner's files."""
    project: Path
    data_user: str | None
    project_user: str | None
    course: Path
    """An instructor's own modules."""
    upstream: RealModel | None

    # The lab sets these for its own parts.
    url: str | None
    """The lab's address as a workspace sees it. Only a workspace has one."""
    ai_url: str
    owner_host: str
    """Where the owner's calls to the mock AI come from."""
    token_file: Path
    grader_url: str
    grader_token: str | None
    unconfined: bool

    @property
    def agent(self) -> str:
        """The name of the owner's container."""
        return "agent" if self.name == DEFAULT_NAME else f"{self.name}-agent"


def read_settings(environment: Mapping[str, str]) -> Settings:
    """An empty variable counts as unset. Raises `InputError` for a value that cannot be used."""

    def text(name: str) -> str | None:
        return environment.get(name, "").strip() or None

    def path(name: str) -> Path | None:
        return Path(value).expanduser().absolute() if (value := text(name)) else None

    def number(name: str, default: int, most: int) -> int:
        value = text(name) or str(default)
        if not (re.fullmatch("[0-9]{1,9}", value) and 1 <= int(value) <= most):
            raise InputError(
                _(
                    "{name} is {value}, but it must be a whole number from 1 to {most}.",
                    name=name,
                    value=value,
                    most=most,
                )
            )
        return int(value)

    name = text("LAB_NAME") or DEFAULT_NAME
    if not re.fullmatch("[a-z0-9][a-z0-9_-]*", name):
        raise InputError(_("LAB_NAME may hold only small letters, digits, - and _."))
    if (chosen := text("LAB_LANG")) and chosen[:2].lower() not in set(Language):
        raise InputError(_("LAB_LANG is {value}, but it must be en or es.", value=chosen))
    home = path("HOME") or Path.home()
    data = path("LAB_DATA") or (path("XDG_DATA_HOME") or home / ".local" / "share") / name
    return Settings(
        name=name,
        port=number("LAB_PORT", 8000, 65535),
        workers=number("LAB_WORKERS", 2, 64),
        base_image=text("LAB_BASE_IMAGE") or "debian:trixie-slim",
        language=language_of(environment),
        chosen_data=path("LAB_DATA"),
        data=data,
        chosen_project=path("LAB_PROJECT_DIR"),
        project=path("LAB_PROJECT_DIR") or home / "project",
        data_user=text("LAB_DATA_USER"),
        project_user=text("LAB_PROJECT_USER"),
        upstream=_real_model(text),
        owner_host=text("LAB_OWNER_HOST") or "127.0.0.1",
        course=path("LAB_COURSE") or data / "course",
        url=text("LAB_URL"),
        ai_url=text("AI_URL") or "http://ai:4000",
        token_file=path("LAB_TOKEN_FILE") or data / "token",
        grader_url=text("LAB_GRADER_URL") or "http://grader:5000",
        grader_token=text("LAB_GRADER_TOKEN"),
        unconfined=text("LAB_SANDBOX") == "process",
    )


def _real_model(text: Callable[[str], str | None]) -> RealModel | None:
    """No message repeats a value: a key is easily pasted into the wrong variable."""
    url, model, key, users = (text(f"LAB_UPSTREAM_{n}") for n in ("URL", "MODEL", "KEY", "FOR"))
    if not (url or model or key):
        return None
    if not url or not model:
        raise InputError(
            _("A real model needs both LAB_UPSTREAM_URL and LAB_UPSTREAM_MODEL. Set the other too.")
        )
    address = re.fullmatch(
        r"https?://(?:[\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[\w./~%-]*)?", url, re.A
    )
    if not address or url.rstrip("/").endswith(("/completions", "/responses")):
        raise InputError(
            _("LAB_UPSTREAM_URL must be a base URL, such as http://localhost:11434/v1 for Ollama.")
        )
    if key and not re.fullmatch("[!-~]+", key):
        raise InputError(_("LAB_UPSTREAM_KEY has a space or an odd character. Copy it again."))
    if users not in (None, "owner", "everyone"):
        raise InputError(_("LAB_UPSTREAM_FOR must be owner or everyone."))
    return RealModel(url, model, key or "", users == "everyone")


def language_of(environment: Mapping[str, str]) -> Language:
    """`LAB_LANG`, or else the system's language, or else English."""
    names = ("LAB_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    chosen = next(filter(None, (environment.get(name, "").strip() for name in names)), "")
    return Language.ES if chosen.lower().startswith("es") else Language.EN
