"""Reads every setting from the environment."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from stoplab.messages import _
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError
from stoplab_grader.sandbox.interface import SandboxKind

DEFAULT_NAME = "stoplab"
BACKUPS_NOTE = "backups-folder"
"""In this file, `lab up` remembers `LAB_BACKUPS`."""
OWN_GRADER = "http://grader:5000"
WORKSPACE_IMAGE, SERVICES_IMAGE = "stoplab-workspace", "stoplab-services"
WORKSPACE_LABEL = "stoplab.workspace-image"
"""On the image with opencode, this label holds the id of the workspace image under it."""
NO_DOCKER = _("This lab runs without Docker, so only its owner can run code.")
_URL = re.compile(r"(https?)://([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?)(?::([0-9]{1,5}))?/?")
_USUAL_PORTS = {"http": 80, "https": 443}
_PRIVATE = "arpa corp example home internal intranet invalid lan local localdomain localhost test"


@dataclass(frozen=True)
class PublicUrl:
    """The address at which a school reaches the lab."""

    origin: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "PublicUrl":
        found = _URL.fullmatch(text.strip().lower())
        port = int(found[3] or _USUAL_PORTS[found[1]]) if found else 0
        if not found or not 1 <= port <= 65535 or found[2] == "0.0.0.0":
            raise InputError(
                _(
                    "{url} cannot be the lab's address. Give what learners will type, with no "
                    "path, such as https://lab.example.org or https://192.168.1.20",
                    url=text,
                )
            )
        scheme, host = found[1], found[2]
        origin = f"{scheme}://{host}" + ("" if port == _USUAL_PORTS[scheme] else f":{port}")
        return cls(origin, host, port)

    @property
    def is_https(self) -> bool:
        return self.origin.startswith("https:")

    @property
    def is_loopback(self) -> bool:
        return self.host in ("localhost", "127.0.0.1") or self.host.endswith(".localhost")

    @property
    def may_be_public(self) -> bool:
        """Whether a public authority could check this address, and so is worth asking."""
        _name, dot, ending = self.host.rpartition(".")
        is_private = not dot or ending.isdigit() or ending in _PRIVATE.split()
        return not is_private and self.port == 443


@dataclass(frozen=True)
class Serving:
    """How the lab's address is served. With `auto`, a value that was remembered is dropped."""

    proxy: str | None = None
    """It is `lab` for the lab's Caddy, and `own` for a proxy that the school has."""
    certificate: str | None = None
    key: str | None = None
    bind: str | None = None
    """The one address to listen on, where the lab would otherwise listen on all."""

    @property
    def files(self) -> tuple[Path, Path] | None:
        """The school's certificate and its key, if it has given any."""
        if not self.certificate or self.certificate == "auto":
            return None
        return Path(self.certificate), Path(self.key or self.certificate)


@dataclass(frozen=True)
class RealModel:
    url: str
    model: str
    key: str = field(repr=False)
    for_everyone: bool


