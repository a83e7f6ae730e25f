"""Finds what keeps the lab from working, and says how to fix it."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum

from stoplab.guest import probe
from stoplab.hosting import https, local, opencode_layer, stack
from stoplab.hosting.admin_client import AdminClient, health_of
from stoplab.hosting.containers import ServiceContainer, containers
from stoplab.hosting.engine import Engine, compose_command, engine_state, engine_trouble
from stoplab.hosting.engine_socket import require_usable_socket
from stoplab.hosting.images import IMAGES, Freshness, freshness
from stoplab.hosting.ports import require_free
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError, StoplabError
from stoplab_grader.sandbox.docker.attached import output_of
from stoplab_grader.sandbox.docker.engine import endpoint, engine, require_limits, traits

_PROBE_SECONDS = 180


class Level(Enum):
    WELL = "✓"
    NOTE = "!"
    """It is worth knowing, and the lab works all the same."""
    TROUBLE = "✗"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: Text

    @classmethod
    def of(cls, is_well: bool, text: Text) -> "Finding":
        return cls(Level.WELL if is_well else Level.TROUBLE, text)


_NOT_RUNNING = Finding(
    Level.NOTE,
    _("The lab is not running, so no program was marked. Start it with `lab up`."),
)


def examine(settings: Settings) -> Iterator[Finding]:
    state, lab = engine_state(), local.running(settings)
    where = _("Docker's address is {address}.", address=endpoint())
    if state is Engine.READY:
        yield Finding(Level.WELL, Text.join(_("Docker answers."), where))
    else:  # One person can do without it, but a school cannot.
        is_needed = not lab and (state is Engine.FORBIDDEN or settings.public_url)
        level = Level.TROUBLE if is_needed else Level.NOTE
        yield Finding(level, Text.join(engine_trouble(state), where))
    try:
        if lab:
            yield from _local_lab(settings, lab)
        elif state is Engine.READY:
            yield from _docker_lab(settings)
        elif state is Engine.ABSENT:
            text = _("Without an engine, `lab up` serves one person from this machine.")
            yield Finding(Level.WELL, text)
            yield from _trouble_of(lambda: require_free(settings.port))
            yield _NOT_RUNNING
    except StoplabError as error:
        yield Finding(Level.TROUBLE, error.text)


def _local_lab(settings: Settings, lab: local.LocalLab) -> Iterator[Finding]:
    yield Finding(Level.WELL, _("The lab is running without Docker, at {url}.", url=lab.url))
    alive = lab.alive(settings.data)
    for service in sorted(set(lab.pids) - set(alive)):
        text = _(
            "{name} has stopped. Its log is {path}, and `lab up` starts it again.",
            name=service,
            path=local.log_of(service, settings.data),
        )
        yield Finding(Level.TROUBLE, text)
    if "lab" in alive:
        yield from _probes(settings, lab.url)


def _docker_lab(settings: Settings) -> Iterator[Finding]:
    found = containers(settings)
    settings = https.with_proxy(settings, found)
    yield from _programs(Level.NOTE if found else Level.TROUBLE)
    yield from _limits()
    yield from _images()
    yield _opencode(settings)
    if not found:
        yield from _trouble_of(lambda: stack.require_room(settings, found))
        yield from _trouble_of(lambda: require_usable_socket(settings))
        yield _NOT_RUNNING
        return
    is_well = True
    for finding in _services(settings, found):
        is_well = is_well and finding.level is not Level.TROUBLE
        yield finding
    if not is_well:
        yield from _trouble_of(lambda: require_usable_socket(settings))


def _services(settings: Settings, found: Mapping[str, ServiceContainer]) -> Iterator[Finding]:
    for service in stack.services_of(settings):
        yield _container(service, found.get(service))
    lab, agent = found.get("lab"), found.get("agent")
    if not lab or not lab.is_running or not lab.url:
        return
    if lab.state == "starting" and not health_of(settings, lab.url):
        yield Finding(Level.NOTE, _("Run `lab doctor` again once the lab has started."))
        return
    yield from _probes(settings, lab.url)
    if agent and agent.is_running:
        yield _owners_workspace(agent)
    yield from (Finding.of(*finding) for finding in https.findings(settings))


def _programs(if_missing: Level) -> Iterator[Finding]:
    """A lab that is running needs neither of them until its next `lab up`."""
    if not shutil.which("docker"):
        yield Finding(if_missing, _("The command {name} is missing. Install it.", name="docker"))
    try:
        text = _("Compose is there, as `{name}`.", name=" ".join(compose_command()))
        yield Finding(Level.WELL, text)
    except LabError as error:
        yield Finding(if_missing, error.text)


def _limits() -> Iterator[Finding]:
    yield from _trouble_of(require_limits)
    if "cpu" not in traits().controllers:
        text = _(
            "Docker cannot share out the processors here, so one learner's busy program can slow "
            "the others. For a rootless engine, put `Delegate=cpu memory pids` under `[Service]` "
            "with `sudo systemctl edit user@.service`, and restart the machine."
        )
        yield Finding(Level.NOTE, text)


def _images() -> Iterator[Finding]:
    texts = {
        Freshness.CURRENT: _("The image {name} is up to date."),
        Freshness.OLD: _("The image {name} is old. `lab up` builds it again."),
        Freshness.MISSING: _("The image {name} is missing. `lab up` builds it."),
    }
    for image in IMAGES:
        state = freshness(image)
        level = Level.WELL if state is Freshness.CURRENT else Level.NOTE
        yield Finding(level, texts[state].format(name=image.name))


def _opencode(settings: Settings) -> Finding:
    """A lab is well without opencode, unless what was offered as its archive had to be refused."""
    meanwhile = _("`lab code` opens the lab's own small agent.")
    if not settings.allows_opencode:
        return Finding.of(True, Text.join(_("LAB_OPENCODE has turned opencode off."), meanwhile))
    if opencode_layer.is_under_way(settings):
        return Finding.of(True, _("opencode is being fetched and built in the background."))
    if failure := opencode_layer.last_failure(settings):
        return Finding.of(not isinstance(failure, InputError), Text.join(failure.text, meanwhile))
    if opencode_layer.is_built(settings):
        return Finding.of(
            True, _("opencode is ready for the owner, and for each workspace that starts.")
        )
    return Finding.of(
        True, Text.join(_("opencode is not there yet. `lab up` fetches it."), meanwhile)
    )


def _container(service: str, container: ServiceContainer | None) -> Finding:
    if container is None:
        return Finding(Level.TROUBLE, _("{name} is not running. Run `lab up`.", name=service))
    if container.state == "starting":
        return Finding(Level.NOTE, _("{name} is still starting.", name=service))
    if container.state != "healthy":
        text = _(
            "{name} is not well ({state}). See why with `lab logs {name}`, then run `lab up`.",
            name=service,
            state=container.state,
        )
        return Finding(Level.TROUBLE, text)
    if container.has_old_image:
        return Finding(Level.NOTE, _("{name} runs an old image. Run `lab up`.", name=service))
    return Finding(Level.WELL, _("{name} is healthy.", name=service))


def _probes(settings: Settings, url: str) -> Iterator[Finding]:
    """Have the lab mark a program and open a workspace. Its health also covers its queue."""
    try:
        client = AdminClient(settings)
        for path in ("/probe/marking", "/probe/workspace"):
            for is_well, words in client.ask("POST", path, timeout=_PROBE_SECONDS)["findings"]:
                yield Finding.of(is_well, Text(words, words))
        status = client.ask("GET", "/school/status")
        if not status["figures"]["marking_trouble"]:  # That has been said, with its cause.
            yield from (Finding(Level.NOTE, Text(words, words)) for words in status["warnings"])
    except InputError:
        text = _("The running lab is an older release, and cannot be tried. Run `lab up`.")
        yield Finding(Level.NOTE, text)
    except LabError as error:
        yield Finding(Level.TROUBLE, error.text)
    if words := health_of(settings, url).get("reason"):
        yield Finding(Level.TROUBLE, Text.join(Text(words, words), _("`lab status` says more.")))


def _owners_workspace(agent: ServiceContainer) -> Finding:
    """This opens no terminal, since a second one would end the owner's."""
    with engine() as api:
        output = output_of(api, agent.name, ["sh", "-c", probe.script(is_owners=True)])
    if failures := list(probe.failures_in(output)):
        text = _("The owner's workspace does not work.")
        return Finding(Level.TROUBLE, Text.join(text, *failures))
    return Finding(Level.WELL, _("The owner's workspace reaches the mock AI and the lab."))


def _trouble_of(require: Callable[[], None]) -> Iterator[Finding]:
    try:
        require()
    except StoplabError as error:
        yield Finding(Level.TROUBLE, error.text)