@dataclass(frozen=True)
class Settings:
    name: str
    """The name of this installation, which prefixes its containers and volumes."""
    port: int
    workers: int | None
    """How many attempts to mark at once, if that was set. Each use has a default of its own."""
    base_image: str
    language: Language
    chosen_data: Path | None
    """A lab on Docker keeps its data in a volume unless a folder is chosen."""
    data: Path
    default_data: Path
    """What `data` is when no folder is chosen."""
    chosen_project: Path | None
    """The same goes for the owner's files."""
    project: Path
    data_user: str | None
    project_user: str | None
    course: Path
    """The folder of the school's own modules."""
    backups: Path
    """The folder of the automatic backups."""
    upstream: RealModel | None
    public_url: PublicUrl | None
    serving: Serving
    max_workspaces: int
    idle_minutes: int
    workspace_mib: int
    chosen_bind: str | None
    database_url: str | None = field(repr=False)
    """The address of a PostgreSQL database to use in place of SQLite."""
    grader_urls: tuple[str, ...]
    grader_token: str | None = field(repr=False)
    allows_opencode: bool
    opencode_archive: Path | None
    """A copy of opencode's archive, to use in place of a download."""

    # The lab sets these for its own parts.
    url: str | None
    """The lab's address as a workspace sees it. Only a workspace has one."""
    ai_url: str
    owner_host: str
    """The host that the owner's calls to the mock AI come from."""
    token: str | None
    """A learner's workspace is given its token. The owner's reads it from a file."""
    token_file: Path
    key_file: Path
    """The file that holds the key with which the owner's commands call the lab."""
    agent: str
    """The name of the owner's container."""
    backups_on_host: str
    """What the owner calls the folder of backups, which a container sees under another name."""
    approved: Path
    """The folder through which approved uploads reach the lab and its grader."""
    tls_folder: Path
    """The folder in which the `https` service keeps its certificates."""
    sandbox: SandboxKind
    gives_up_root: bool

    @property
    def database(self) -> Path | str:
        return self.database_url or self.data / "lab.sqlite"

    @property
    def opencode_image(self) -> str:
        """The workspace image with opencode as a last layer."""
        return f"{self.name}-opencode"

    @property
    def unconfined(self) -> bool:
        return not self.sandbox.confines

    @property
    def address(self) -> str:
        """The address that the lab's links begin with."""
        return self.public_url.origin if self.public_url else f"http://localhost:{self.port}"

    @property
    def caddy_url(self) -> PublicUrl | None:
        """The lab's address, if its own Caddy serves that."""
        url = self.public_url
        return url if url and url.is_https and self.serving.proxy == "lab" else None

    @property
    def bind(self) -> str:
        """The host's address on which the lab speaks plain HTTP."""
        url = self.public_url
        is_open = url and not url.is_https and not url.is_loopback
        usual = (self.serving.bind or "0.0.0.0") if is_open else "127.0.0.1"
        return (not self.caddy_url and self.chosen_bind) or usual

    def served_at(self, url: PublicUrl | None) -> "Settings":
        is_public = url and (url.host != "localhost" or url.is_https)
        port = url.port if url and not url.is_https else self.port
        return replace(self, public_url=url if is_public else None, port=port)


def read_settings(environment: Mapping[str, str]) -> Settings:
    """Read the settings, taking an empty variable as unset. A bad value raises `InputError`."""

    def text(name: str) -> str | None:
        return environment.get(name, "").strip() or None

    def path(name: str) -> Path | None:
        return Path(value).expanduser().absolute() if (value := text(name)) else None

    def pem_file(name: str) -> str | None:
        """Compose cannot leave a file out, and so puts the null device in its place."""
        if text(name) == "auto" or not (file := path(name)):
            return text(name)
        return None if os.path.exists(file) and file.is_char_device() else str(file)

    def number(name: str, default: int, most: int, least: int = 1) -> int:
        value = text(name) or str(default)
        if not (re.fullmatch("[0-9]{1,9}", value) and least <= int(value) <= most):
            raise InputError(
                _(
                    "{name} is {value}, but it must be a whole number from {least} to {most}.",
                    least=least,
                    name=name,
                    value=value,
                    most=most,
                )
            )
        return int(value)

    def matching(name: str, pattern: str, example: str) -> str | None:
        """The message does not repeat the value, which may hold a password."""
        if (value := text(name)) and not re.fullmatch(pattern, value):
            raise InputError(_("{name} must look like {example}", name=name, example=example))
        return value

    urls = r"https?://[^\s,]+( *, *https?://[^\s,]+)*"
    graders = matching("LAB_GRADER_URL", urls, "http://a:5000,http://b:5000") or OWN_GRADER
    name = text("LAB_NAME") or DEFAULT_NAME
    if not re.fullmatch("[a-z0-9][a-z0-9_-]*", name):
        raise InputError(_("LAB_NAME may hold only small letters, digits, - and _."))
    if (chosen := text("LAB_LANG")) and chosen[:2].lower() not in set(Language):
        raise InputError(_("LAB_LANG is {value}, but it must be en or es.", value=chosen))
    if (answer := text("LAB_OPENCODE")) not in (None, "yes", "no"):
        raise InputError(_("LAB_OPENCODE is {value}, but it must be yes or no.", value=answer))
    home = path("HOME") or Path.home()
    default_data = (path("XDG_DATA_HOME") or home / ".local" / "share") / name
    data = path("LAB_DATA") or default_data
    backups = path("LAB_BACKUPS") or _last_backups(data)
    fewest = 0 if text("LAB_DATABASE_URL") else 1
    return Settings(
        name=name,
        port=number("LAB_PORT", 8000, 65535),
        workers=number("LAB_WORKERS", 0, 256, least=fewest) if text("LAB_WORKERS") else None,
        base_image=text("LAB_BASE_IMAGE") or "debian:trixie-slim",
        language=language_of(environment),
        chosen_data=path("LAB_DATA"),
        data=data,
        default_data=default_data,
        chosen_project=path("LAB_PROJECT_DIR"),
        project=path("LAB_PROJECT_DIR") or home / "project",
        data_user=matching("LAB_DATA_USER", r"node|\d+(:\d+)?", "1000:1000"),
        project_user=text("LAB_PROJECT_USER"),
        upstream=_real_model(text),
        owner_host=text("LAB_OWNER_HOST") or "127.0.0.1",
        course=path("LAB_COURSE") or data / "course",
        backups=backups,
        backups_on_host=text("LAB_BACKUPS_ON_HOST") or str(backups),
        public_url=PublicUrl.parse(url) if (url := text("LAB_PUBLIC_URL")) else None,
        serving=Serving(
            matching("LAB_PROXY", "auto|lab|own", "auto, lab, own"),
            pem_file("LAB_CERTIFICATE"),
            pem_file("LAB_CERTIFICATE_KEY"),
            text("LAB_BIND"),
        ),
        approved=path("LAB_APPROVED_FOLDER") or data / "approved",
        tls_folder=path("LAB_TLS_FOLDER") or data / "tls",
        max_workspaces=number("LAB_MAX_WORKSPACES", 100, 10_000),
        idle_minutes=number("LAB_IDLE_MINUTES", 30, 10_000),
        workspace_mib=number("LAB_WORKSPACE_MIB", 100, 100_000),
        url=text("LAB_URL"),
        ai_url=text("AI_URL") or "http://ai:4000",
        token=text("LAB_TOKEN"),
        key_file=path("LAB_KEY_FILE") or data / "key",
        agent=text("LAB_AGENT") or ("agent" if name == DEFAULT_NAME else f"{name}-agent"),
        token_file=path("LAB_TOKEN_FILE") or data / "token",
        chosen_bind=matching("LAB_BIND", r"\d{1,3}(\.\d{1,3}){3}", "0.0.0.0"),
        database_url=matching("LAB_DATABASE_URL", r"postgresql://\S+", "postgresql://lab:…@db/lab"),
        grader_urls=tuple(url.rstrip("/") for url in re.split(" *, *", graders)),
        gives_up_root=text("LAB_GIVES_UP_ROOT") is not None,
        grader_token=text("LAB_GRADER_TOKEN"),
        allows_opencode=text("LAB_OPENCODE") != "no",
        opencode_archive=path("LAB_OPENCODE_ARCHIVE"),
        sandbox=SandboxKind(matching("LAB_SANDBOX", "|".join(SandboxKind), "docker") or "docker"),
    )


def _last_backups(data: Path) -> Path:
    """A start without the variable must not move a school's backups onto the lab's own disk."""
    note = data / BACKUPS_NOTE
    return Path(os.fsdecode(note.read_bytes())) if os.path.isfile(note) else data / "backups"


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
    """Return `LAB_LANG`, or else the system's language, or else English."""
    names = ("LAB_LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    chosen = next(filter(None, (environment.get(name, "").strip() for name in names)), "")
    return Language.ES if chosen.lower().startswith("es") else Language.EN
